// Counts keys exactly, in bounded memory. A pass counts the keys that its table has room for, and deals the others
// into piles by their hash, so that equal keys meet. Each pile then gets a pass of its own.
import { ITEM_HASH, ITEM_KEY, ITEM_KEY_LENGTH, REFUSED } from '../../kernel/abi/tally';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { pileBytes } from '../io/piles';
import type { Seed } from '../text/key-scanner';
import type { EntryPiles } from './entry-piles';
import type { KeyTable } from './key-table';

/** What a job does with the keys that the passes over the piles find. */
export interface Findings {
  /** Takes the list SELECTED of a run. */
  takeSelected(): void;
  /** Takes a table whose counts are final, a step at a time. */
  takeTable(table: KeyTable): Iterable<0>;
}

export class Tally {
  /** The number of distinct keys in the passes that have ended. */
  distinct = 0;
  private readonly hasher = xxh64Hasher();

  constructor(
    private readonly selection: number,
    private readonly table: KeyTable,
    private readonly piles: EntryPiles,
    private readonly seed: Seed
  ) {}

  /** Counts the kernel's run in the pass at that depth, and leaves the list SELECTED. */
  countRun(depth = 0): void {
    this.table.countRun(this.selection);
    if (!this.table.isFull) return;
    if (depth > 0) this.rehashRefused(depth);
    this.piles.deal(REFUSED);
  }

  /**
   * Ends the pass at that depth, and runs a pass over each of its piles. For progress, it yields the bytes read from
   * the piles of depth 0.
   */
  *finish(findings: Findings, depth = 0): Generator<number, void, undefined> {
    const { table, piles } = this;
    const countRun = (): void => {
      this.countRun(depth + 1);
      findings.takeSelected();
    };
    this.distinct += table.size;
    yield* findings.takeTable(table);
    if (!table.isFull) return;
    for (const pile of piles.dealer.take().filter((each) => each.length > 0)) {
      // Piles are much alike, so the last table tells how large an index the next will need.
      table.reset(Math.min(table.size, pileBytes(pile) / 16));
      for (const bytes of piles.read(pile, countRun)) yield depth === 0 ? bytes : 0;
      yield* this.finish(findings, depth + 1);
    }
    piles.dealer.release();
  }

  /** The keys of one pile share the hash bits that picked it. So each depth hashes them again with another seed. */
  private rehashRefused(depth: number): void {
    const { memory } = this.piles;
    const [low, high] = this.seed;
    for (let n = 0; n < memory.get(REFUSED); n++) {
      const item = memory.itemOf(REFUSED, n);
      const key = new Uint8Array(memory.buffer, memory.get(item + ITEM_KEY), memory.get(item + ITEM_KEY_LENGTH));
      this.hasher.hashInto(key, (low + depth) | 0, high | 0, new Int32Array(memory.buffer, item + ITEM_HASH, 2));
    }
  }
}
