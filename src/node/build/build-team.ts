// Hands the work of a build to its threads. Each batch of text is hashed once, by one thread, into a
// hash buffer that all can read. Each thread then takes the hashes of its own parts, so no two share a page.
import { byteLengthOf, pageCountOfShape } from '../../filters/shape';
import { Buckets } from '../io/buckets';
import type { Parts } from './build-plan';
import { BUILDER, BuilderSetup, hashesOfZone, Task, TaskResult } from './build-tasks';
import type { FilterOutput } from '../filter-file/filter-writer';
import { inBackground, Job, MIB } from '../io/job';
import { Block, blocksOf, Pile, pileBytes, stepsOf } from '../io/piles';
import { Extent, Spill } from '../io/spill';
import { startThreads, Thread } from '../io/threads';
import { scanBatches, ScannedBatch } from '../text/batches';
import { maxKeysIn } from '../text/key-scanner';
import type { Reading } from '../text/records';

/** Enough that a worker has a task waiting whenever it finishes one. */
const HASH_BUFFERS_PER_WORKER = 3;
/** Long work is asked for in steps, between which the job reports progress and can be stopped. */
const WRITE_STEP_PAGES = 4096;
const LOAD_STEP_BYTES = MIB;
const REPLAY_STEP_BYTES = 4 * MIB;

function sharedWords(length: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * length));
}

/**
 * Divides the piles into `stretches` ranges, and takes a block from each in turn. Each range is for one thread's pages,
 * so this keeps all the threads busy.
 */
function* interleavedBlocks(piles: readonly Pile[], stretches: number): Generator<Block> {
  const length = Math.ceil(piles.length / stretches);
  const waiting = Array.from({ length: stretches }, (_, i) =>
    blocksOf(piles.slice(i * length, (i + 1) * length).flat())
  );
  for (let blocks; (blocks = waiting.shift()); ) {
    const next = blocks.next();
    if (next.done) continue;
    yield next.value;
    waiting.push(blocks);
  }
}

export type BuildThread = Thread<Task, TaskResult>;

/** What is done with the hashes in a hash buffer. */
type Delivery = (hashBuffer: number, keys: number) => Promise<unknown> | void;

export class BuildTeam {
  readonly threads: BuildThread[];
  private readonly hashBuffers: Int32Array[];
  /** Settles when a hash buffer may be refilled. */
  private readonly hashBufferWork: Promise<void>[] = [];
  private turn = 0;
  /** Every hash, while the filter's size is unknown. */
  spooled: Pile[] = [];
  /** The hashes of the parts that are not resident. */
  private readonly spill: Spill;

  constructor(
    setup: { threads: number } & Pick<BuilderSetup, 'seed' | 'rules' | 'spool'>,
    private readonly batchBytes: number,
    tempDir: string,
    private readonly job: Job
  ) {
    const length = setup.threads === 1 ? 1 : HASH_BUFFERS_PER_WORKER * setup.threads;
    this.hashBuffers = Array.from({ length }, () => sharedWords(2 * maxKeysIn(batchBytes)));
    this.spill = new Spill(tempDir);
    this.threads = startThreads(BUILDER, setup.threads, { ...setup, batchBytes, hashBuffers: this.hashBuffers });
  }

  /** Hashes the text into the spools, and returns the number of distinct hashes. */
  async spoolText(reading: Reading): Promise<number> {
    const { threads, job } = this;
    await this.hashText(reading, () => undefined);
    const spools = (await this.performOnAll({ kind: 'piles' })).map(({ piles = [] }) => piles);
    this.spooled = spools[0].map((_, pile) => spools.flatMap((piles) => piles[pile]));
    job.begin('comparing', pileBytes(this.spooled.flat()));
    const waiting = this.spooled.filter((pile) => pile.length > 0);
    let distinct = 0;
    const countWaiting = async (thread: BuildThread): Promise<void> => {
      for (let pile; (pile = waiting.pop()); await job.advance(pileBytes(pile))) {
        const { value } = await thread.perform({ kind: 'distinct', pile });
        distinct += value;
      }
    };
    // Two loops for each thread, so that it has a task waiting whenever it finishes one.
    await Promise.all([...threads, ...threads].map(countWaiting));
    return distinct;
  }

