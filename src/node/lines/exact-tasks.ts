// What one thread of an exact job does. It scans batches for all the threads, and counts the keys that are its own.
import { viewOf } from '../../format/header';
import { RUN } from '../../kernel/abi/memory-map';
import { copyLarge } from '../io/copy';
import { MIB } from '../io/job';
import type { Role, ThreadPosition } from '../io/threads';
import { batchBuffers, batchOf, ScannedBatch } from '../text/batches';
import type { KeyRules } from '../text/key-options';
import { KeyColumns, KeyScanner, Seed } from '../text/key-scanner';
import { EntryFormat, KeyRun, REFERENCE } from './entries';
import type { Budget, Goal } from './exact-plan';
import { LineHolder, LineSorter, Stretch } from './held-lines';
import { KeyTable } from './key-table';
import { Pile, PileDealer } from '../io/piles';
import { Report } from './report';
import { Tally } from './tally';
import type { RankedKey } from './top-keys';

/** Long work is done in steps, between which the job reports progress and can be stopped. */
const STEP_MILLISECONDS = 50;
const EARLY_BUFFER_BYTES = MIB / 16;

/** A scanned batch, in memory that all the threads share. */
export interface SharedBatch {
  readonly columns: KeyColumns;
  readonly text: Uint8Array;
  /** 1 for each key that has been selected. */
  readonly selected: Uint8Array;
}

export interface ExactSetup {
  readonly goal: Goal;
  /** Whether records are printed. */
  readonly prints: boolean;
  readonly rules: KeyRules;
  readonly seed: Seed;
  readonly budget: Budget;
  readonly tempDir: string;
  readonly batches: readonly SharedBatch[];
}

/** The keys of a batch. `first` is the position of the first, or REFERENCE. */
interface BatchKeys {
  readonly slot: number;
  readonly count: number;
  readonly first: number;
}

export type Task =
  | { kind: 'scan'; slot: number; text: Uint8Array }
  | ({ kind: 'count' } & BatchKeys)
  /** Keeps the selected records of a batch for later, as earlier ones may still be found in the piles. */
  | ({ kind: 'hold' } & BatchKeys)
  /** Begins to count the piles. Held lines are dealt into so many `parts` of all the `positions`. */
  | { kind: 'finish'; positions: number; parts: number }
  /** Begins to put held lines in order, into the text of the batch whose slot is the thread's number. */
  | { kind: 'sort'; pile: Pile; stretch: Stretch }
  /** Takes the next step of what was begun. */
  | { kind: 'continue' };

export interface Totals {
  readonly distinct: number;
  readonly repeated: number;
  readonly selected: number;
  readonly top: RankedKey[];
  /** The held lines of each part. */
  readonly held: Pile[];
}

export interface TaskResult {
  batch?: ScannedBatch;
  /** After 'count': how many of the batch's keys this thread selected, and how much it has dealt into piles so far. */
  counted?: { selected: number; dealtBytes: number };
  /** After a step: how many bytes it read from the piles or put in order, and whether it was the last. */
  step?: { bytes: number; done: boolean };
  /** After the last step of 'finish'. */
  totals?: Totals;
}

class ExactWorker {
  private readonly scanners: KeyScanner[];
  private readonly runs: KeyRun[];
  private readonly table: KeyTable;
  private readonly dealer: PileDealer;
  private readonly tally: Tally;
  /** The names in a line of a hosts file share a position, so that it is printed once, unless each has a count. */
  private readonly sharesPositions: boolean;
  /** Lines that are held before the number of positions is known, in one pile. */
  private readonly early: PileDealer;
  private held: PileDealer | undefined;
  private selected = 0;
  private nextStep: () => TaskResult = () => ({});

  constructor(private readonly setup: ExactSetup & ThreadPosition) {
    const { goal, prints, rules, seed, budget, tempDir, batches } = setup;
    const hasRecords = prints && rules.form !== 'line';
    const printsTable = prints && goal.minCount !== undefined;
    const pileFormat = new EntryFormat(printsTable || goal.selection !== 'none', hasRecords);
    this.scanners = batches.map((batch) => new KeyScanner(rules, seed, batch.columns));
    this.runs = batches.map((batch) => new KeyRun(viewOf(batch.text), batch.columns));
    this.table = new KeyTable(new EntryFormat(printsTable, printsTable && hasRecords), budget.tableBytes);
    this.dealer = new PileDealer(budget.piles, budget.pileBytes, tempDir);
    this.early = new PileDealer(1, EARLY_BUFFER_BYTES, tempDir);
    this.tally = new Tally(goal.selection, this.table, this.dealer, pileFormat, seed);
    this.sharesPositions = rules.form === 'hosts' && !goal.withCounts;
  }

