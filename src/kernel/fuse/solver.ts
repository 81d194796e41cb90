// Finds values for a shard's slots such that each key's four slots XOR to its fingerprint. The method is peeling, from
// Graf and Lemire, "Binary Fuse Filters: Fast and Smaller Than Xor Filters".
//
// If a key is the only one in some slot, that slot can be set last to make the key's XOR right. So the key is removed,
// which may leave other keys alone in a slot. If all keys can be removed like this, their slots are set in reverse
// order. If not, another seed gives the keys other slots.
import type { Backend } from '../interfaces';
import { mix } from '../js/layout';
import { JsPeelingKernel } from '../js/peeling';
import { popcount32 } from '../js/words';
import { Block } from '../memory/block';
import { peelingBinary } from '../wasm/binaries';
import { instantiate } from '../wasm/runtime';
import { FuseGeometry, shardBytesOf, slotParameters, slotsInShard } from './shard';

/** Works in a block that begins with the shard. No step depends on the order of the hashes. */
export interface PeelingKernel {
  /** Takes `slotParameters`, and then the offsets of the hashes, the XORs, the counts and the queue. */
  configure(starts: number, segmentLength: number, slotBits: number, ...offsets: number[]): void;
  /** Gives each slot the number of its keys and the XOR of their hashes. False if a number does not fit its byte. */
  tally(keys: number, seed: number): boolean;
  /**
   * Removes keys, and returns how many. The queue then lists the slot where each was alone, whose XOR is that key's
   * hash.
   */
  peel(slots: number, seed: number): number;
  /** Fills the slots that the queue lists, from the last to the first. */
  assign(keys: number, seed: number): void;
}

const SEEDS_PER_SALT = 64;

/** The offsets that `configure` takes, and the end of the last area. */
function areasOf(geometry: FuseGeometry, capacity: number): number[] {
  const slots = slotsInShard(geometry);
  let end = 0;
  // The queue takes each slot at most once, and is written one entry past its end. Before that, WASM sorts
  // the hashes into its area.
  const queue = Math.max(4 * (slots + 1), 8 * capacity);
  const lengths = [shardBytesOf(geometry), 8 * capacity, 8 * slots, slots, queue];
  return lengths.map((length) => (end += 8 * Math.ceil(length / 8)));
}

export function solverBytes(geometry: FuseGeometry, capacity: number): number {
  return Math.max(...areasOf(geometry, capacity));
}

/** Builds shards of one geometry, one after another. */
export class ShardSolver {
  /** Room for `capacity` hashes, which the caller fills before each `solve`. No two may be equal. */
  readonly hashes: Int32Array;
  /** What `solve` made. */
  readonly shard: Uint8Array;
  private readonly block: Block;
  private readonly tallies: Uint8Array;
  private readonly kernel: PeelingKernel;

  constructor(private readonly geometry: FuseGeometry, readonly capacity: number, backend?: Backend) {
    const [hashes, xors, counts, queue, end] = areasOf(geometry, capacity);
    const { own, bytes, words } = (this.block = new Block(end, backend));
    this.shard = bytes.subarray(0, shardBytesOf(geometry));
    this.hashes = words.subarray(hashes / 4, xors / 4);
    this.tallies = bytes.subarray(xors, queue);
    this.kernel = own?.memory ? instantiate(peelingBinary, own.memory) : new JsPeelingKernel(this.block);
    this.kernel.configure(...slotParameters(geometry), hashes, xors, counts, queue);
  }

  /** Makes the shard of the first `keys` hashes. False if none of the salt's seeds suits them. */
  solve(keys: number, salt: number): boolean {
    const { kernel } = this;
    this.shard.fill(0);
    if (keys === 0) return true;
    for (let attempt = 1; attempt <= SEEDS_PER_SALT; attempt++) {
      const seed = mix(~(salt * SEEDS_PER_SALT + attempt)) | 1;
      this.tallies.fill(0);
      if (!kernel.tally(keys, seed) || kernel.peel(slotsInShard(this.geometry), seed) < keys) continue;
      kernel.assign(keys, seed);
      this.block.words[0] = seed;
      return true;
    }
    return false;
  }

  /** How many bits of the shard are set. */
  countSetBits(): number {
    const { words } = this.block;
    let count = 0;
    for (let i = 0; 4 * i < this.shard.length; i++) count += popcount32(words[i]);
    return count;
  }
}
