import { RUN } from '../../kernel/abi/memory-map';
import { DiskSteps, DiskTask } from '../io/disk-task';
import { checkPath, statIfAny } from '../io/files';
import { checkNotInput, Input } from '../io/input';
import { checkMemory, halfOfMemory, Job, JobOptions, MemoryOptions, MIB, workingMemory } from '../io/job';
import { inTurn } from '../io/queue';
import type { LineOptions } from '../../kernel/keys/lines';
import { FILTER_KEY_OPTIONS, filterKeyRules, KeyOptions } from '../text/key-options';
import type { Keys } from '../text/key-scanner';
import { readKeys } from '../text/records';
import { FilterAdder, openAdder } from './filter-adder';

/** A filter up to this size is always rewritten with its additions folded in, since that takes only milliseconds. */
const SMALL_FILTER_BYTES = 4 * MIB;
/** A filter that is kept in memory is given enough keys at a time to make each call worth its cost. */
const MIN_BATCH_KEYS = 128 * RUN;

/** The options of `addToFilter`. */
export interface AddOptions extends JobOptions, MemoryOptions, KeyOptions, LineOptions {}

/** What `addToFilter` counted. */
export interface AddResult {
  /** How many keys were read, repeats included. */
  keys: number;
  /** How many of them were new. */
  added: number;
}

/** Returns how many keys there were. */
async function addChunks(chunks: AsyncIterable<Keys>, adder: FilterAdder, job: Job): Promise<number> {
  const present = new Uint8Array(Math.max(adder.batchKeys, MIN_BATCH_KEYS));
  const batch = new Int32Array(2 * present.length);
  let keys = 0;
  const addBatch = (count: number): Promise<void> =>
    new DiskTask(adder.addAll(batch, present.subarray(0, count))).finish(() => job.advance(0));
  for await (const { hashes, count } of chunks) {
    for (let done = 0, taken; done < count; done += taken) {
      const filled = keys % present.length;
      taken = Math.min(count - done, present.length - filled);
      batch.set(hashes.subarray(2 * done, 2 * (done + taken)), 2 * filled);
      keys += taken;
      if (filled + taken === present.length) await addBatch(present.length);
    }
  }
  await addBatch(keys % present.length);
  return keys;
}

function finishing(adder: FilterAdder): DiskSteps {
  const { file, added } = adder;
  const hasAdditions = added > 0 || Boolean(file.reader.logEnd?.keys);
  return adder.finish(hasAdditions && file.reader.byteLength <= SMALL_FILTER_BYTES);
}

/**
 * Adds the inputs' keys to the file of a `BloomFilter`, in place. If it fails, the file still has all its earlier keys.
 * It then has none of the new ones, unless the filter is larger than `memory`. The default `memory` is half of what the
 * process may use.
 *
 * @throws RangeError if the filter fills up. An error with the code `EBUSY` if another writer has the file open.
 * @example
 * const { added } = await addToFilter('blocklist.bloom', 'today.txt');
 */
export async function addToFilter(
  filter: string,
  inputs: Input | readonly Input[],
  options: AddOptions = {}
): Promise<AddResult> {
  const job = new Job(options, ['memory', ...FILTER_KEY_OPTIONS]);
  const { memory = halfOfMemory() } = options;
  const rules = filterKeyRules(options);
  const working = workingMemory(checkMemory(memory));
  return inTurn(job, { reads: inputs, writes: checkPath('filter', filter) }, async ({ sources }) => {
    const adder = await openAdder(filter, working);
    try {
      checkNotInput(filter, statIfAny(filter), sources);
      const { header, byteLength } = adder.file.reader;
      const keys = await addChunks(readKeys({ sources, rules, job }, [header.seed, 0]), adder, job);
      job.begin('writing', byteLength);
      await new DiskTask(finishing(adder)).finish((bytes) => job.advance(bytes));
      return { keys, added: adder.added };
    } finally {
      adder.file.release();
    }
  });
}