  perform(task: Task): TaskResult {
    switch (task.kind) {
      case 'scan':
        return { batch: this.scan(task.slot, task.text) };
      case 'count':
        return { counted: { selected: this.count(task), dealtBytes: this.tally.dealtBytes } };
      case 'hold':
        this.hold(task);
        return {};
      case 'finish':
        this.nextStep = this.finish(task.positions, task.parts);
        return this.nextStep();
      case 'sort':
        this.nextStep = this.sort(task.pile, task.stretch);
        return this.nextStep();
      case 'continue':
        return this.nextStep();
    }
  }

  close(): void {
    for (const dealer of [this.dealer, this.early, this.held]) dealer?.close();
  }

  private scan(slot: number, text: Uint8Array): ScannedBatch {
    const batch = this.setup.batches[slot];
    const keys = this.scanners[slot].scan(text);
    copyLarge(text, batch.text);
    batch.selected.fill(0, 0, keys.count);
    return batchOf(keys);
  }

  private count({ slot, count, first }: BatchKeys): number {
    const { tally } = this;
    const run = this.runs[slot];
    const flags = this.setup.batches[slot].selected;
    let total = 0;
    for (let next = 0; next < count; ) {
      next = this.pickOwnKeys(run, next, count);
      for (let j = 0; j < run.count; j++) run.positions[j] = this.positionOf(run, run.picked[j], first);
      const selected = tally.count(run);
      for (let n = 0; n < selected; n++) flags[run.picked[tally.selected[n]]] = 1;
      total += selected;
    }
    this.selected += total;
    return total;
  }

  /** The top 16 bits of a key's hash pick its thread. Returns the index at which to go on. */
  private pickOwnKeys(run: KeyRun, next: number, end: number): number {
    const { thread, threads } = this.setup;
    const { picked } = run;
    const { hashes } = run.columns;
    let count = 0;
    for (; next < end && count < RUN; next++) {
      picked[count] = next;
      // Adds 1 for a key of this thread. A branch would be mispredicted for every other key.
      count += (((((hashes[2 * next + 1] >>> 16) * threads) >>> 16) ^ thread) - 1) >>> 31;
    }
    run.count = count;
    return next;
  }

  private positionOf({ columns: { recordStarts } }: KeyRun, key: number, first: number): number {
    if (first === REFERENCE) return REFERENCE;
    if (this.sharesPositions) while (key > 0 && recordStarts[key - 1] === recordStarts[key]) key--;
    return first + key;
  }

  private hold({ slot, count, first }: BatchKeys): void {
    const holder = new LineHolder(this.early, { first, end: first + count });
    const run = this.runs[slot];
    const { selected } = this.setup.batches[slot];
    const { recordStarts, recordEnds } = run.columns;
    for (let i = 0; i < count; i++) {
      if (selected[i])
        holder.hold(this.positionOf(run, i, first), '', run.text, recordStarts[i], recordEnds[i] - recordStarts[i]);
    }
  }

  private finish(positions: number, parts: number): () => TaskResult {
    const { tally, early, setup } = this;
    const held = (this.held = new PileDealer(parts, setup.budget.heldBytes, setup.tempDir));
    const holder = new LineHolder(held, { first: 0, end: positions });
    const report = new Report(setup.goal, setup.prints ? holder : undefined);
    const steps = (function* () {
      yield* holder.holdAll(early.peek()[0], tally.block);
      early.close();
      yield* tally.finish(report);
    })();
    return () => {
      let bytes = 0;
      for (const until = Date.now() + STEP_MILLISECONDS; Date.now() < until; ) {
        const step = steps.next();
        if (step.done) {
          const { distinct, repeated } = tally;
          const totals = {
            distinct,
            repeated,
            selected: this.selected + report.selected,
            top: report.topKeys(),
            held: held.peek(),
          };
          return { step: { bytes, done: true }, totals };
        }
        bytes += step.value;
      }
      return { step: { bytes, done: false } };
    };
  }

  private sort(pile: Pile, stretch: Stretch): () => TaskResult {
    const { table, dealer, setup } = this;
    // All keys have been counted, so the table's memory is free.
    const sorter = new LineSorter(table.view.buffer, table.maxBytes, dealer, setup.batches[setup.thread].text);
    const steps = sorter.sort(pile, stretch);
    return () => {
      const { value = 0, done = false } = steps.next() as IteratorResult<number, undefined>;
      return { step: { bytes: value, done } };
    };
  }
}

export const EXACT_WORKER: Role<ExactSetup, Task, TaskResult> = {
  name: 'exact',
  start: (setup) => new ExactWorker(setup),
  buffersToMove: batchBuffers,
};
