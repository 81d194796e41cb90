// Implements ProbeKernel (src/kernel/interfaces.ts) for the paged layout.
import { ANSWERS, DATA, HASHES, LINE_BYTES, PAGE_BYTES, STATE, TEXT } from '../../src/kernel/abi/memory-map';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from '../layout';

/** A queued visit to one line is at TEXT: the line's address, its state, and its key's index. */
const VISIT_BYTES = 12;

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

/** Tests, and with `write` sets, the bit of one probe. The answer is the lowest bit of the result. */
@inline
function visitBit(line: usize, probe: u32, write: bool): u32 {
  const at = line + ((probe >> 28) << 2);
  const word = load<u32>(at, DATA);
  if (write) store<u32>(at, word | (1 << (probe >> 23)), DATA);
  return word >> (probe >> 23);
}

/** Unrolled, as V8 checks the stack in every turn of a loop. Stopping at a clear bit would mispredict. */
@inline
function visitLine(line: usize, probe: u32, probes: u32, write: bool): u32 {
  let present: u32 = 1;
  if (probes & 4) {
    present &= visitBit(line, (probe = nextProbe(probe)), write);
    present &= visitBit(line, (probe = nextProbe(probe)), write);
    present &= visitBit(line, (probe = nextProbe(probe)), write);
    present &= visitBit(line, (probe = nextProbe(probe)), write);
  }
  if (probes & 2) {
    present &= visitBit(line, (probe = nextProbe(probe)), write);
    present &= visitBit(line, (probe = nextProbe(probe)), write);
  }
  if (probes & 1) present &= visitBit(line, nextProbe(probe), write);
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
    if (--left == 0) break;
  }
  return present;
}

export function testKey(low: u32, high: u32): u32 {
  return visitKey(low, high, false);
}

export function setKey(low: u32, high: u32): u32 {
  return visitKey(low, high, true);
}

@inline
function queueVisit(at: usize, line: usize, state: u32, key: u32): usize {
  store<u32>(at, key, TEXT + 8);
  store<u64>(at, ((<u64>state) << 32) | line, TEXT);
  return at + VISIT_BYTES;
}

/** Queues the lines that the run will visit, and returns the length of the queue in bytes. */
function queueVisits(count: u32): usize {
  const lines = filterLines;
  const perKey = linesPerKey;
  const first = firstPage;
  const pages = pageCount;
  let end: usize = 0;
  for (let key: u32 = 0; key < count; key++) {
    const hash = load<u64>(key << 3, HASHES);
    const high = <u32>(hash >> 32);
    const page = pageOf(high, lines);
    if (page - first >= pages) continue;
    const pageStart = (page - first) * PAGE_BYTES;
    const pageLines = linesInPage(page, lines);
    let state = <u32>hash;
    end = queueVisit(end, pageStart + lineOf(state, pageLines) * LINE_BYTES, state, key);
    if (perKey == 1) continue;
    for (let left = perKey; --left; ) {
      state = nextLineState(state, high);
      end = queueVisit(end, pageStart + lineOf(state, pageLines) * LINE_BYTES, state, key);
    }
  }
  return end;
}

/** WASM has no prefetch, but the loads of a loop this tight all wait for memory at the same time. */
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
    const visit = load<u64>(at, TEXT);
    const present = visitLine(<usize>visit, <u32>(visit >> 32), probes, write);
    store<u8>(key, load<u8>(key, ANSWERS) & present, ANSWERS);
  }
}

export function probeRun(count: u32, write: bool): void {
  const end = queueVisits(count);
  fetchLines(end);
  if (write) visitQueue(end, true);
  else visitQueue(end, false);
}
