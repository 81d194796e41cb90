// What one thread of an exact job does. It scans batches for all the threads, and counts the keys that are its own.
import * as abi from '../../kernel/abi/tally';
import { TallyMemory } from '../../kernel/tally';
import { Buckets } from '../io/buckets';
import { copyLarge } from '../io/copy';
import { MIB } from '../io/job';
import type { Role, ThreadPosition } from '../io/threads';
import { batchBuffers, batchOf, ScannedBatch } from '../text/batches';
import type { KeyRules } from '../text/key-options';
import { KeyScanner, Seed } from '../text/key-scanner';
import { EntryPiles, Stretch } from './entry-piles';
import { BatchCopy, SharedBatch } from './shared-batch';
import type { Budget, Goal } from './exact-plan';
import { LineSorter } from './line-sorter';
import { KeyTable } from './key-table';
import { MAX_PILES, Pile, PileDealer } from '../io/piles';
import { Report } from './report';
import { Tally } from './tally';
import type { RankedKey } from './top-keys';

/** Long work is done in steps, between which the job reports progress and can be stopped. */
const STEP_MILLISECONDS = 50;
const EARLY_BUFFER_BYTES = MIB / 16;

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
  /**
   * Keeps the selected records of a batch to print later, since the piles may still yield records that come before
   * them.
   */
  | ({ kind: 'hold' } & BatchKeys)
  /** Begins to count the piles. Held lines are divided by position into `parts` equal ranges of the `positions`. */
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
  /** After 'count': how many of the batch's keys this thread selected, and how far its table has overflowed. */
  counted?: { selected: number; isFull: boolean; dealtBytes: number };
  /** After a step: how many bytes it read from the piles or put in order, and whether it was the last. */
  step?: { bytes: number; done: boolean };
  /** After the last step of 'finish'. */
  totals?: Totals;
}

/** The formats of entries in the table, in the piles of keys, and in the piles of held lines. */
function formatsFor({ goal, prints, rules }: ExactSetup): Record<'table' | 'keys' | 'held', number> {
  const toPrint = abi.WITH_POSITION | (prints && rules.form !== 'line' ? abi.WITH_RECORD : 0);
  const printsTable = prints && goal.minCount !== undefined;
  return {
    table: abi.WITH_COUNT | (printsTable ? toPrint : 0),
    keys: printsTable || goal.selection !== abi.SELECT_NONE ? toPrint : 0,
    held: abi.WITH_POSITION | abi.ONLY_RECORD | (goal.withCounts ? abi.WITH_COUNT : 0),
  };
}

class ExactWorker {
  private readonly formats: ReturnType<typeof formatsFor>;
  private readonly scanners: KeyScanner[];
  private readonly memory: TallyMemory;
  /** Its text is also where the blocks of piles are read to, and where sorted lines are written. */
  private readonly batch: BatchCopy;
  private readonly table: KeyTable;
  private readonly keys: EntryPiles;
  private readonly tally: Tally;
  /** Lines that are held before the number of positions is known, in one pile. */
  private readonly early: EntryPiles;
  private held: EntryPiles | undefined;
  private selected = 0;
  private nextStep: () => TaskResult = () => ({});

  constructor(private readonly setup: ExactSetup & ThreadPosition) {
    const { goal, rules, seed, budget, batches } = setup;
    const buffers = [budget.pileBytes, budget.heldBytes, EARLY_BUFFER_BYTES].map((bytes) =>
      Buckets.bytesFor(MAX_PILES, bytes)
    );
    const areas = [...buffers, KeyTable.bytesFor(budget.tableBytes), BatchCopy.bytesFor(batches[0])];
    // The names in one line of a hosts file share a position, so that the line is printed once. With counts they do
    // not.
    const sharesPositions = rules.form === 'hosts' && !goal.withCounts;
    this.formats = formatsFor(setup);
    this.scanners = batches.map(({ columns }) => new KeyScanner(rules, seed, columns));
    this.memory = new TallyMemory(areas.reduce((sum, bytes) => sum + bytes));
    this.batch = new BatchCopy(this.memory, batches[0], sharesPositions);
    this.table = new KeyTable(this.memory, this.formats.table, budget.tableBytes);
    this.keys = this.newPiles(budget.piles, budget.pileBytes, this.formats.keys);
    this.early = this.newPiles(1, EARLY_BUFFER_BYTES, this.formats.held);
    this.tally = new Tally(goal.selection, this.table, this.keys, seed);
  }

