// The JS form of assembly/fuse-slots.ts.
import { SEED_BYTES } from '../abi/fuse';
import { mix, nextProbe } from './layout';

/** Finds the slots of keys in shards of one geometry. */
export class FuseSlots {
  /** The state and the four slots of the key that was last located. */
  state = 0;
  first = 0;
  second = 0;
  third = 0;
  fourth = 0;

  constructor(private readonly starts: number, private readonly length: number, private readonly bits: number) {}

  locate(low: number, high: number, seed: number): void {
    const { length } = this;
    const state = mix(((low ^ seed) + Math.imul(high, seed)) | 0);
    const first = (((state >>> 0) * this.starts) / 2 ** 32) | 0;
    const offsets = nextProbe((state + high) | 0);
    this.state = state;
    this.first = first;
    this.second = (first + length) ^ (state & (length - 1));
    this.third = (first + 2 * length) ^ ((offsets >>> 21) & (length - 1));
    this.fourth = (first + 3 * length) ^ ((offsets >>> 10) & (length - 1));
  }

  /** The number of a slot's first bit in its shard. */
  bitOf(slot: number): number {
    return (8 * SEED_BYTES + Math.imul(slot, this.bits)) | 0;
  }

  /** The XOR of a key's fingerprint and its four slots, in the shard that begins at index `shard` of `words`. */
  mismatchOf(words: Int32Array, shard: number, low: number, high: number, seed: number): number {
    this.locate(low, high, seed);
    const front = this.read(words, shard, this.first) ^ this.read(words, shard, this.second);
    const back = this.read(words, shard, this.third) ^ this.read(words, shard, this.fourth);
    return (this.state ^ low ^ front ^ back) & (-1 >>> (32 - this.bits));
  }

  /** A slot may span two words. The second is shifted in two steps, since a shift by 32 would do nothing. */
  private read(words: Int32Array, shard: number, slot: number): number {
    const bit = this.bitOf(slot);
    const at = shard + (bit >>> 5);
    return (words[at] >>> bit) | ((words[at + 1] << 1) << ~bit);
  }
}
