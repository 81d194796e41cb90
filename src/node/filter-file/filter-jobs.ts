// The jobs that pass over whole filter files, a run of pages at a time.
import { tmpdir } from 'os';
import { dirname } from 'path';
import { BloomFilter } from '../../filters/bloom/bloom-filter';
import { FilterBits } from '../../filters/filter-bits';
import { byteLengthOf, describeShape } from '../../filters/shape';
import { RUN_PAGES, runsOf } from '../../format/streams';
import { typeError } from '../../check';
import { BackendOptions, scratchFor } from '../../kernel/backend';
import { OR } from '../../kernel/abi/memory-map';
import { combine } from '../../kernel/memory/words';
import { fileError, OpenFile, orUndefined, writeAt } from '../io/files';
import { FilterInfo, FilterStats, infoOf, statsOf } from './filter-info';
import { FilterReader } from './filter-reader';
import { FilterWriter } from './filter-writer';
import { Input, Source, storedPieces } from '../io/input';
import { Job, JobOptions, ReplaceOptions } from '../io/job';
import { availableMemory } from '../io/limits';
import { replaceFile, withOutput } from '../io/output';
import { inTurn } from '../io/queue';
import { PageWindow } from './page-window';
import { Spill } from '../io/spill';

/** A process may open only so many files, so a merge of more than this goes in rounds. */
const MERGE_ROUND_FILES = 24;

/** Pages are read by their position, which a pipe does not allow, so one is first copied to a temporary file. */
export async function openReader(source: Source, job: Job): Promise<FilterReader> {
  if (typeof source.input === 'string' && source.stats?.isFile()) return FilterReader.open(source.input);
  const copy = new Spill(tmpdir());
  try {
    for await (const piece of storedPieces(source, job)) copy.append(0, piece);
  } catch (error) {
    copy.close();
    throw fileError(source.name, error);
  }
  return new FilterReader({ fd: copy.file.fd, name: source.name });
}

/** Lends `work` a reader of the input, after the jobs that were asked to write it earlier. */
function withReader<T>(input: Input, job: Job, work: (reader: FilterReader) => T | Promise<T>): Promise<T> {
  return inTurn(job, { reads: [input] }, async ({ sources }) => {
    const reader = await openReader(sources[0], job);
    try {
      return await work(reader);
    } finally {
      reader.close();
    }
  });
}

/** Whether the file is an intact Bloom filter that has no keys. */
export function isEmptyFilter(path: string): boolean {
  const reader = orUndefined(() => FilterReader.open(path));
  if (!reader) return false;
  try {
    const window = new PageWindow(reader.shape, RUN_PAGES, scratchFor());
    for (let page = 0; page < reader.pageCount; page += RUN_PAGES) {
      window.moveTo(page);
      reader.read(page, window.bytes);
      if (window.popcount() > 0) return false;
    }
    return true;
  } catch {
    return false;
  } finally {
    reader.close();
  }
}

/** Reads the union of filters of one shape, and passes it to the writer if there is one. */
async function scan([first, ...others]: FilterReader[], job: Job, writer?: FilterWriter): Promise<FilterStats> {
  const { shape, pageCount } = first;
  const [union, other] = [0, 1].map(() => new PageWindow(shape, RUN_PAGES, scratchFor()));
  let setBits = 0;
  for (let page = 0; page < pageCount; page += RUN_PAGES) {
    union.moveTo(page);
    other.moveTo(page);
    first.read(page, union.bytes);
    for (const reader of others) {
      reader.read(page, other.bytes);
      combine(OR, union.segment.block, other.segment.block);
    }
    setBits += union.popcount();
    writer?.write(page, union.bytes);
    await job.advance(union.bytes.length);
  }
  return statsOf(shape, setBits);
}

/** Describes a filter file from its header, and checks its length. No page is read. */
export async function filterInfo(input: Input): Promise<FilterInfo> {
  return withReader(input, new Job({}, []), (reader) => infoOf(reader.shape));
}

