// Moves a filter's pages into Redis and out of it, a string at a time, so that memory stays bounded.
import { BloomFilter } from '../filters/bloom/bloom-filter';
import { FilterBits } from '../filters/filter-bits';
import type { Target } from '../filters/fullness';
import { byteLengthOf, Shape } from '../filters/shape';
import { checkOptions, isBytes, typeError } from '../check';
import type { Hasher } from '../kernel/hashing/hasher';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { FilterReader } from '../node/filter-file/filter-reader';
import { FilterWriter } from '../node/filter-file/filter-writer';
import { Job, ReplaceOptions } from '../node/io/job';
import { availableMemory } from '../node/io/limits';
import { replaceFile, withOutput } from '../node/io/output';
import { inTurn } from '../node/io/queue';
import type { Filler } from './lifecycle';
import { pipeline } from './pipeline';
import { CHUNK_PAGES, CHUNKS_IN_FLIGHT, Pages, StoredFilter } from './stored-filter';

/** Enough to keep several nodes of a cluster busy. */
const STRINGS_ALLOCATED_TOGETHER = 8;

/** A local filter, in memory or in a file. */
export interface Source {
  readonly shape: Shape;
  /** What it was made for, if it records that. */
  readonly target?: Target;
  read(firstPage: number, payload: Uint8Array): void;
  close?(): void;
}

/** Visits the `length` bytes from a page on, in one view for each segment that they touch, with its offset in them. */
function eachView(
  { segments }: FilterBits,
  firstPage: number,
  length: number,
  visit: (view: Uint8Array, at: number) => void
): void {
  for (const segment of segments) {
    const start = (firstPage - segment.firstPage) * PAGE_BYTES;
    const view = segment.bytes.subarray(Math.max(0, start), Math.max(0, start + length));
    if (view.length > 0) visit(view, Math.max(0, -start));
  }
}

function sourceOf({ store }: BloomFilter): Source {
  return {
    shape: store.shape,
    read: (firstPage, payload) => eachView(store, firstPage, payload.length, (view, at) => payload.set(view, at)),
  };
}

/** Call it before any `await`, so that it takes the source as it is at the user's call. */
export async function openSource(source: unknown, hasher: Hasher): Promise<Source> {
  if (typeof source === 'string') {
    return inTurn(new Job({}, []), { reads: source }, async () => FilterReader.open(source, hasher));
  }
  // The caller may clear its filter while the upload is still under way.
  if (source instanceof BloomFilter) return sourceOf(source.clone());
  // A filter from `bitloom/js`, or from another copy of the package, is of another class.
  const bytes = isBytes(source) ? source : (source as Partial<BloomFilter> | undefined)?.toBytes?.();
  if (!bytes) throw typeError('source', 'a BloomFilter, its saved bytes or the path of its file', source);
  return sourceOf(BloomFilter.fromBytes(bytes, { backend: hasher.backend }));
}

function eachChunk(stored: StoredFilter, index: number, task: (pages: Pages) => Promise<unknown>): Promise<void> {
  const { first, end } = stored.pagesOf(index);
  const count = Math.ceil((end - first) / CHUNK_PAGES);
  return pipeline(count, (i) => task(stored.chunkAt(first + i * CHUNK_PAGES)), CHUNKS_IN_FLIGHT);
}

export const fillWithZeros: Filler = async (stored, advance) => {
  for (let first = 0; first < stored.stringCount; first += STRINGS_ALLOCATED_TOGETHER) {
    await pipeline(Math.min(STRINGS_ALLOCATED_TOGETHER, stored.stringCount - first), (i) => stored.allocate(first + i));
    await advance();
  }
};

export function fillFrom(source: Source): Filler {
  return async (stored, advance) => {
    for (let index = 0; index < stored.stringCount; index++) {
      await stored.allocate(index);
      await eachChunk(stored, index, (pages) => {
        const payload = new Uint8Array(stored.byteLengthOf(pages));
        source.read(pages.first, payload);
        return stored.fill(pages, payload);
      });
      await stored.recount(index);
      await advance();
    }
  };
}

async function fetchAll(stored: StoredFilter, visit: (firstPage: number, payload: Uint8Array) => void): Promise<void> {
  for (let index = 0; index < stored.stringCount; index++) {
    await eachChunk(stored, index, async (pages) => visit(pages.first, await stored.read(pages)));
  }
}

export async function downloadFilter(stored: StoredFilter, hasher: Hasher): Promise<BloomFilter> {
  const byteLength = byteLengthOf(stored.shape);
  if (byteLength > availableMemory()) {
    throw new RangeError(`${byteLength} bytes do not fit the memory that this process may use: download to a file`);
  }
  const store = new FilterBits(stored.shape, hasher.scratch);
  await fetchAll(stored, (firstPage, payload) =>
    eachView(store, firstPage, payload.length, (view, at) => view.set(payload.subarray(at, at + view.length)))
  );
  return new BloomFilter(store);
}

export function downloadFile(stored: StoredFilter, path: string, options: ReplaceOptions): Promise<void> {
  const job = new Job(checkOptions(options, ['force']), ['force']);
  return withOutput(job, { writes: path }, (destination) =>
    replaceFile(destination, job, (file) => {
      const writer = new FilterWriter(file, stored.shape);
      return fetchAll(stored, (firstPage, payload) => writer.write(firstPage, payload));
    })
  );
}