  /** Adds the keys of the text, or without it those of the spool, and returns their number. */
  async add(parts: Parts, reading: Reading | undefined): Promise<number> {
    const { hashBuffers, spill } = this;
    const zones = parts.count * parts.zonesEach;
    const firstWaiting = parts.resident * parts.zonesEach;
    const ends = hashBuffers.map(() => sharedWords(zones));
    await this.performOnAll({ kind: 'plan', parts, ends });
    const waiting = new Buckets(zones - firstWaiting, parts.blockBytes, (bucket, block) =>
      spill.append(firstWaiting + bucket, block)
    );
    let total = 0;
    const deliver: Delivery = (hashBuffer, keys) => {
      total += keys;
      const added = inBackground(this.performOnAll({ kind: 'add', hashBuffer }));
      for (let zone = firstWaiting; zone < zones; zone++) {
        waiting.addRecords(zone - firstWaiting, hashesOfZone(hashBuffers[hashBuffer], ends[hashBuffer], zone));
      }
      return added;
    };
    await (reading ? this.hashText(reading, deliver) : this.loadSpool(deliver));
    waiting.flushAll();
    await this.performOnAll({ kind: 'flush' });
    return total;
  }

  /** Completes and writes every part, and returns the number of bits that are set. */
  async write(parts: Parts, output: FilterOutput): Promise<number> {
    const { threads } = this;
    this.job.begin('writing', byteLengthOf(parts.shape) + this.spill.bytes);
    let setBits = 0;
    const writeOwnParts = async (thread: BuildThread, index: number): Promise<void> => {
      for (let part = index; part < parts.count; part += threads.length) {
        for (let i = 0; i < parts.zonesEach; i++) await this.replay(thread, part, part * parts.zonesEach + i);
        const end = Math.min((part + 1) * parts.pagesEach, pageCountOfShape(parts.shape));
        for (let firstPage = part * parts.pagesEach; firstPage < end; firstPage += WRITE_STEP_PAGES) {
          const { value } = await thread.perform({ kind: 'write', part, output, firstPage, pages: WRITE_STEP_PAGES });
          await this.job.advance(value);
        }
        const { value } = await thread.perform({ kind: 'count', part });
        setBits += value;
      }
    };
    try {
      await Promise.all(threads.map(writeOwnParts));
      return setBits;
    } finally {
      // The caller closes the file next, and the system may reuse its descriptor, so no thread may still be writing.
      await this.stop();
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
    await Promise.allSettled(this.hashBufferWork);
    this.spill.close();
  }

  private performOnAll(task: Task): Promise<TaskResult[]> {
    return Promise.all(this.threads.map((thread) => thread.perform(task)));
  }

  private async nextFreeHashBuffer(): Promise<number> {
    const hashBuffer = this.turn++ % this.hashBuffers.length;
    await this.hashBufferWork[hashBuffer];
    return hashBuffer;
  }

  private fill(task: Task & { hashBuffer: number }, deliver: Delivery): void {
    const { hashBuffer } = task;
    const work = async (): Promise<void> => {
      const { value: keys } = await this.threads[hashBuffer % this.threads.length].perform(task);
      await deliver(hashBuffer, keys);
    };
    this.hashBufferWork[hashBuffer] = inBackground(work());
  }

  private hashText(reading: Reading, deliver: Delivery): Promise<void> {
    const { threads, hashBuffers, batchBytes } = this;
    const scan = async (hashBuffer: number, text: Uint8Array): Promise<ScannedBatch> =>
      (await threads[hashBuffer % threads.length].perform({ kind: 'hash', hashBuffer, text })).batch as ScannedBatch;
    return scanBatches(reading, { slots: hashBuffers.length, batchBytes, scan, deliver });
  }

  private async loadSpool(deliver: Delivery): Promise<void> {
    this.job.begin('adding', pileBytes(this.spooled.flat()));
    for (const [blocks, bytes] of stepsOf(
      interleavedBlocks(this.spooled, this.threads.length),
      Math.min(this.hashBuffers[0].byteLength, LOAD_STEP_BYTES)
    )) {
      this.fill({ kind: 'load', hashBuffer: await this.nextFreeHashBuffer(), blocks }, deliver);
      await this.job.advance(bytes);
    }
    await Promise.all(this.hashBufferWork);
    await this.performOnAll({ kind: 'unspool' });
  }

  private async replay(thread: BuildThread, part: number, zone: number): Promise<void> {
    let extents: Extent[] = [];
    let bytes = 0;
    const send = async (): Promise<void> => {
      await thread.perform({ kind: 'replay', part, file: this.spill.file, extents });
      await this.job.advance(bytes);
      extents = [];
      bytes = 0;
    };
    for (const extent of this.spill.extentsOf(zone)) {
      extents.push(extent);
      if ((bytes += extent.length) >= REPLAY_STEP_BYTES) await send();
    }
    if (bytes > 0) await send();
  }
}
