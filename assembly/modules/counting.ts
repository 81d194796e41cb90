// Implements ProbeKernel (src/kernel/probing/layout.ts) for the paged layout with a 4-bit counter in place of each bit.
import { ANSWERS, HASHES } from '../../src/kernel/abi/memory-map';
import { ADD, DELETE, TEST } from '../../src/kernel/abi/probing';
import { nextLineState, nextProbe } from '../layout';
import { FETCH_KEYS, fetching, filterLines, firstPage, lineAddress, visitsPerKey, locateVisits } from '../paged-window';
import { OUTSIDE, pageCount, probesPerVisit, seed, setWindow } from '../paged-window';
import { hashKey } from '../probing';

const COUNTER_BITS = 4;
const STUCK: u32 = 15;

export function configure(firstByte: f64, byteLength: f64, hashSeed: u32, cells: f64, lines: u32, probes: u32): void {
  setWindow(COUNTER_BITS, firstByte, byteLength, hashSeed, cells, lines, probes);
}

/** The lowest bit of the result says whether the counter was above zero. */
@inline
function visitCounter(line: usize, probe: u32, action: u32): u32 {
  const at = line + (probe >> 24);
  const shift = (probe >> 21) & 4;
  const pair = <u32>load<u8>(at);
  const counter = (pair >> shift) & STUCK;
  if (action == ADD) store<u8>(at, pair + (u32(counter != STUCK) << shift));
  if (action == DELETE) store<u8>(at, pair - (u32(counter - 1 < STUCK - 1) << shift));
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

@inline
function visitKey(state: u32, high: u32, action: u32): u32 {
  let present: u32 = 1;
  for (let left = visitsPerKey; ; state = nextLineState(state, high)) {
    const line = lineAddress(COUNTER_BITS, state, high, filterLines, firstPage, pageCount);
    if (line == OUTSIDE) break;
    present &= visitCounters(line, state, probesPerVisit, action);
    if (--left == 0) break;
  }
  return present;
}

export function probeHash(action: u32, low: u32, high: u32): u32 {
  if (action == ADD) return visitKey(low, high, ADD);
  const present = visitKey(low, high, TEST);
  if (action == DELETE && present) visitKey(low, high, DELETE);
  return present;
}

export function probeKey(action: u32, length: u32): u32 {
  return probeHash(action, hashKey(length, seed, 0), load<u32>(HASHES + 4));
}

export function probeRun(action: u32, count: u32): u32 {
  let presentKeys: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    if (key % FETCH_KEYS == 0 && fetching) {
      locateVisits(COUNTER_BITS, HASHES + (key << 3), min(count - key, FETCH_KEYS), visitsPerKey);
    }
    const hash = load<u64>(key << 3, HASHES);
    const present = probeHash(action, <u32>hash, <u32>(hash >> 32));
    store<u8>(key, present, ANSWERS);
    presentKeys += present;
  }
  return presentKeys;
}
