import { LINE_BITS } from '../kernel/abi/memory-map';
import type { Block } from '../kernel/memory/block';
import { countRange, selectBit, wordOf } from './ranges';
import { GROUP_WORDS, RankIndex } from './rank-index';

/** A shorter array is always scanned. That is quick, and an index would take over 4% of its size. */
export const MIN_INDEXED_BITS = 2 ** 15;
/** Indexing waits until scans have read this many times the words that it would, so it never adds much to them. */
const PATIENCE = 8;
/** Updating the total before a group takes as long as scanning this many words. */
const WORDS_PER_TOTAL = 16;

/**
 * Answers `rank` and `select` for a block, and decides when an index pays. It scans until the scans have cost
 * several times what building the index, or bringing it up to date, would.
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
    const { current } = this;
    if (current !== undefined) return index === this.length ? current.total : current.rank(wordOf(index), index);
    this.charge(index);
    return countRange(this.block, 0, index);
  }

  select(n: number): number {
    if (this.current !== undefined) return this.current.select(n);
    const index = selectBit(this.block, n);
    this.charge(index < 0 ? this.length : index);
    return index;
  }

  /** Notes that a word has changed. Returns false after so many changes that the owner should drop this object. */
  follow(word: number): boolean {
    this.current = undefined;
    this.index?.markStale(word);
    return 2 * ++this.changes < this.groups;
  }

  private charge(scannedBits: number): void {
    const { groups } = this;
    const price = (this.index?.staleGroups ?? groups) * GROUP_WORDS + groups * WORDS_PER_TOTAL;
    if ((this.scannedWords += scannedBits / 32) < PATIENCE * price) return;
    this.index ??= new RankIndex(this.block, Math.ceil(this.length / LINE_BITS));
    this.index.refresh();
    this.current = this.index;
    this.scannedWords = this.changes = 0;
  }
}
