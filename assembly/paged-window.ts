// The window of a paged filter that a module works on. The modules for bits and for counters both use this file, with
// different cell sizes.
import { DATA, CACHE_LINE_BYTES, PAGE_BYTES } from '../src/kernel/abi/memory-map';
import { CACHED_BYTES } from '../src/kernel/abi/probing';
import { lineOf, linesInPage, nextLineState, pageOf } from './layout';
import { ADDRESSES, fetchAhead } from './probing';

/** What `lineAddress` gives for a key whose page is not in the window. */
export const OUTSIDE: usize = 0;
/** The cache lines of this many keys fit in ADDRESSES, and stay in the first-level cache until they are visited. */
export const FETCH_KEYS: u32 = 64;

export let seed: u32 = 0;
export let visitsPerKey: u32 = 0;
export let probesPerVisit: u32 = 0;
export let fetching = false;
export let filterLines: u64 = 0;
export let firstPage: u32 = 0;
export let pageCount: u32 = 0;

@inline
export function setWindow(
  cellBits: u32,
  firstByte: f64,
  byteLength: f64,
  hashSeed: u32,
  cells: f64,
  lines: u32,
  probes: u32
): void {
  seed = hashSeed;
  visitsPerKey = lines;
  probesPerVisit = probes;
  fetching = byteLength > CACHED_BYTES;
  filterLines = <u64>cells >> 9;
  firstPage = <u32>(firstByte / (PAGE_BYTES * cellBits));
  pageCount = <u32>ceil(byteLength / (PAGE_BYTES * cellBits));
}

/**
 * The address of the 512 cells of one visit. For `lines`, `first` and `pages`, pass `filterLines`, `firstPage` and
 * `pageCount`, or local copies of them.
 */
@inline
export function lineAddress(cellBits: u32, state: u32, high: u32, lines: u64, first: u32, pages: u32): usize {
  const page = pageOf(high, lines);
  if (page - first >= pages) return OUTSIDE;
  return DATA + ((page - first) * PAGE_BYTES + lineOf(state, linesInPage(page, lines)) * CACHE_LINE_BYTES) * cellBits;
}

/**
 * Writes to ADDRESSES the address of each of the first `visits` visits of `count` hashes. In a large window it also
 * prefetches those cells.
 */
@inline
export function locateVisits(cellBits: u32, hashes: usize, count: u32, visits: u32): void {
  const lines = filterLines;
  const first = firstPage;
  const pages = pageCount;
  let at: usize = ADDRESSES;
  for (const end = hashes + (count << 3); hashes < end; hashes += 8) {
    const hash = load<u64>(hashes);
    const high = <u32>(hash >> 32);
    for (let state = <u32>hash, left = visits; ; state = nextLineState(state, high)) {
      store<u32>(at, lineAddress(cellBits, state, high, lines, first, pages));
      at += 4;
      if (--left == 0) break;
    }
  }
  if (fetching) fetchAhead(count * visits, CACHE_LINE_BYTES * cellBits);
}
