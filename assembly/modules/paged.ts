// Implements ProbeKernel (src/kernel/interfaces.ts) for the paged layout.
import { ANSWERS, DATA, HASHES, LINE_BYTES, PAGE_BYTES, STATE, TEXT } from '../../src/kernel/memory-map';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from '../layout';

/** A queued visit to one line: its address, its state and its key's index, in 16 bytes at TEXT. */
const VISIT_BYTES = 16;
/** Above this many pages a filter has outgrown the near caches. */
const CACHED_PAGES: u32 = 1024;

let filterLines: u64 = 0;
let linesPerKey: u32 = 0;
let probesPerLine: u32 = 0;
let firstPage: u32 = 0;
let pageCount: u32 = 0;

export function configure(bits: f64, lines: u32, probes: u32, first: u32, pages: u32): void {
  filterLines = <u64>bits >> 9;
  linesPerKey = lines;
  probesPerLine = probes;
  firstPage = first;
  pageCount = pages;
}

@inline
function testBit(line: usize, state: u32): u32 {
  return load<u32>(line + ((state >> 28) << 2), DATA) >> (state >> 23);
}

@inline
function setBit(line: usize, state: u32): u32 {
  const at = line + ((state >> 28) << 2);
  const word = load<u32>(at, DATA);
  store<u32>(at, word | (1 << (state >> 23)), DATA);
  return word >> (state >> 23);
}

/** No early exit: a mispredicted branch costs more than the probes that it would save. */
@inline
function visitLine(line: usize, state: u32, probes: u32, write: bool): u32 {
  let present: u32 = 1;
  do {
    state = nextProbe(state);
    present &= write ? setBit(line, state) : testBit(line, state);
  } while (--probes);
  return present;
}

@inline
function visitKey(state: u32, high: u32, write: bool): u32 {
  const page = pageOf(high, filterLines);
  if (page - firstPage >= pageCount) return 1;
  const pageStart = (page - firstPage) * PAGE_BYTES;
  const pageLines = linesInPage(page, filterLines);
  let present: u32 = 1;
  for (let left = linesPerKey; ; state = nextLineState(state, high)) {
    present &= visitLine(pageStart + lineOf(state, pageLines) * LINE_BYTES, state, probesPerLine, write);
    if (--left == 0 || !(write || present != 0)) break;
  }
  return present;
}

export function testKey(low: u32, high: u32): u32 {
  return visitKey(low, high, false);
}

export function setKey(low: u32, high: u32): u32 {
  return visitKey(low, high, true);
}

/** Lists the lines that the run will visit and returns the length of the list in bytes. */
function queueVisits(count: u32): usize {
  const lines = filterLines;
  const perKey = linesPerKey;
  const first = firstPage;
  const pages = pageCount;
  let at: usize = 0;
  for (let key: u32 = 0; key < count; key++) {
    const hash = load<u64>(key << 3, HASHES);
    const high = <u32>(hash >> 32);
    const page = pageOf(high, lines);
    if (page - first >= pages) continue;
    const pageStart = (page - first) * PAGE_BYTES;
    const pageLines = linesInPage(page, lines);
    for (let state = <u32>hash, left = perKey; ; state = nextLineState(state, high)) {
      store<u32>(at, key, TEXT + 8);
      store<u32>(at, state, TEXT + 4);
      store<u32>(at, pageStart + lineOf(state, pageLines) * LINE_BYTES, TEXT);
      at += VISIT_BYTES;
      if (--left == 0) break;
    }
  }
  return at;
}

/** WASM has no prefetch, but loads in a loop this tight all wait for memory at the same time. */
function fetchLines(end: usize): void {
  let sink: u32 = 0;
  for (let at: usize = 0; at < end; at += VISIT_BYTES) sink ^= load<u32>(load<u32>(at, TEXT), DATA);
  store<u32>(STATE, sink);
}

@inline
function visitQueue(end: usize, write: bool): void {
  const probes = probesPerLine;
  for (let at: usize = 0; at < end; at += VISIT_BYTES) {
    const key = load<u32>(at, TEXT + 8);
    const present = visitLine(load<u32>(at, TEXT), load<u32>(at, TEXT + 4), probes, write);
    store<u8>(key, load<u8>(key, ANSWERS) & present, ANSWERS);
  }
}

export function probeRun(count: u32, write: bool): void {
  const end = queueVisits(count);
  if (pageCount > CACHED_PAGES) fetchLines(end);
  if (write) visitQueue(end, true);
  else visitQueue(end, false);
}
