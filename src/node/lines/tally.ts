// Counts keys exactly, in bounded memory. A pass counts the keys that its table has room for, and deals the others
// into piles by their hash, so that equal keys meet. Each pile then gets a pass of its own.
import { viewOf } from '../../format/header';
import { RUN } from '../../kernel/abi/memory-map';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { hashSpans } from '../../kernel/keys/spans';
import { MAX_ITEM_BYTES } from '../io/buckets';
import { keyColumns, Seed } from '../text/key-scanner';
import { EntryFormat, KeyRun, REFERENCE } from './entries';
import type { KeyTable } from './key-table';
import { blocksOf, pileBytes, PileDealer, readBlock } from '../io/piles';

/** Which keys are selected as they arrive: those not seen before, or the first match of each reference key. */
export type Selection = 'new' | 'shared' | 'none';

/** What a job does with the keys that the passes over the piles find. */
export interface Findings {
  /** Takes the keys of a run that were selected, by their indexes in the run. */
  takeSelected(run: KeyRun, selected: Int32Array, count: number): void;
  /** Takes a table whose counts are final, a step at a time. */
  takeTable(table: KeyTable): Iterable<0>;
}

export class Tally {
  /** The number of distinct keys in the passes that have ended. */
  distinct = 0;
  /** How many keys have come twice. */
  repeated = 0;
  /** How many bytes the first pass has dealt into piles. */
  dealtBytes = 0;
  /** The indexes in the last run of the keys that were selected. */
  readonly selected = new Int32Array(RUN);
  private readonly candidates = new Int32Array(RUN);
  private readonly refused = new Int32Array(RUN);
  /** Room for one block of a pile. */
  readonly block = new Uint8Array(MAX_ITEM_BYTES);
  private readonly blockRun = new KeyRun(viewOf(this.block), keyColumns(RUN, true));

  constructor(
    private readonly selection: Selection,
    private readonly table: KeyTable,
    private readonly dealer: PileDealer,
    private readonly format: EntryFormat,
    private readonly seed: Seed
  ) {}

  /** Counts a run in the pass at that depth, and returns how many of its keys are selected. */
  count(run: KeyRun, depth = 0): number {
    const { table, selected, candidates, refused } = this;
    const { text, picked, positions, count } = run;
    const { hashes, keyStarts, keyEnds } = run.columns;
    const selectsNew = this.selection === 'new';
    const selectsShared = this.selection === 'shared';
    let selections = 0;
    const lookups = table.prefetch(run, candidates, refused);
    let refusals = count - lookups;
    for (let n = 0; n < lookups; n++) {
      const j = candidates[n];
      const i = picked[j];
      const isReference = positions[j] === REFERENCE;
      const entry = table.find(hashes[2 * i], text, keyStarts[i], keyEnds[i] - keyStarts[i]);
      if (entry !== 0) {
        const times = isReference ? 0 : table.increment(entry);
        if (times === 2) this.repeated++;
        else if (times === 1 && selectsShared) selected[selections++] = j;
      } else if (table.isFull) {
        refused[refusals++] = j;
      } else if (isReference || !selectsShared) {
        if (!table.insert(run, j, isReference ? 0 : 1)) refused[refusals++] = j;
        else if (selectsNew && !isReference) selected[selections++] = j;
      }
    }
    if (refusals > 0) this.deal(run, refusals, depth);
    return selections;
  }

  /** Ends the pass at that depth, and makes the passes over its piles. Yields how many dealt bytes each step read. */
  *finish(findings: Findings, depth = 0): Generator<number, void, undefined> {
    const { table, dealer, format, block, blockRun } = this;
    this.distinct += table.size;
    yield* findings.takeTable(table);
    if (!table.isFull) return;
    for (const pile of dealer.take().filter((each) => each.length > 0)) {
      // Piles are much alike, so the last table tells how large an index the next will need.
      table.reset(Math.min(table.size, pileBytes(pile) / 16));
      for (const stored of blocksOf(pile)) {
        readBlock(stored, block);
        for (let at = 0; at < stored.length; ) {
          at = format.readRun(blockRun, at, stored.length);
          findings.takeSelected(blockRun, this.selected, this.count(blockRun, depth + 1));
        }
        yield depth === 0 ? stored.length : 0;
      }
      yield* this.finish(findings, depth + 1);
    }
    dealer.release();
  }

  /** Bits 32 to 47 of a hash pick the pile. The lower ones pick the slot, and the higher ones the thread. */
  private deal(run: KeyRun, refusals: number, depth: number): void {
    const { format, refused } = this;
    const { buckets } = this.dealer;
    const { columns, picked } = run;
    const { hashes, keyStarts, keyEnds } = columns;
    // The keys of a pile agree in those bits, so each depth hashes with a seed of its own.
    const [low, high] = this.seed;
    if (depth > 0)
      hashSpans(xxh64Hasher(), this.block, keyStarts, keyEnds, run.count, (low + depth) | 0, high | 0, hashes);
    let bytes = 0;
    for (let n = 0; n < refusals; n++) {
      const j = refused[n];
      const size = format.sizeOf(columns, picked[j]);
      const pile = ((hashes[2 * picked[j] + 1] & 0xffff) * buckets.count) >>> 16;
      format.write(run, j, size, buckets.view, buckets.reserve(pile, size));
      bytes += size;
    }
    if (depth === 0) this.dealtBytes += bytes;
  }
}
