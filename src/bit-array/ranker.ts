import { CACHE_LINE_BITS } from '../kernel/abi/memory-map';
import type { Block } from '../kernel/memory/block';
import { countRange, selectBit, wordOf } from './ranges';
import { GROUP_WORDS, RankIndex } from './rank-index';

/** A shorter array is always scanned. That is quick, and an index would take over 4% of its size. */
export const MIN_INDEXED_BITS = 2 ** 15;
/** The index is built only once scans have cost this many times its price, so building it adds little to the total. */
const PATIENCE = 8;
/** Updating one group's running total takes as long as scanning this many words. */
const WORDS_PER_TOTAL = 16;
/** A `Ranker` is kept for at least this many changes, so that a loop does not make a new one at each turn. */
const MIN_CHANGES = 64;

/**
 * Answers `rank` and `select` for a block, and decides when an index is worth it. It scans until the scans have cost
 * several times as much as building or updating the index would.
 */
export class Ranker {
  /** Set only while the index is up to date. */
  current: RankIndex | undefined = undefined;
  private index: RankIndex | undefined = undefined;
  private readonly groups: number;
  /** Both of these count from the last time that the index was up to date. */
  private scannedWords = 0;
  private changes = 0;

  constructor(private readonly block: Block, private readonly length: number) {
    this.groups = Math.ceil(length / 32 / GROUP_WORDS);
  }

  rank(index: number): number {
    const current = this.current ?? this.charge(index);
    if (current === undefined) return countRange(this.block, 0, index);
    return index === this.length ? current.total : current.rank(wordOf(index), index);
  }

  select(n: number): number {
    const { index, length } = this;
    // A stale index still tells roughly how far a scan would go, which may be reason enough to update it.
    const current = this.current ?? (index && this.charge(Math.min(1, n / (index.total + 1)) * length));
    if (current !== undefined) return current.select(n);
    const found = selectBit(this.block, n);
    this.charge(found < 0 ? length : found);
    return found;
  }

  /**
   * Notes that a word has changed. Returns false once there have been so many changes that the owner should drop it.
   */
  follow(word: number): boolean {
    this.current = undefined;
    this.index?.markStale(word);
    if (2 * ++this.changes < this.groups) return true;
    // The array changes too much for an index to pay.
    this.index = undefined;
    this.scannedWords = 0;
    return this.changes < MIN_CHANGES;
  }

  /** Adds up the cost of scans. Once an index is worth it, brings the index up to date and returns it. */
  private charge(scannedBits: number): RankIndex | undefined {
    const { groups } = this;
    const price = (this.index?.staleGroups ?? groups) * GROUP_WORDS + groups * WORDS_PER_TOTAL;
    if ((this.scannedWords += scannedBits / 32) < PATIENCE * price) return undefined;
    this.index ??= new RankIndex(this.block, Math.ceil(this.length / CACHE_LINE_BITS));
    this.index.refresh();
    this.scannedWords = this.changes = 0;
    return (this.current = this.index);
  }
}
