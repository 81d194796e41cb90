// Keeps a thread's hashes until the filter's size is known, and counts the distinct ones to find that size.
// The hashes wait in piles, so that equal ones meet and each pile can be counted in a table of its own.
import { randomInt } from 'crypto';
import { bytesOf } from '../../format/pages';
import { blocksOf, Pile, pileBytes, PileDealer, readBlock } from '../io/piles';
import { HASH_BYTES, SpoolPlan } from './build-plan';

const MIN_SLOTS = 64;

/** 32 bits that depend on all of a hash, and differently for each salt. Only the top ones are well mixed. */
function mix(low: number, high: number, salt: number): number {
  return Math.imul(low ^ Math.imul(high, 2 * salt + 1), 0x9e3779b1);
}

/** A set of hashes with a fixed amount of room. A slot of two zeros is empty. */
class HashSet {
  size = 0;
  private readonly words: Int32Array;
  /** It is secret, so that no input can be made to crowd the slots. */
  private readonly salt = randomInt(2 ** 20, 2 ** 29);
  private slots = 0;
  private hasZero = false;

  constructor(maxBytes: number) {
    this.words = new Int32Array(2 ** Math.floor(Math.log2(maxBytes / 4)));
  }

  reset(expected: number): void {
    for (this.slots = MIN_SLOTS; this.slots < 3 * expected && 2 * this.slots < this.words.length; ) this.slots *= 2;
    this.words.fill(0, 0, 2 * this.slots);
    this.size = 0;
    this.hasZero = false;
  }

  /** Adds hashes. Moves those that it has no room for to the front, and returns their number. */
  addAll(hashes: Int32Array, count: number): number {
    const { words, salt, slots } = this;
    const shift = Math.clz32(slots) + 1;
    let refused = 0;
    for (let i = 0; i < 2 * count; i += 2) {
      const low = hashes[i];
      const high = hashes[i + 1];
      let at = 2 * (mix(low, high, salt) >>> shift);
      while ((words[at] | words[at + 1]) !== 0 && (words[at] !== low || words[at + 1] !== high)) {
        at = (at + 2) & (2 * slots - 1);
      }
      if ((low | high) === 0) {
        if (!this.hasZero) this.size++;
        this.hasZero = true;
      } else if ((words[at] | words[at + 1]) === 0) {
        const fits = 2 * this.size < slots;
        const into = fits ? words : hashes;
        if (fits) this.size++;
        else at = 2 * refused++;
        into[at] = low;
        into[at + 1] = high;
      }
    }
    return refused;
  }
}

function deal(hashes: Int32Array, count: number, { buckets }: PileDealer, depth: number): void {
  const { view } = buckets;
  for (let i = 0; i < 2 * count; i += 2) {
    const pile = ((mix(hashes[i], hashes[i + 1], depth) >>> 16) * buckets.count) >>> 16;
    const at = buckets.reserve(pile, HASH_BYTES);
    view.setInt32(at, hashes[i], true);
    view.setInt32(at + 4, hashes[i + 1], true);
  }
}

export class HashSpool {
  private readonly spooled: PileDealer;
  /** For the hashes of a pile that the set has no room for. */
  private readonly overflow: PileDealer;
  private readonly set: HashSet;
  private readonly block: Int32Array;

  constructor({ piles, bufferBytes, setBytes, tempDir }: SpoolPlan) {
    this.spooled = new PileDealer(piles, bufferBytes, tempDir);
    this.overflow = new PileDealer(16, Math.min(bufferBytes, 2 ** 20), tempDir);
    this.set = new HashSet(setBytes);
    this.block = new Int32Array(bufferBytes / 4);
  }

  add(hashes: Int32Array, count: number): void {
    deal(hashes, count, this.spooled, 0);
  }

  /** Comes after the last `add`. */
  piles(): Pile[] {
    return this.spooled.share();
  }

  /** The number of distinct hashes in a pile, which may hold those of every thread. */
  countDistinct(pile: Pile, depth = 1): number {
    const { set, overflow, block } = this;
    let refused = 0;
    set.reset(pileBytes(pile) / HASH_BYTES);
    for (const stored of blocksOf(pile)) {
      readBlock(stored, bytesOf(block));
      const count = set.addAll(block, stored.length / HASH_BYTES);
      deal(block, count, overflow, depth);
      refused += count;
    }
    let distinct = set.size;
    if (refused === 0) return distinct;
    for (const part of overflow.take()) distinct += this.countDistinct(part, depth + 1);
    overflow.release();
    return distinct;
  }

  close(): void {
    this.spooled.close();
    this.overflow.close();
  }
}
