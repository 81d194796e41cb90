// Moves a filter's pages into Redis and out of it, a string at a time, so that memory stays bounded.
import { totalmem } from 'os';
import { BloomFilter } from '../filters/bloom/bloom-filter';
import { FilterBits, PageRange } from '../filters/filter-bits';
import { byteLengthOf, Shape } from '../filters/shape';
import { isBytes, typeError } from '../check';
import type { Hasher } from '../kernel/hashing/hasher';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { FilterReader } from '../node/filter-file/filter-reader';
import { FilterWriter } from '../node/filter-file/filter-writer';
import { Job } from '../node/io/job';
import { replaceFile, withOutput } from '../node/io/output';
import type { Filler } from './lifecycle';
import { pipeline } from './pipeline';
import type { Strings } from './strings';

const PIECE_PAGES = 64;
/** Enough to keep several nodes of a cluster busy. */
const STRINGS_ALLOCATED_TOGETHER = 8;

/** A local filter, in memory or in a file. */
export interface Source {
  readonly shape: Shape;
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

export function openSource(source: unknown, hasher: Hasher): Source {
  if (typeof source === 'string') return FilterReader.open(source, hasher);
  if (source instanceof BloomFilter) {
    const { store } = source;
    return {
      shape: store.shape,
      read: (firstPage, payload) => eachView(store, firstPage, payload.length, (view, at) => payload.set(view, at)),
    };
  }
  // A filter from `bitloom/js`, or from another copy of the package, is of another class.
  const bytes = isBytes(source) ? source : (source as Partial<BloomFilter> | undefined)?.toBytes?.();
  if (!bytes) throw typeError('source', 'a BloomFilter, its saved bytes or the path of its file', source);
  return openSource(BloomFilter.fromBytes(bytes, { backend: hasher.scratch.backend }), hasher);
}

function eachPiece(strings: Strings, index: number, task: (pages: PageRange) => Promise<unknown>): Promise<void> {
  const { first, end } = strings.pagesOf(index);
  return pipeline(Math.ceil((end - first) / PIECE_PAGES), (i) =>
    task({ first: first + i * PIECE_PAGES, end: Math.min(end, first + (i + 1) * PIECE_PAGES) })
  );
}

export const fillWithZeros: Filler = async (strings, advance) => {
  for (let first = 0; first < strings.count; first += STRINGS_ALLOCATED_TOGETHER) {
    await pipeline(Math.min(STRINGS_ALLOCATED_TOGETHER, strings.count - first), (i) => strings.allocate(first + i));
    await advance();
  }
};

export function fillFrom(source: Source): Filler {
  return async (strings, advance) => {
    for (let index = 0; index < strings.count; index++) {
      await strings.allocate(index);
      await eachPiece(strings, index, (pages) => {
        const payload = new Uint8Array(strings.byteLengthOf(pages));
        source.read(pages.first, payload);
        // Nobody else can write yet, so a refusal only means that ioredis sent this piece twice.
        return strings.write(pages, payload, 0);
      });
      await advance();
    }
  };
}

async function fetchAll(strings: Strings, visit: (firstPage: number, payload: Uint8Array) => void): Promise<void> {
  for (let index = 0; index < strings.count; index++) {
    await eachPiece(strings, index, async (pages) => visit(pages.first, await strings.read(pages)));
  }
}

export async function downloadFilter(strings: Strings, hasher: Hasher): Promise<BloomFilter> {
  const byteLength = byteLengthOf(strings.shape);
  if (byteLength > totalmem()) {
    throw new RangeError(`${byteLength} bytes do not fit this machine's memory: download to a file`);
  }
  const store = new FilterBits(strings.shape, hasher.scratch);
  await fetchAll(strings, (firstPage, payload) =>
    eachView(store, firstPage, payload.length, (view, at) => view.set(payload.subarray(at, at + view.length)))
  );
  return new BloomFilter(store);
}

export function downloadFile(strings: Strings, path: string): Promise<void> {
  const job = new Job({}, []);
  return withOutput(job, { writes: path }, (destination) =>
    replaceFile(destination, job, (file) => {
      const writer = new FilterWriter(file, strings.shape);
      return fetchAll(strings, (firstPage, payload) => writer.write(firstPage, payload));
    })
  );
}
