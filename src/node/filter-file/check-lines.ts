import { checkBoolean, rangeError } from '../../check';
import { checkClock, ClockOptions } from '../../filters/rolling/clock';
import type { LineOptions } from '../../kernel/keys/lines';
import { openReader } from './opening';
import type { Input } from '../io/input';
import { inTurn } from '../io/queue';
import { checkMemory, GIB, halfOfMemory, inBackground, Job, JobOptions } from '../io/job';
import { MemoryOptions, workingMemory } from '../io/job';
import { LineWriter, OutputOptions } from '../text/line-writer';
import { Lookup, lookupIn } from './lookup';
import { DEFAULT_CHUNK_BYTES, MAX_CHUNK_BYTES } from '../text/frames';
import { FILTER_KEY_OPTIONS, filterKeyRules, KeyOptions } from '../text/key-options';
import { Keys, maxKeysIn } from '../text/key-scanner';
import { readKeys } from '../text/records';

/** A key's hash and answer, and if it may be written, where its record starts and ends. */
const KEY_BYTES = 9;
const WRITTEN_KEY_BYTES = KEY_BYTES + 8;
/** Offsets are signed 32-bit integers. */
const MAX_BATCH_BYTES = 2 * GIB - MAX_CHUNK_BYTES;
/** When the input pauses this long, the lines so far are answered, as somebody may be waiting for them. */
const PAUSE_MILLISECONDS = 250;

/** The options of `checkLines`. */
export interface CheckOptions extends JobOptions, MemoryOptions, KeyOptions, LineOptions, OutputOptions, ClockOptions {
  /** Selects the lines that are absent. */
  invert?: boolean;
}

/** What `checkLines` counted. */
export interface CheckResult {
  /** How many keys were looked up. Empty ones are not. */
  keys: number;
  /** How many of them were selected: the present ones, or with `invert` the absent ones. */
  selected: number;
}

/** Lines that wait to be looked up together. The arrays take memory only as far as they are filled. */
class LineBatch {
  readonly result: CheckResult = { keys: 0, selected: 0 };
  keys = 0;
  private readonly limit: number;
  private readonly hashes: Int32Array;
  private readonly answers: Uint8Array;
  /** Where each key's record starts and ends in the text. */
  private readonly recordStarts: Int32Array;
  private readonly recordEnds: Int32Array;
  private text: Uint8Array;
  private textLength = 0;

  constructor(
    private readonly lookup: Lookup,
    private readonly invert: boolean,
    private readonly writer: LineWriter | undefined,
    private readonly job: Job
  ) {
    this.limit = Math.min(lookup.batchBytes, MAX_BATCH_BYTES);
    const maxKeys = Math.ceil(this.limit / (writer ? WRITTEN_KEY_BYTES : KEY_BYTES)) + maxKeysIn(DEFAULT_CHUNK_BYTES);
    this.hashes = new Int32Array(2 * maxKeys);
    this.answers = new Uint8Array(maxKeys);
    this.recordStarts = new Int32Array(writer ? maxKeys : 0);
    this.recordEnds = new Int32Array(writer ? maxKeys : 0);
    this.text = new Uint8Array(writer && this.limit > 0 ? this.limit + MAX_CHUNK_BYTES : 0);
  }

  get full(): boolean {
    return this.textLength + this.keys * (this.writer ? WRITTEN_KEY_BYTES : KEY_BYTES) >= this.limit;
  }

  add(keys: Keys): void {
    const { text: chunk, count } = keys;
    this.hashes.set(keys.hashes.subarray(0, 2 * count), 2 * this.keys);
    if (this.writer) this.addBounds(keys);
    this.keys += count;
    if (!this.writer) return;
    // The batch has no buffer, so it will be answered at once, while the chunk is still valid.
    if (this.limit === 0) this.text = chunk;
    else this.text.set(chunk, this.textLength);
    this.textLength += chunk.length;
  }

  /** Looks the lines up, writes those that are selected, and empties the batch. */
  async answer(): Promise<void> {
    const { keys, writer, result, text, recordStarts, recordEnds } = this;
    const answers = this.answers.subarray(0, keys);
    for (const steps = this.lookup.answer(this.hashes, answers); !steps.next().done; ) await this.job.advance(0);
    const present = countOnes(answers);
    result.keys += keys;
    result.selected += this.invert ? keys - present : present;
    await writer?.writeSelected({ text, recordStarts, recordEnds, flags: answers }, this.invert ? 0 : 1);
    this.keys = this.textLength = 0;
  }

  private addBounds({ count, recordStarts: starts, recordEnds: ends }: Keys): void {
    const { recordStarts, recordEnds, keys, textLength: offset } = this;
    for (let i = 0; i < count; i++) {
      recordStarts[keys + i] = offset + starts[i];
      recordEnds[keys + i] = offset + ends[i];
    }
  }
}

function countOnes(answers: Uint8Array): number {
  let ones = 0;
  for (let i = 0; i < answers.length; i++) ones += answers[i];
  return ones;
}

function settlesSoon(promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PAUSE_MILLISECONDS, false);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

async function answerAll(chunks: AsyncGenerator<Keys>, batch: LineBatch): Promise<void> {
  try {
    for (;;) {
      const next = chunks.next();
      if (batch.keys > 0 && !(await settlesSoon(next))) await batch.answer();
      const { done, value } = await next;
      if (!done) batch.add(value);
      if (done || batch.full) await batch.answer();
      if (done) return;
    }
  } finally {
    inBackground(chunks.return(undefined));
  }
}

/**
 * Looks up each key of the inputs in a filter file, and writes the records whose keys are present, in order. The
 * default `memory` is half of what the process may use.
 *
 * @throws FormatError at a damaged page.
 * @example
 * const { selected } = await checkLines('blocklist.bloom', 'visited.txt', { output: process.stdout });
 */
export async function checkLines(
  filter: Input,
  inputs: Input | readonly Input[],
  options: CheckOptions = {}
): Promise<CheckResult> {
  const job = new Job(options, ['output', 'invert', 'memory', 'now', ...FILTER_KEY_OPTIONS]);
  const { output, invert = false, memory = halfOfMemory() } = options;
  const rules = filterKeyRules(options);
  const now = checkClock(options.now);
  checkBoolean('invert', invert);
  const working = workingMemory(checkMemory(memory));
  const writer = output === undefined ? undefined : new LineWriter(output, job);
  return inTurn(job, { reads: [filter, inputs].flat() }, async ({ sources: [source, ...sources], release }) => {
    if (sources.length === 0) throw rangeError('the number of inputs', 'at least 1', 0);
    const reader = await openReader(source, job);
    release(filter);
    try {
      const batch = new LineBatch(lookupIn(reader, working, now), invert, writer, job);
      await answerAll(readKeys({ sources, rules, job, ...writer?.reading }, [reader.header.seed, 0]), batch);
      await writer?.flush();
      return batch.result;
    } finally {
      reader.close();
    }
  });
}
