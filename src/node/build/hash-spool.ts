// Keeps a thread's hashes until the filter's size is known, and counts the distinct ones to find that size. The hashes
// are divided into piles by value, so that equal ones share a pile and each pile can be counted alone.
import { bytesOf } from '../../format/pages';
import { HashSet } from '../../kernel/hashing/hash-set';
import { HashSplitter } from '../../kernel/hashing/hash-splitter';
import { blocksOf, Pile, pileBytes, PileDealer, readBlock } from '../io/piles';
import { HASH_BYTES, SpoolPlan } from './build-plan';

/**
 * The salt that divides the spool into piles. Nearly every static filter has this salt too, so each shard's hashes are
 * in a few adjacent piles.
 */
export const SPOOL_SALT = 0;

/**
 * Puts each hash into a pile. Pile 0 is the splitter's part `firstPart`, and so on. Hashes of other parts are dropped.
 */
export function deal(
  hashes: Int32Array,
  count: number,
  { buckets }: PileDealer,
  by: HashSplitter,
  firstPart = 0
): void {
  const { view } = buckets;
  for (let i = 0; i < 2 * count; i += 2) {
    const pile = by.partOf(hashes[i], hashes[i + 1]) - firstPart;
    if (pile < 0 || pile >= buckets.count) continue;
    const at = buckets.reserve(pile, HASH_BYTES);
    view.setInt32(at, hashes[i], true);
    view.setInt32(at + 4, hashes[i + 1], true);
  }
}

export class HashSpool {
  private readonly spooled: PileDealer;
  /** For the hashes of a pile that the set has no room for. */
  private readonly overflow: PileDealer;
  private readonly splitter: HashSplitter;
  private readonly set: HashSet;
  private readonly block: Int32Array;

  constructor({ piles, bufferBytes, setBytes, tempDir, byPage }: SpoolPlan) {
    // The high word of a hash picks its page.
    this.splitter = byPage ? new HashSplitter(piles, 0, 1) : HashSplitter.salted(piles, SPOOL_SALT);
    this.spooled = new PileDealer(piles, bufferBytes, tempDir);
    this.overflow = new PileDealer(16, Math.min(bufferBytes, 2 ** 20), tempDir);
    this.set = new HashSet(setBytes);
    this.block = new Int32Array(bufferBytes / 4);
  }

  add(hashes: Int32Array, count: number): void {
    deal(hashes, count, this.spooled, this.splitter);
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
      deal(block, count, overflow, HashSplitter.salted(overflow.buckets.count, SPOOL_SALT + depth));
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
