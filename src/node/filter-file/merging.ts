// Merges filter files a piece at a time, so that they may be larger than memory.
import { dirname } from 'path';
import { typeError } from '../../check';
import { roomOf, Target } from '../../filters/fullness';
import type { FilterKind } from '../../filters/kind';
import { headerFieldsOf, shapeInHeader, targetInHeader } from '../../filters/saved-shape';
import { describeShape, Shape } from '../../filters/shape';
import { PIECE_PAGES } from '../../format/pages';
import { OR } from '../../kernel/abi/memory-map';
import { filterKindOf } from '../../kinds/table';
import { OpenFile, statIfAny } from '../io/files';
import type { Input, Source } from '../io/input';
import { Job, JobOptions, ReplaceOptions } from '../io/job';
import { Destination, replaceFile, withOutput } from '../io/output';
import { Spill } from '../io/spill';
import { FilterStats, statsOf } from './filter-info';
import { FilterReader } from './filter-reader';
import { beginFilter, finishFilter, writePages } from './filter-writer';
import { openReader } from './opening';
import { PageWindow } from './page-window';

/** A process may open only so many files, so a merge of more than this goes in rounds. */
const MERGE_ROUND_FILES = 24;

/** The number of keys is an estimate, which may be off by this many times its square root. */
const ESTIMATE_MARGIN = 3;

/** Writes the union of filters of one kind and shape. It has the target of the first that has one. */
async function writeUnion(readers: FilterReader[], file: OpenFile, job: Job): Promise<FilterStats> {
  const [{ header, byteLength, sections }, ...others] = readers;
  const target = readers.map((reader) => targetInHeader(reader.header)).find(Boolean);
  const output = beginFilter(file, headerFieldsOf(header.kind, shapeInHeader(header), target), byteLength);
  const [{ plan }] = (filterKindOf(header) as FilterKind).lookupsOf(header);
  const [union, other] = [0, 1].map(() => new PageWindow(plan, PIECE_PAGES));
  let cellsInUse = 0;
  for (let page = 0; page < sections[0].pageCount; page += PIECE_PAGES) {
    union.moveTo(page);
    other.moveTo(page);
    sections[0].read(page, union.bytes);
    for (const reader of others) {
      reader.sections[0].read(page, other.bytes);
      union.combine(OR, other);
    }
    cellsInUse += union.count();
    writePages(output, page, union.bytes);
    await job.advance(union.bytes.length);
  }
  return statsOf(finishFilter(output), [cellsInUse]);
}

function checkSameShape(first: FilterReader, other: FilterReader): void {
  other.checkKind(first.header.kind);
  const [shape, otherShape] = [first, other].map(({ header }) => describeShape(shapeInHeader(header)));
  if (shape === otherShape) return;
  throw new RangeError(
    `${first.name} (${shape}) and ${other.name} (${otherShape}) differ in shape: ` +
      'build them with the same capacity, error rate and seed'
  );
}

/** Like a build, a merge must keep the error rate that its inputs promise. */
function checkNotOverfilled(shape: Shape, stats: FilterStats): FilterStats {
  const { capacity, errorRate, overfill, estimatedSize, estimatedErrorRate, setBits, bits } = stats;
  if (capacity === undefined || overfill) return stats;
  const room = roomOf(shape, stats as Target);
  if (estimatedSize <= room + ESTIMATE_MARGIN * Math.sqrt(room)) return stats;
  throw new RangeError(
    `the filters have ${setBits < bits ? 'about' : 'over'} ${estimatedSize} keys in all, too many for capacity ` +
      `${capacity}: the error rate would be ${estimatedErrorRate.toPrecision(2)}, not ${errorRate}. ` +
      'Build each of them with the capacity of the whole'
  );
}

/** Every round but the last writes the union so far to a nameless file in `folder`, which the next round reads. */
async function merge(sources: Source[], output: OpenFile, folder: string, job: Job): Promise<FilterStats> {
  const [first, ...others] = sources;
  const readers = [await openReader(first, job)];
  const closeAll = (): void => readers.splice(0).forEach((reader) => reader.close());
  try {
    readers[0].checkKind('filter that can be merged', ['BloomFilter', 'CountingBloomFilter']);
    const shape = shapeInHeader(readers[0].header);
    job.begin('merging', readers[0].byteLength * Math.max(1, Math.ceil(others.length / MERGE_ROUND_FILES)));
    for (;;) {
      for (const source of others.splice(0, MERGE_ROUND_FILES)) {
        readers.push(await openReader(source, job));
        checkSameShape(readers[0], readers[readers.length - 1]);
      }
      if (others.length === 0) return checkNotOverfilled(shape, await writeUnion(readers, output, job));
      const union = new Spill(folder);
      await writeUnion(readers, union.file, job).catch((error) => {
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

/** Another process may add to the output while it is merged into itself. Replacing it would then lose those keys. */
function checkOutputUnchanged({ name, path, stats }: Destination, sources: Source[]): void {
  if (!stats || !sources.some((source) => source.stats?.ino === stats.ino && source.stats.dev === stats.dev)) return;
  const now = statIfAny(path);
  if (now?.ino === stats.ino && now.size === stats.size && now.mtimeNs === stats.mtimeNs) return;
  throw new Error(`${name}: not replaced, as it changed during the merge; merge again`);
}

/**
 * Writes the union of plain or counting filter files of one shape and seed. The output may be one of them.
 * @throws RangeError if the shapes differ, or if the union has too many keys for the filters' error rate.
 * @example await mergeFilters(['monday.bloom', 'tuesday.bloom'], 'week.bloom');
 */
export async function mergeFilters(
  inputs: readonly Input[],
  output: string,
  options: JobOptions & ReplaceOptions = {}
): Promise<FilterStats> {
  const job = new Job(options, ['force']);
  if (!Array.isArray(inputs)) throw typeError('inputs', 'an array of paths or streams', inputs);
  return withOutput(job, { reads: inputs, writes: output, mayReplaceInput: true }, (destination, sources) =>
    replaceFile(
      destination,
      job,
      (file) => merge(sources, file, dirname(destination.path), job),
      () => checkOutputUnchanged(destination, sources)
    )
  );
}