  perform(task: Task): TaskResult {
    switch (task.kind) {
      case 'scan':
        return { batch: this.scan(task.slot, task.text) };
      case 'count':
        return {
          counted: { selected: this.count(task), isFull: this.table.isFull, dealtBytes: this.keys.dealer.bytes },
        };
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
    for (const piles of [this.keys, this.early, this.held]) piles?.dealer.close();
  }

  private newPiles(count: number, bufferBytes: number, format: number): EntryPiles {
    const { memory } = this;
    return new EntryPiles(
      memory,
      new PileDealer(count, bufferBytes, this.setup.tempDir, memory.allocate),
      format,
      this.batch.text
    );
  }

  private scan(slot: number, text: Uint8Array): ScannedBatch {
    const batch = this.setup.batches[slot];
    const keys = this.scanners[slot].scan(text);
    copyLarge(text, batch.text);
    batch.selected.fill(0, 0, keys.count);
    return batchOf(keys);
  }

  private count({ slot, count, first }: BatchKeys): number {
    const { memory, setup } = this;
    const shared = setup.batches[slot];
    const before = this.selected;
    this.batch.forEachRun(shared, count, first, setup, () => {
      this.tally.countRun();
      const selected = memory.get(abi.SELECTED);
      for (let n = 0; n < selected; n++)
        shared.selected[memory.get(memory.itemOf(abi.SELECTED, n) + abi.ITEM_SOURCE)] = 1;
      this.selected += selected;
    });
    return this.selected - before;
  }

  private hold({ slot, count, first }: BatchKeys): void {
    const { memory } = this;
    const shared = this.setup.batches[slot];
    this.batch.forEachRun(shared, count, first, { thread: 0, threads: 1 }, () => {
      let length = 0;
      for (let n = 0; n < memory.get(abi.ALL); n++) {
        const item = memory.itemOf(abi.ALL, n);
        if (shared.selected[memory.get(item + abi.ITEM_SOURCE)]) memory.set(abi.SELECTED + 4 * ++length, item);
      }
      memory.set(abi.SELECTED, length);
      this.early.deal(abi.SELECTED, { first, end: first + count });
    });
  }

  private finish(positions: number, parts: number): () => TaskResult {
    const { tally, early, setup } = this;
    const held = (this.held = this.newPiles(parts, setup.budget.heldBytes, this.formats.held));
    const all = { first: 0, end: positions };
    const hold = (list: number): void => held.deal(list, all);
    const report = new Report(this.memory, setup.goal, setup.prints ? hold : undefined);
    const steps = (function* () {
      for (const reading = early.read(early.dealer.share()[0], () => hold(abi.ALL)); !reading.next().done; ) yield 0;
      early.dealer.close();
      yield* tally.finish(report);
    })();
    return () => {
      let bytes = 0;
      for (const until = Date.now() + STEP_MILLISECONDS; Date.now() < until; ) {
        const step = steps.next();
        if (step.done) return { step: { bytes, done: true }, totals: this.totals(report, held) };
        bytes += step.value;
      }
      return { step: { bytes, done: false } };
    };
  }

  private totals(report: Report, held: EntryPiles): Totals {
    return {
      distinct: this.tally.distinct,
      repeated: this.table.repeated,
      selected: this.selected + report.selected,
      top: report.topKeys(),
      held: held.dealer.share(),
    };
  }

  private sort(pile: Pile, stretch: Stretch): () => TaskResult {
    const { table, setup } = this;
    const { text } = this.batch;
    // All keys have been counted, so the memory of the table and of its piles is free.
    const piles = new EntryPiles(this.memory, this.keys.dealer, this.formats.held, text);
    const steps = new LineSorter(piles, table.area, table.maxBytes, text).sort(pile, stretch);
    return () => {
      const { value = 0, done = false } = steps.next() as IteratorResult<number, undefined>;
      copyLarge(text.subarray(0, value), setup.batches[setup.thread].text);
      return { step: { bytes: value, done } };
    };
  }
}

export const EXACT_WORKER: Role<ExactSetup, Task, TaskResult> = {
  name: 'exact',
  start: (setup) => new ExactWorker(setup),
  buffersToMove: batchBuffers,
};
