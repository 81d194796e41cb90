// Implements CellKernel (src/kernel/cells.ts) for the paged layout with a 4-bit counter in place of each bit.
import { ADD, DELETE, TEST } from '../../src/kernel/abi/actions';
import { ANSWERS, DATA, HASHES, LINE_BYTES, PAGE_BYTES, STATE, TEXT } from '../../src/kernel/abi/memory-map';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from '../layout';

const COUNTER_BITS = 4;
const STUCK: u32 = 15;

let filterLines: u64 = 0;
let linesPerKey: u32 = 0;
let probesPerLine: u32 = 0;
let firstPage: u32 = 0;
let pageCount: u32 = 0;

export function configure(cells: f64, lines: u32, probes: u32, firstByte: f64, byteLength: f64): void {
  filterLines = <u64>cells >> 9;
  linesPerKey = lines;
  probesPerLine = probes;
  firstPage = <u32>(firstByte / (PAGE_BYTES * COUNTER_BITS));
  pageCount = <u32>ceil(byteLength / (PAGE_BYTES * COUNTER_BITS));
}

/** The lowest bit of the result says whether the counter was above zero. */
@inline
function visitCounter(line: usize, probe: u32, action: u32): u32 {
  const at = line + (probe >> 24);
  const shift = (probe >> 21) & 4;
  const pair = <u32>load<u8>(at, DATA);
  const counter = (pair >> shift) & STUCK;
  if (action == ADD) store<u8>(at, pair + (u32(counter != STUCK) << shift), DATA);
  if (action == DELETE) store<u8>(at, pair - (u32(counter - 1 < STUCK - 1) << shift), DATA);
  return u32(counter != 0);
}

/** Unrolled, as V8 checks the stack in every turn of a loop. */
@inline
function visitCounters(line: usize, probe: u32, probes: u32, action: u32): u32 {
  let present: u32 = 1;
  if (probes & 1) present &= visitCounter(line, (probe = nextProbe(probe)), action);
  if (probes & 2) {
    present &= visitCounter(line, (probe = nextProbe(probe)), action);
    present &= visitCounter(line, (probe = nextProbe(probe)), action);
  }
  if (probes & 4) {
    present &= visitCounter(line, (probe = nextProbe(probe)), action);
    present &= visitCounter(line, (probe = nextProbe(probe)), action);
    present &= visitCounter(line, (probe = nextProbe(probe)), action);
    present &= visitCounter(line, nextProbe(probe), action);
  }
  return present;
}

/** Not an action of the interface: notes the key's lines at TEXT, for `fetchLines`. */
const NOTE = 3;
/** So many keys' counters stay in the first-level cache from fetching to visiting. */
const FETCH_KEYS: u32 = 64;

let notedBytes: usize = 0;

@inline
function noteLine(line: usize): u32 {
  store<u32>(notedBytes, line, TEXT);
  notedBytes += 4;
  return 1;
}

@inline
function visitKey(state: u32, high: u32, action: u32): u32 {
  const page = pageOf(high, filterLines);
  if (page - firstPage >= pageCount) return 1;
  const pageStart = (page - firstPage) * PAGE_BYTES * COUNTER_BITS;
  const pageLines = linesInPage(page, filterLines);
  let present: u32 = 1;
  for (let left = linesPerKey; ; state = nextLineState(state, high)) {
    const line = pageStart + lineOf(state, pageLines) * LINE_BYTES * COUNTER_BITS;
    present &= action == NOTE ? noteLine(line) : visitCounters(line, state, probesPerLine, action);
    if (--left == 0) break;
  }
  return present;
}

export function probeKey(action: u32, low: u32, high: u32): u32 {
  if (action == ADD) return visitKey(low, high, ADD);
  const present = visitKey(low, high, TEST);
  if (action == DELETE && present) visitKey(low, high, DELETE);
  return present;
}

/** WASM has no prefetch, but the loads of a loop this tight all wait for memory at the same time. */
function fetchLines(from: u32, to: u32): void {
  notedBytes = 0;
  for (let key = from; key < to; key++) visitKey(load<u32>(key << 3, HASHES), load<u32>(key << 3, HASHES + 4), NOTE);
  let sink: u32 = 0;
  for (let at: usize = 0, end = notedBytes; at < end; at += 4) {
    const line = load<u32>(at, TEXT);
    sink ^= load<u32>(line, DATA + 3 * LINE_BYTES) ^ load<u32>(line, DATA + 2 * LINE_BYTES);
    sink ^= load<u32>(line, DATA + LINE_BYTES) ^ load<u32>(line, DATA);
  }
  store<u32>(STATE, sink);
}

export function probeRun(action: u32, count: u32): void {
  for (let key: u32 = 0; key < count; key++) {
    if (key % FETCH_KEYS == 0) fetchLines(key, min(count, key + FETCH_KEYS));
    const hash = load<u64>(key << 3, HASHES);
    store<u8>(key, probeKey(action, <u32>hash, <u32>(hash >> 32)), ANSWERS);
  }
}
