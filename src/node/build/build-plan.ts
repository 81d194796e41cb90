// How a build divides its memory, and the filter among its threads.
import { byteLengthOf, pageCountOfShape, Shape } from '../../filters/shape';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { clamp, GIB, KIB, MIB } from '../io/job';
import { countPiles } from '../io/piles';

export const HASH_BYTES = 8;

const MAX_PART_BYTES = GIB;
/**
 * A thread's part of the filter is cut into zones of at most this size, and hashes are added one zone at a time.
 * Probing all over a gigabyte takes nearly twice as long, because the page table misses the cache as well as the bits.
 */
const MAX_ZONE_BYTES = 64 * MIB;
const MIN_ZONE_BUFFER_BYTES = 512;
const MAX_ZONE_BUFFER_BYTES = 512 * KIB;
/**
 * Shares of the working memory: for the filter's bits, and for the zones' buffers. The rest is for text and hashes in
 * flight.
 */
const BITS_SHARE = 13 / 16;
const BLOCKS_SHARE = 2 / 16;

/**
 * The filter, cut into equal parts of whole pages, each cut into equal zones. Part `i` belongs to thread `i % threads`.
 */
export interface Parts {
  readonly shape: Shape;
  readonly count: number;
  readonly pagesEach: number;
  readonly zonesEach: number;
  /** How many parts, from the first, are in memory while the input is read. The hashes of the others wait on disk. */
  readonly resident: number;
  /** Each zone's hashes are gathered in a buffer of this size. */
  readonly blockBytes: number;
}

/** How each thread keeps its hashes while the filter's size is unknown. */
export interface SpoolPlan {
  readonly piles: number;
  /** The size of all the piles' buffers. */
  readonly bufferBytes: number;
  /** The size of the set in which a pile is counted. */
  readonly setBytes: number;
  readonly tempDir: string;
  /** Whether each pile covers one range of a Bloom filter's pages, which stay in the cache while the pile is added. */
  readonly byPage: boolean;
}

export function planSpool(
  memory: number,
  threads: number,
  tempDir: string,
  byPage: boolean,
  inputBytes = Infinity
): SpoolPlan {
  // These buffers are not yet garbage-collected when the filter is built, so they get only a small share.
  const share = memory / threads / 32;
  const bufferBytes = clamp(share, MIB, 16 * MIB) & -HASH_BYTES;
  const setBytes = clamp(share, 16 * KIB, 64 * MIB);
  return { piles: countPiles(inputBytes / 2, bufferBytes), bufferBytes, setBytes, tempDir, byPage };
}

/** How much text a thread is given at a time. */
export function batchBytes(memory: number, threads: number): number {
  return clamp(memory / threads / 256, 64 * KIB, 2 * MIB);
}

export function planParts(shape: Shape, memory: number, threads: number): Parts {
  const pages = pageCountOfShape(shape);
  // Past 2 GiB the buffers are as large as is useful, and the rest can go to the bits.
  const shared = Math.min(memory, 2 * GIB);
  const threadPages = Math.max(1, Math.floor((memory - shared * (1 - BITS_SHARE)) / threads / PAGE_BYTES));
  const partsPerThread = Math.ceil(pages / threads / Math.min(threadPages, MAX_PART_BYTES / PAGE_BYTES));
  const leastPages = Math.ceil(pages / threads / partsPerThread);
  const zonesEach = Math.ceil((leastPages * PAGE_BYTES) / MAX_ZONE_BYTES);
  const pagesEach = Math.ceil(leastPages / zonesEach) * zonesEach;
  const count = Math.ceil(pages / pagesEach);
  const resident = Math.min(count, threads * Math.floor(threadPages / leastPages));
  const zones = count * zonesEach;
  if (zones * MIN_ZONE_BUFFER_BYTES > Math.max(shared * BLOCKS_SHARE, 4 * MIB)) {
    throw new RangeError(`memory is too small for a filter of ${byteLengthOf(shape)} bytes: allow more`);
  }
  const blockBytes = clamp((shared * BLOCKS_SHARE) / zones, MIN_ZONE_BUFFER_BYTES, MAX_ZONE_BUFFER_BYTES) & -HASH_BYTES;
  return { shape, count, pagesEach, zonesEach, resident, blockBytes };
}
