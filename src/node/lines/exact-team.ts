// Hands the work of an exact job to its threads. Each batch is scanned once, by one thread, into memory that all can
// read. A key's hash then decides which thread counts it, so equal keys reach the same thread, in the input's order.
import { randomInt } from 'crypto';
import { REFERENCE } from '../../kernel/abi/tally';
import { inBackground, Job } from '../io/job';
import { startThreads, Thread } from '../io/threads';
import { scanBatches, ScannedBatch } from '../text/batches';
import type { LineWriter } from '../text/line-writer';
import type { Reading } from '../text/records';
import { EXACT_WORKER, ExactSetup, Task, TaskResult, Totals } from './exact-tasks';
import { partOf } from './entry-piles';
import { SharedBatch, sharedBatch } from './shared-batch';
import { countPiles, Pile, pileBytes } from '../io/piles';

/** Enough that a worker has a task waiting whenever it finishes one. */
const BATCHES_PER_WORKER = 3;

type ExactThread = Thread<Task, TaskResult>;

export class ExactTeam {
  /** How many keys have been read, apart from reference keys. */
  keys = 0;
  private readonly threads: ExactThread[];
  private readonly batches: SharedBatch[];
  private dealtBytes = 0;
  private hasOverflowed = false;
  /** Settles when the selected records of all the batches so far have been printed or held. */
  private reported: Promise<void> = Promise.resolve();

  constructor(
    private readonly setup: Omit<ExactSetup, 'seed' | 'batches' | 'prints'>,
    threads: number,
    private readonly writer: LineWriter | undefined,
    private readonly job: Job
  ) {
    const length = threads === 1 ? 1 : BATCHES_PER_WORKER * threads;
    this.batches = Array.from({ length }, () => sharedBatch(setup.budget.batchBytes, setup.rules.form !== 'line'));
    // No result depends on the seed. A random one stops anybody from crafting an input that collides.
    const seed = [randomInt(2 ** 32), randomInt(2 ** 32)] as const;
    this.threads = startThreads(EXACT_WORKER, threads, { ...setup, seed, batches: this.batches, prints: !!writer });
  }

  /** Counts the keys of some inputs. Reference keys must be read before any others. */
  read(reading: Reading, isReference: boolean): Promise<void> {
    return scanBatches(reading, {
      slots: this.batches.length,
      batchBytes: this.setup.budget.batchBytes,
      scan: async (slot, text) =>
        (await this.threadFor(slot).perform({ kind: 'scan', slot, text })).batch as ScannedBatch,
      deliver: (slot, count) => this.count(slot, count, isReference ? REFERENCE : (this.keys += count) - count),
    });
  }

  /** Counts what is in the piles, prints the lines that were held, and returns the totals of each thread. */
  async finish(): Promise<Totals[]> {
    const { threads, job, dealtBytes } = this;
    const { tableBytes, heldBytes } = this.setup.budget;
    if (this.hasOverflowed) job.begin('comparing', dealtBytes);
    const parts = countPiles(
      Math.min(dealtBytes + threads.length * tableBytes, 64 * this.keys + dealtBytes),
      heldBytes
    );
    const finishOne = async (thread: ExactThread): Promise<Totals> => {
      for (let task: Task = { kind: 'finish', positions: this.keys, parts }; ; task = { kind: 'continue' }) {
        const { step, totals }: TaskResult = await thread.perform(task);
        await job.advance(step?.bytes ?? 0);
        if (totals) return totals;
      }
    };
    const totals = await Promise.all(threads.map(finishOne));
    await this.printHeld(Array.from({ length: parts }, (_, part) => totals.flatMap(({ held }) => held[part])));
    return totals;
  }

  async stop(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }

  private threadFor(index: number): ExactThread {
    return this.threads[index % this.threads.length];
  }

  private count(slot: number, count: number, first: number): Promise<void> {
    const { columns, text, selected } = this.batches[slot];
    const results = Promise.all(this.threads.map((thread) => thread.perform({ kind: 'count', slot, count, first })));
    this.reported = Promise.all([results, this.reported]).then(async ([all]) => {
      this.dealtBytes = all.reduce((sum, { counted }) => sum + (counted?.dealtBytes ?? 0), 0);
      this.hasOverflowed = all.some(({ counted }) => counted?.isFull);
      if (!this.writer || !all.some(({ counted }) => counted?.selected)) return;
      if (this.hasOverflowed) await this.threadFor(slot).perform({ kind: 'hold', slot, count, first });
      else await this.writer.writeSelected({ ...columns, text, flags: selected.subarray(0, count) }, 1);
    });
    return this.reported;
  }

  /** The threads take the parts in turn, so that each can sort one while another's is being written. */
  private async printHeld(parts: Pile[]): Promise<void> {
    const { threads, job, writer } = this;
    const positions = { first: 0, end: this.keys };
    const waiting = parts
      .map((pile, part) => ({ pile, stretch: partOf(positions, part, parts.length) }))
      .filter(({ pile }) => pile.length > 0);
    if (waiting.length === 0) return;
    job.begin('writing', pileBytes(parts.flat()));
    const begin = (index: number): Promise<TaskResult> | undefined =>
      waiting[index] && inBackground(this.threadFor(index).perform({ kind: 'sort', ...waiting[index] }));
    const begun = threads.map((_, index) => begin(index));
    for (const [index, { pile }] of waiting.entries()) {
      const thread = index % threads.length;
      for (
        let result = await begun[thread];
        result?.step?.done === false;
        result = await threads[thread].perform({ kind: 'continue' })
      ) {
        await writer?.writeText(this.batches[thread].text.subarray(0, result.step.bytes));
        await job.advance(0);
      }
      begun[thread] = begin(index + threads.length);
      await job.advance(pileBytes(pile));
    }
  }
}
