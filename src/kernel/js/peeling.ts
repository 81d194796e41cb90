// The JS form of assembly/modules/peeling.ts.
import type { PeelingKernel } from '../fuse/solver';
import type { Block } from '../memory/block';
import { FuseSlots } from './fuse-slots';

export class JsPeelingKernel implements PeelingKernel {
  private slots!: FuseSlots;
  private hashes!: Int32Array;
  private xors!: Int32Array;
  private counts!: Uint8Array;
  private queue!: Int32Array;

  constructor(private readonly block: Block) {}

  configure(starts: number, length: number, bits: number, ...[hashes, xors, counts, queue]: number[]): void {
    const { bytes, words } = this.block;
    this.slots = new FuseSlots(starts, length, bits);
    this.hashes = words.subarray(hashes / 4);
    this.xors = words.subarray(xors / 4);
    this.counts = bytes.subarray(counts);
    this.queue = words.subarray(queue / 4);
  }

  tally(keys: number, seed: number): boolean {
    const { slots, hashes } = this;
    let seen = 0;
    for (let at = 0; at < 2 * keys; at += 2) {
      const low = hashes[at];
      const high = hashes[at + 1];
      slots.locate(low, high, seed);
      seen |= this.toggle(slots.first, low, high, 1) | this.toggle(slots.second, low, high, 1);
      seen |= this.toggle(slots.third, low, high, 1) | this.toggle(slots.fourth, low, high, 1);
    }
    return seen <= 0xff;
  }

  peel(slotCount: number, seed: number): number {
    const { slots, xors, counts, queue } = this;
    let end = 0;
    let peeled = 0;
    for (let slot = 0; slot < slotCount; slot++) end = this.enqueue(end, slot, counts[slot]);
    for (let at = 0; at < end; at++) {
      const own = queue[at];
      if (counts[own] === 0) continue;
      const low = xors[2 * own];
      const high = xors[2 * own + 1];
      slots.locate(low, high, seed);
      end = this.enqueue(end, slots.first, this.toggle(slots.first, low, high, -1));
      end = this.enqueue(end, slots.second, this.toggle(slots.second, low, high, -1));
      end = this.enqueue(end, slots.third, this.toggle(slots.third, low, high, -1));
      end = this.enqueue(end, slots.fourth, this.toggle(slots.fourth, low, high, -1));
      xors[2 * own] = low;
      xors[2 * own + 1] = high;
      queue[peeled++] = own;
    }
    return peeled;
  }

  assign(keys: number, seed: number): void {
    const { slots, xors, queue } = this;
    const { words } = this.block;
    for (let at = keys - 1; at >= 0; at--) {
      const own = queue[at];
      const value = slots.mismatchOf(words, 0, xors[2 * own], xors[2 * own + 1], seed);
      const bit = slots.bitOf(own);
      words[bit >>> 5] |= value << bit;
      words[(bit >>> 5) + 1] |= (value >>> 1) >>> ~bit;
    }
  }

  private toggle(slot: number, low: number, high: number, change: number): number {
    const { xors, counts } = this;
    xors[2 * slot] ^= low;
    xors[2 * slot + 1] ^= high;
    return (counts[slot] += change);
  }

  private enqueue(end: number, slot: number, count: number): number {
    this.queue[end] = slot;
    return end + +(count === 1);
  }
}
