import { checkBoolean, checkOptions } from '../../check';
import { checkClock, ClockOptions } from '../../filters/rolling/clock';
import { checkPath } from '../io/files';
import type { Input } from '../io/input';
import { checkMemory, halfOfMemory, Job, MemoryOptions, workingMemory } from '../io/job';
import { inTurn } from '../io/queue';
import { openAdder } from './filter-adder';
import { FilterFile } from './filter-file';
import { infoOf } from './filter-info';
import { lookupIn } from './lookup';
import { openReader } from './opening';
import { WritableFilterFile } from './writable-file';

/** The options of `openFilter`. */
export interface OpenOptions extends MemoryOptions, ClockOptions {
  /** Opens the file of a `BloomFilter` for adding as well. A file has one writer at a time. */
  writable?: boolean;
}

/**
 * Opens the file of a `BloomFilter` of any size, for adding keys in place as well as for lookups.
 * @throws With the code `EBUSY` if another writer has the file open.
 * @example
 * const seen = await openFilter('seen.bloom', { writable: true });
 * seen.add(url);
 * await seen.flush();
 * seen.close();
 */
export function openFilter(path: string, options: OpenOptions & { writable: true }): Promise<WritableFilterFile>;
/**
 * Opens a filter file of any kind and size, without loading it. If the filter fits in `memory`, pages are kept once
 * read. The default `memory` is half of what the process may use.
 *
 * @throws FormatError if the file is cut short or is not a filter.
 * @example
 * const blocklist = await openFilter('blocklist.bloom');
 * blocklist.has(url);
 * blocklist.close();
 */
export function openFilter(input: Input, options?: OpenOptions): Promise<FilterFile>;
export async function openFilter(input: Input, options: OpenOptions = {}): Promise<FilterFile> {
  const { memory = halfOfMemory(), writable = false } = checkOptions(options, ['memory', 'writable', 'now']);
  const now = checkClock(options.now);
  const working = workingMemory(checkMemory(memory));
  const job = new Job({}, []);
  if (checkBoolean('writable', writable)) {
    const path = checkPath('a writable filter', input);
    return inTurn(job, { writes: path }, async () => new WritableFilterFile(await openAdder(path, working)));
  }
  return inTurn(job, { reads: [input] }, async ({ sources }) => {
    const reader = await openReader(sources[0], job);
    try {
      return new FilterFile(reader.name, infoOf(reader), lookupIn(reader, working, now), () => reader.close());
    } catch (error) {
      reader.close();
      throw error;
    }
  });
}
