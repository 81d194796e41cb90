// The JS form of assembly/modules/fuse.ts.
import { HashSplitter } from '../hashing/hash-splitter';
import { FuseSlots } from './fuse-slots';
import { JsProbeKernel } from './probe-kernel';

export class FuseKernel extends JsProbeKernel {
  private splitter!: HashSplitter;
  private slots!: FuseSlots;
  private firstShard = 0;
  private windowShards = 0;
  private shardWords = 0;

  override configure(firstByte: number, byteLength: number, _seed: number, ...parameters: number[]): void {
    const [shards, lowFactor, highFactor, shardBytes, starts, segmentLength, slotBits] = parameters;
    this.splitter = new HashSplitter(shards, lowFactor, highFactor);
    this.slots = new FuseSlots(starts, segmentLength, slotBits);
    this.firstShard = Math.floor(firstByte / shardBytes);
    this.windowShards = Math.floor(byteLength / shardBytes);
    this.shardWords = shardBytes >> 2;
  }

  probeHash(_action: number, low: number, high: number): number {
    const index = this.splitter.partOf(low, high) - this.firstShard;
    if (index < 0 || index >= this.windowShards) return 1;
    const shard = index * this.shardWords;
    const seed = this.words[shard];
    return +(this.slots.mismatchOf(this.words, shard, low, high, seed) === 0) & seed;
  }
}
