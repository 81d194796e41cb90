// Moves a filter's pages into Redis and out of it, a string at a time, so that memory stays bounded.
import { BloomFilter } from '../filters/bloom/bloom-filter';
import { FilterStore } from '../filters/filter-store';
import type { Target } from '../filters/fullness';
import { ENGINE } from '../filters/readable-filter';
import { headerFieldsOf, shapeInHeader, targetInHeader } from '../filters/saved-shape';
import { byteLengthOf, Shape } from '../filters/shape';
import { checkOptions, isBytes, typeError } from '../check';
import type { Hasher } from '../kernel/hashing/hasher';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { MAX_BLOCK_BYTES } from '../kernel/memory/block';
import { PAGED } from '../kernel/probing/layouts';
import { FilterReader } from '../node/filter-file/filter-reader';
import { beginFilter, finishFilter, writePages } from '../node/filter-file/filter-writer';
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
  close(): void;
}

/**
 * Visits `length` bytes from `firstPage` on. `visit` gets a view of each part that they touch, and the view's offset
 * within those bytes.
 */
function eachView(
  parts: readonly Uint8Array[],
  firstPage: number,
  length: number,
  visit: (view: Uint8Array, at: number) => void
): void {
  parts.forEach((part, i) => {
    const start = firstPage * PAGE_BYTES - i * MAX_BLOCK_BYTES;
    const view = part.subarray(Math.max(0, start), Math.max(0, start + length));
    if (view.length > 0) visit(view, Math.max(0, -start));
  });
}

/** It reads from a snapshot, since the caller may clear its filter while the upload is still under way. */
function filterSource(filter: BloomFilter): Source {
  const store = filter[ENGINE];
  const snapshot = store.snapshot();
  return {
    shape: store.shape,
    target: store.target,
    read: (page, payload) => eachView(snapshot.parts, page, payload.length, (view, at) => payload.set(view, at)),
    close: snapshot.release,
  };
}

function fileSource(path: string, hasher: Hasher): Source {
  const reader = FilterReader.open(path, hasher);
  try {
    reader.checkKind('BloomFilter');
  } catch (error) {
    reader.close();
    throw error;
  }
  const { header, sections } = reader;
  return {
    shape: shapeInHeader(header),
    target: targetInHeader(header),
    read: sections[0].read,
    close: () => reader.close(),
  };
}

/** Call this before any `await`, so that it captures the source as it was when the user called. */
export async function openSource(source: unknown, hasher: Hasher): Promise<Source> {
  if (typeof source === 'string') {
    return inTurn(new Job({}, []), { reads: source }, async () => fileSource(source, hasher));
  }
  if (source instanceof BloomFilter) return filterSource(source);
  // A filter from `bitloom/js`, or from another copy of the package, is of another class.
  const bytes = isBytes(source) ? source : (source as Partial<BloomFilter> | undefined)?.toBytes?.();
  if (!bytes) throw typeError('source', 'a BloomFilter, its saved bytes or the path of its file', source);
  return filterSource(BloomFilter.fromBytes(bytes, { backend: hasher.backend }));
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
  const store = new FilterStore(PAGED, stored.shape, hasher.backend).setTarget(stored.descriptor.target);
  await fetchAll(stored, (firstPage, payload) =>
    eachView(store.parts, firstPage, payload.length, (view, at) => view.set(payload.subarray(at, at + view.length)))
  );
  return new BloomFilter(store);
}

export function downloadFile(stored: StoredFilter, path: string, options: ReplaceOptions): Promise<void> {
  const job = new Job(checkOptions(options, ['force']), ['force']);
  return withOutput(job, { writes: path }, (destination) =>
    replaceFile(destination, job, async (file) => {
      const { shape, target } = stored.descriptor;
      const output = beginFilter(file, headerFieldsOf('BloomFilter', shape, target), byteLengthOf(shape));
      await fetchAll(stored, (firstPage, payload) => writePages(output, firstPage, payload));
      finishFilter(output);
    })
  );
}
