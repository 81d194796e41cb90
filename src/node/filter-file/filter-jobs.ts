// The jobs that pass over whole filter files, a run of pages at a time.
import { tmpdir } from 'os';
import { BloomFilter } from '../../filters/bloom/bloom-filter';
import { FilterBits } from '../../filters/filter-bits';
import { byteLengthOf, describeShape } from '../../filters/shape';
import { RUN_PAGES, runsOf } from '../../format/streams';
import { typeError } from '../../check';
import { BackendOptions, scratchFor } from '../../kernel/backend';
import { OR } from '../../kernel/abi/memory-map';
import { combine } from '../../kernel/memory/words';
import { fileError, writeAt } from '../io/files';
import { FilterInfo, FilterStats, infoOf, statsOf } from './filter-info';
import { FilterReader } from './filter-reader';
import { FilterWriter } from './filter-writer';
import { Input, Source, sourcesOf, storedPieces } from '../io/input';
import { Job, JobOptions } from '../io/job';
import { fileDestination, replaceFile } from '../io/output';
import { PageWindow } from './page-window';
import { Spill } from '../io/spill';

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

async function withReaders<T>(
  inputs: readonly Input[],
  job: Job,
  work: (readers: FilterReader[]) => T | Promise<T>
): Promise<T> {
  const readers: FilterReader[] = [];
  try {
    for (const source of sourcesOf(inputs)) readers.push(await openReader(source, job));
    return await work(readers);
  } finally {
    for (const reader of readers) reader.close();
  }
}

/** Reads the union of filters of one shape, and passes it to the writer if there is one. */
async function scan([first, ...others]: FilterReader[], job: Job, writer?: FilterWriter): Promise<FilterStats> {
  const { shape, pageCount } = first;
  const [union, other] = [0, 1].map(() => new PageWindow(shape, RUN_PAGES, scratchFor()));
  job.begin(writer ? 'merging' : 'verifying', byteLengthOf(shape));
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
  return withReaders([input], new Job({}, []), ([reader]) => infoOf(reader.shape));
}

/** Checks every page of a filter file and counts its bits. Rejects with `FormatError` if one is damaged. */
export async function verifyFilter(input: Input, options: JobOptions = {}): Promise<FilterStats> {
  const job = new Job(options, []);
  return withReaders([input], job, (readers) => scan(readers, job));
}

/** Writes the union of filter files of one shape and seed. The output may be one of them. */
export async function mergeFilters(
  inputs: readonly Input[],
  output: string,
  options: JobOptions = {}
): Promise<FilterStats> {
  const job = new Job(options, []);
  if (!Array.isArray(inputs)) throw typeError('inputs', 'an array of paths or streams', inputs);
  const destination = fileDestination(output);
  return withReaders(inputs, job, (readers) => {
    const [{ shape, name }] = readers;
    const odd = readers.find((reader) => describeShape(reader.shape) !== describeShape(shape));
    if (odd) {
      throw new RangeError(
        `${name} (${describeShape(shape)}) and ${odd.name} (${describeShape(odd.shape)}) differ in shape: ` +
          'build them with the same capacity, error rate and seed'
      );
    }
    return replaceFile(destination, job, (file) => scan(readers, job, new FilterWriter(file, shape)));
  });
}

/**
 * Writes what `toBytes` gives to a file, which appears only when it is complete. A `BloomFilter` may be of
 * any size. Saves to one path are done in the order of the calls.
 */
export async function saveFilter(
  filter: { toBytes(): Uint8Array },
  output: string,
  options: JobOptions = {}
): Promise<void> {
  const job = new Job(options, []);
  if (typeof filter?.toBytes !== 'function') throw typeError('filter', 'a filter or a BitArray', filter);
  await replaceFile(fileDestination(output), job, async (file) => {
    if (!(filter instanceof BloomFilter)) return writeAt(file, filter.toBytes(), 0);
    const writer = new FilterWriter(file, filter.store.shape);
    job.begin('writing', filter.byteLength);
    for (const [page, run] of runsOf(filter.store)) {
      writer.write(page, run);
      await job.advance(run.length);
    }
  });
}

/** Reads a filter file of any size into memory. Rejects with `FormatError` if it is damaged. */
export async function loadFilter(input: Input, options: JobOptions & BackendOptions = {}): Promise<BloomFilter> {
  const job = new Job(options, ['backend']);
  const scratch = scratchFor(options.backend);
  return withReaders([input], job, async ([reader]) => {
    const store = new FilterBits(reader.shape, scratch);
    job.begin('reading', byteLengthOf(reader.shape));
    for (const [page, run] of runsOf(store)) {
      reader.read(page, run);
      await job.advance(run.length);
    }
    return new BloomFilter(store);
  });
}
