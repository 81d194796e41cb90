// `toBytes` and `fromBytes` a piece at a time, for filters that no one array holds. They are not
// methods, so that a bundle that does not use them does not carry them.
import { checkBytes, isBytes, typeError } from '../check';
import { Header, HEADER_BYTES, readHeader, writeHeader } from './header';
import { checkPadding, checkSavedLength, readPages, savedLength, writePages } from './pages';
import { BackendOptions, backendOf } from '../kernel/backend';
import type { Hasher } from '../kernel/hashing/hasher';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { BloomFilter } from '../filters/bloom/bloom-filter';
import { FilterBits } from '../filters/filter-bits';
import { headerFieldsOf, shapeInHeader } from '../filters/shape';

/** How many pages are saved or loaded at a time: enough for a disk, and few enough for the cache. */
export const RUN_PAGES = 256;
export const RUN_BYTES = RUN_PAGES * PAGE_BYTES;

/** A header can claim any size, so nothing is allocated until this share of it has arrived intact. */
const SHARE_BEFORE_ALLOCATING = 1 / 16;

interface WebStream {
  getReader(): { read(): Promise<{ done: boolean; value?: Uint8Array }>; cancel(): Promise<void> };
}

/** Bytes in pieces of any size: a Node stream, a web stream such as `response.body`, or any iterable. */
export type ByteStream = AsyncIterable<Uint8Array> | Iterable<Uint8Array> | WebStream;

/** The bytes of a store in runs, each with the number of its first page. */
export function* runsOf({ segments }: FilterBits): Generator<[number, Uint8Array]> {
  for (const { bytes, firstPage } of segments) {
    for (let at = 0; at < bytes.length; at += RUN_BYTES) {
      yield [firstPage + at / PAGE_BYTES, bytes.subarray(at, at + RUN_BYTES)];
    }
  }
}

function* savedPieces(store: FilterBits): Generator<Uint8Array> {
  const hasher = xxh64Hasher(store.scratch.backend);
  const header = writeHeader(hasher, headerFieldsOf(store.shape));
  yield header.bytes;
  for (const [page, run] of runsOf(store)) {
    const saved = new Uint8Array(savedLength(run.length));
    writePages(hasher, header, page, run, saved);
    yield saved;
  }
}

/** What `filter.toBytes()` would give, in pieces of about 1 MB that are made as they are asked for. */
export function filterToStream(filter: BloomFilter): IterableIterator<Uint8Array> {
  if (!(filter instanceof BloomFilter)) throw typeError('filter', 'a BloomFilter', filter);
  return savedPieces(filter.store);
}

async function* piecesOf(stream: ByteStream): AsyncGenerator<unknown, void, undefined> {
  const object = typeof stream === 'object' && !isBytes(stream) ? Object(stream) : {};
  if (Symbol.asyncIterator in object || Symbol.iterator in object) return yield* stream as AsyncIterable<unknown>;
  if (!object.getReader) throw typeError('stream', 'a stream or an iterable of Uint8Array', stream);
  // Browsers cannot iterate their own streams.
  const reader = (stream as WebStream).getReader();
  try {
    for (let next; !(next = await reader.read()).done; ) yield next.value;
  } finally {
    await reader.cancel();
  }
}

/** Cuts a stream's pieces to the lengths asked for. */
class StreamReader {
  position = 0;
  private rest = new Uint8Array(0);

  constructor(private readonly pieces: AsyncIterator<unknown>) {}

  /** Returns the part of `bytes` that it filled: all of it, unless the stream has ended. */
  async fill(bytes: Uint8Array): Promise<Uint8Array> {
    let filled = 0;
    while (filled < bytes.length) {
      if (this.rest.length === 0) {
        const { done, value } = await this.pieces.next();
        if (done) break;
        this.rest = checkBytes('a piece of the stream', value);
      }
      const taken = this.rest.subarray(0, bytes.length - filled);
      bytes.set(taken, filled);
      filled += taken.length;
      this.rest = this.rest.subarray(taken.length);
    }
    this.position += filled;
    return bytes.subarray(0, filled);
  }
}

async function readStore(reader: StreamReader, hasher: Hasher, header: Header): Promise<FilterBits> {
  const shape = shapeInHeader(header);
  const { payloadBytes } = header;
  const buffer = new Uint8Array(savedLength(Math.min(RUN_BYTES, payloadBytes)));
  const readRun = async (page: number, run: Uint8Array): Promise<Uint8Array> => {
    const length = savedLength(run.length);
    const saved = await reader.fill(buffer.subarray(0, length));
    if (saved.length < length) checkSavedLength(header, reader.position);
    readPages(hasher, header, page, saved, run);
    return run;
  };

  const early: Uint8Array[] = [];
  for (let at = 0; at + RUN_BYTES < payloadBytes * SHARE_BEFORE_ALLOCATING; at += RUN_BYTES) {
    early.push(await readRun(at / PAGE_BYTES, new Uint8Array(RUN_BYTES)));
  }
  const store = new FilterBits(shape, hasher.scratch);
  for (const [page, run] of runsOf(store)) {
    const arrived = early.shift();
    if (arrived) run.set(arrived);
    else await readRun(page, run);
  }
  await reader.fill(buffer);
  checkSavedLength(header, reader.position);
  checkPadding(store.parts[store.parts.length - 1], shape.bits);
  return store;
}

/** Loads what `filterToStream` or `toBytes` saved. Rejects with `FormatError` if it is damaged or cut short. */
export async function filterFromStream(stream: ByteStream, options?: BackendOptions): Promise<BloomFilter> {
  const hasher = xxh64Hasher(backendOf(options));
  const pieces = piecesOf(stream);
  try {
    const reader = new StreamReader(pieces);
    const header = readHeader(hasher, await reader.fill(new Uint8Array(HEADER_BYTES)), 'BloomFilter');
    return new BloomFilter(await readStore(reader, hasher, header));
  } finally {
    await pieces.return(undefined);
  }
}
