// Implements RollingKernel (src/kernel/probing/rolling.ts): several paged filters, the planes, whose cache lines alternate.
import { ANSWERS, HASHES, LINE_BYTES, RUN } from '../../src/kernel/abi/memory-map';
import { ADD, PROBE_WORK, TEST } from '../../src/kernel/abi/probing';
import { joinHalves } from '../hashes/staged';
import { nextLineState } from '../layout';
import { visitLine } from '../paged-bits';
import { FETCH_KEYS, fetching, filterLines, firstPage, lineAddress, linesPerKey } from '../paged-window';
import { OUTSIDE, pageCount, probesPerLine, seed, setWindow } from '../paged-window';
import { ADDRESSES, fetchAhead, hashKey } from '../probing';

/** The keys of a run that a plane may yet have: the state and high half of each, and its index as a uint16. */
const CANDIDATES = PROBE_WORK;
const CANDIDATE_KEYS = CANDIDATES + RUN * 8;
/** A uint32 for each age. */
const TALLIES = CANDIDATE_KEYS + RUN * 2;

let planes: u32 = 0;
let newest: u32 = 0;
let livePlanes: u32 = 0;
let overlapping: u32 = 0;

export function configure(
  firstByte: f64,
  byteLength: f64,
  hashSeed: u32,
  planeBits: f64,
  lines: u32,
  probes: u32,
  planeCount: u32,
  newestPlane: u32,
  live: u32,
  overlap: u32
): void {
  setWindow(planeCount, firstByte, byteLength, hashSeed, planeBits, lines, probes);
  planes = planeCount;
  newest = newestPlane;
  livePlanes = live;
  overlapping = overlap;
}

@inline
function planeOfAge(age: u32): u32 {
  return age > newest ? newest + planes - age : newest - age;
}

/** Bit `a` of `found` says that the plane of age `a` has the key. The result is `live` for an absent key. */
@inline
function ageOfFound(found: u32, live: u32, overlap: u32): u32 {
  // Where planes overlap, one counts only together with the next older. The oldest counts alone.
  return ctz((overlap ? found & ((found >> 1) | 4) : found) | (1 << live));
}

@inline
function tally(age: u32): void {
  const at = TALLIES + (age << 2);
  store<u32>(at, load<u32>(at) + 1);
}

export function takeTally(age: u32): u32 {
  const count = load<u32>(TALLIES + (age << 2));
  store<u32>(TALLIES + (age << 2), 0);
  return count;
}

@inline
function visitPlane(plane: u32, low: u32, high: u32, action: u32): u32 {
  let present: u32 = 1;
  for (let left = linesPerKey, state = low + plane; left > 0; left--) {
    state = nextLineState(state, high);
    const lines = lineAddress(planes, state, high, filterLines, firstPage, pageCount);
    if (lines == OUTSIDE) break;
    present &= visitLine(lines + plane * LINE_BYTES, state, probesPerLine, action);
    if (action == TEST && !present) break;
  }
  return present;
}

/** Adds the key to the `written` newest planes, and looks in older ones until its age is known. */
function visitPlanes(written: u32, low: u32, high: u32): u32 {
  const live = livePlanes;
  let found: u32 = 0;
  let keyAge = live;
  for (let age: u32 = 0; age < live && keyAge == live; age++) {
    const plane = planeOfAge(age);
    found |= (age < written ? visitPlane(plane, low, high, ADD) : visitPlane(plane, low, high, TEST)) << age;
    keyAge = ageOfFound(found, live, overlapping);
  }
  return keyAge;
}

export function ageOf(low: u32, high: u32): u32 {
  return visitPlanes(0, low, high);
}

export function probeHash(action: u32, low: u32, high: u32): u32 {
  const age = visitPlanes(action == TEST ? 0 : 1 + overlapping, low, high);
  if (action != TEST) tally(age);
  return u32(age < livePlanes);
}

export function probeKey(action: u32, length: u32): u32 {
  return probeHash(action, hashKey(length, seed, 0), load<u32>(HASHES + 4));
}

// During a run, ANSWERS holds each key's `found` bits.