/** Checks every page of a filter file and counts its bits. Rejects with `FormatError` if one is damaged. */
export async function verifyFilter(input: Input, options: JobOptions = {}): Promise<FilterStats> {
  const job = new Job(options, []);
  return withReader(input, job, (reader) => {
    job.begin('verifying', byteLengthOf(reader.shape));
    return scan([reader], job);
  });
}

function checkSameShape(first: FilterReader, other: FilterReader): void {
  const [shape, otherShape] = [describeShape(first.shape), describeShape(other.shape)];
  if (shape === otherShape) return;
  throw new RangeError(
    `${first.name} (${shape}) and ${other.name} (${otherShape}) differ in shape: ` +
      'build them with the same capacity, error rate and seed'
  );
}

/** Every round but the last writes the union so far to a nameless file in `folder`, which the next round reads. */
async function merge(sources: Source[], output: OpenFile, folder: string, job: Job): Promise<FilterStats> {
  const [first, ...others] = sources;
  const readers = [await openReader(first, job)];
  const { shape } = readers[0];
  const closeAll = (): void => readers.splice(0).forEach((reader) => reader.close());
  try {
    job.begin('merging', byteLengthOf(shape) * Math.max(1, Math.ceil(others.length / MERGE_ROUND_FILES)));
    for (;;) {
      for (const source of others.splice(0, MERGE_ROUND_FILES)) {
        readers.push(await openReader(source, job));
        checkSameShape(readers[0], readers[readers.length - 1]);
      }
      if (others.length === 0) return await scan(readers, job, new FilterWriter(output, shape));
      const union = new Spill(folder);
      await scan(readers, job, new FilterWriter(union.file, shape)).catch((error) => {
        union.close();
        throw error;
      });
      closeAll();
      readers.push(new FilterReader({ fd: union.file.fd, name: first.name }));
    }
  } finally {
    closeAll();
  }
}

/** Writes the union of filter files of one shape and seed. The output may be one of them. */
export async function mergeFilters(
  inputs: readonly Input[],
  output: string,
  options: JobOptions & ReplaceOptions = {}
): Promise<FilterStats> {
  const job = new Job(options, ['force']);
  if (!Array.isArray(inputs)) throw typeError('inputs', 'an array of paths or streams', inputs);
  return withOutput(job, { reads: inputs, writes: output, mayReplaceInput: true }, (destination, sources) =>
    replaceFile(destination, job, (file) => merge(sources, file, dirname(destination.path), job))
  );
}

/**
 * Writes what `toBytes` gives to a file, which appears only when it is complete. A `BloomFilter` may be of
 * any size. Jobs on one path are done in the order of the calls.
 */
export async function saveFilter(
  filter: { toBytes(): Uint8Array },
  output: string,
  options: JobOptions & ReplaceOptions = {}
): Promise<void> {
  const job = new Job(options, ['force']);
  if (typeof filter?.toBytes !== 'function') throw typeError('filter', 'a filter or a BitArray', filter);
  const write = async (file: OpenFile): Promise<void> => {
    if (!(filter instanceof BloomFilter)) return writeAt(file, filter.toBytes(), 0);
    const writer = new FilterWriter(file, filter.store.shape);
    job.begin('writing', filter.byteLength);
    for (const [page, run] of runsOf(filter.store)) {
      writer.write(page, run);
      await job.advance(run.length);
    }
  };
  await withOutput(job, { writes: output }, (destination) => replaceFile(destination, job, write));
}

/** Reads a filter file of any size into memory. Rejects with `FormatError` if it is damaged. */
export async function loadFilter(input: Input, options: JobOptions & BackendOptions = {}): Promise<BloomFilter> {
  const job = new Job(options, ['backend']);
  const scratch = scratchFor(options.backend);
  return withReader(input, job, async (reader) => {
    if (byteLengthOf(reader.shape) > availableMemory()) {
      throw new RangeError(`${reader.name}: too large for the memory that this process may use; use openFilter`);
    }
    const store = new FilterBits(reader.shape, scratch);
    job.begin('reading', byteLengthOf(reader.shape));
    for (const [page, run] of runsOf(store)) {
      reader.read(page, run);
      await job.advance(run.length);
    }
    return new BloomFilter(store);
  });
}