/** Makes the keys whose age is not yet known the candidates for a plane, and returns how many they are. */
function chooseCandidates(plane: u32, count: u32): u32 {
  const live = livePlanes;
  const overlap = overlapping;
  let chosen: u32 = 0;
  for (let key: u32 = 0, at: usize = HASHES; key < count; key++, at += 8) {
    const hash = load<u64>(at);
    const high = <u32>(hash >> 32);
    store<u64>(CANDIDATES + (chosen << 3), joinHalves(nextLineState(<u32>hash + plane, high), high));
    store<u16>(CANDIDATE_KEYS + (chosen << 1), key);
    chosen += u32(ageOfFound(load<u8>(ANSWERS + key), live, overlap) == live);
  }
  return chosen;
}

/** Writes to ADDRESSES where the next `visits` visits of `count` candidates go, and for a large window fetches those. */
function locate(plane: u32, candidates: usize, count: u32, visits: u32): void {
  const planeCount = planes;
  const lines = filterLines;
  const first = firstPage;
  const pages = pageCount;
  let at: usize = ADDRESSES;
  for (const end = candidates + (count << 3); candidates < end; candidates += 8) {
    const candidate = load<u64>(candidates);
    const high = <u32>(candidate >> 32);
    for (let state = <u32>candidate, left = visits; ; state = nextLineState(state, high)) {
      const address = lineAddress(planeCount, state, high, lines, first, pages);
      store<u32>(at, address == OUTSIDE ? OUTSIDE : address + plane * LINE_BYTES);
      at += 4;
      if (--left == 0) break;
    }
  }
  if (fetching) fetchAhead(count * visits, LINE_BYTES);
}

/** Each round tests one visit of each candidate, and keeps those that pass. No branch depends on an answer. */
function testCandidates(plane: u32, age: u32, count: u32): void {
  const probes = probesPerLine;
  for (let left = linesPerKey; left > 0; left--) {
    locate(plane, CANDIDATES, count, 1);
    let passed: u32 = 0;
    for (let i: u32 = 0; i < count; i++) {
      const candidate = load<u64>(CANDIDATES + (i << 3));
      const key = <u32>load<u16>(CANDIDATE_KEYS + (i << 1));
      const line = load<usize>(ADDRESSES + (i << 2));
      const present = line == OUTSIDE ? 1 : visitLine(line, <u32>candidate, probes, TEST);
      if (left == 1) {
        store<u8>(ANSWERS + key, load<u8>(ANSWERS + key) | (present << age));
      } else {
        const high = <u32>(candidate >> 32);
        store<u64>(CANDIDATES + (passed << 3), joinHalves(nextLineState(<u32>candidate, high), high));
        store<u16>(CANDIDATE_KEYS + (passed << 1), key);
        passed += present;
      }
    }
    count = passed;
  }
}

/** Key by key, since whether a key is new depends on those before it. Every key of the run is a candidate here. */
function addCandidates(plane: u32, age: u32, count: u32): void {
  const visits = linesPerKey;
  const probes = probesPerLine;
  for (let key: u32 = 0, at: usize = 0; key < count; key++) {
    if (key % FETCH_KEYS == 0) {
      locate(plane, CANDIDATES + (key << 3), min(count - key, FETCH_KEYS), visits);
      at = ADDRESSES;
    }
    const candidate = load<u64>(CANDIDATES + (key << 3));
    let present: u32 = 1;
    for (let state = <u32>candidate, left = visits; ; state = nextLineState(state, <u32>(candidate >> 32))) {
      const line = load<usize>(at);
      at += 4;
      if (line != OUTSIDE) present &= visitLine(line, state, probes, ADD);
      if (--left == 0) break;
    }
    store<u8>(ANSWERS + key, load<u8>(ANSWERS + key) | (present << age));
  }
}

/** A plane at a time, which gives the answers of single calls since no plane depends on another. */
export function probeRun(action: u32, count: u32): u32 {
  const live = livePlanes;
  const overlap = overlapping;
  const written: u32 = action == TEST ? 0 : 1 + overlap;
  for (let key: u32 = 0; key < count; key += 8) store<u64>(ANSWERS + key, 0);
  for (let age: u32 = 0; age < live; age++) {
    const plane = planeOfAge(age);
    const candidates = chooseCandidates(plane, count);
    if (age < written) addCandidates(plane, age, candidates);
    else testCandidates(plane, age, candidates);
  }
  let presentKeys: u32 = 0;
  for (let at: usize = ANSWERS, end = at + count; at < end; at++) {
    const age = ageOfFound(load<u8>(at), live, overlap);
    if (written) tally(age);
    store<u8>(at, u32(age < live));
    presentKeys += u32(age < live);
  }
  return presentKeys;
}
