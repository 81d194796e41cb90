// Implements RollingKernel (src/kernel/probing/rolling.ts): several paged filters, the planes, whose cache lines alternate.
import { ANSWERS, DATA, HASHES, CACHE_LINE_BYTES, PAGE_BYTES } from '../../src/kernel/abi/memory-map';
import { ADD, PROBE_WORK, TEST } from '../../src/kernel/abi/probing';
import { joinHalves } from '../hashes/staged';
import { lineOf, linesInPage, nextLineState, pageOf } from '../layout';
import { visitLine } from '../paged-bits';
import { FACTORS, POWERS, prepareVectors, testLine } from '../paged-vectors';
import { fetching, filterLines, firstPage, pageCount, probesPerVisit, seed } from '../paged-window';
import { setWindow, visitsPerKey } from '../paged-window';
import { ADDRESSES, fetchAhead, hashKey } from '../probing';

/** Counts the added keys by the age that they had before: a uint32 for each age. */
const TALLIES = PROBE_WORK;
/** Holds the hash and age of a single key, so that probing it does not overwrite those of a run. */
const SINGLE = TALLIES + 32;
/** A key has at most 48 cache lines, so those of this many keys fit the ADDRESSES. */
const FETCH_KEYS: u32 = 10;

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
  if (ASC_FEATURE_SIMD) prepareVectors(probes);
  planes = planeCount;
  newest = newestPlane;
  livePlanes = live;
  overlapping = overlap;
}

export function takeTally(age: u32): u32 {
  const count = load<u32>(TALLIES + (age << 2));
  store<u32>(TALLIES + (age << 2), 0);
  return count;
}

/** The plane of the next older generation. */
@inline
function olderPlane(plane: u32, planeCount: u32): u32 {
  return (plane ? plane : planeCount) - 1;
}

/**
 * Adds each key to the `written` newest planes, looks in older ones until its age is known, and writes that to `ages`.
 * All of a key's cache lines are in one tile: a page of each plane.
 */
@inline
function visitKeys(written: u32, hashes: usize, ages: usize, count: u32): void {
  const lines = filterLines;
  const first = firstPage;
  const pages = pageCount;
  const visits = visitsPerKey;
  const probes = probesPerVisit;
  const planeCount = planes;
  const newestPlane = newest;
  const live = livePlanes;
  const overlap = overlapping;
  const frontFactors = ASC_FEATURE_SIMD ? v128.load(FACTORS) : 0;
  const backFactors = ASC_FEATURE_SIMD ? v128.load(FACTORS + 16) : 0;
  const powers = ASC_FEATURE_SIMD ? v128.load(POWERS) : 0;
  for (const end = ages + count; ages < end; hashes += 8, ages++) {
    const hash = load<u64>(hashes);
    const high = <u32>(hash >> 32);
    const page = pageOf(high, lines);
    let keyAge: u32 = 0;
    if (page - first < pages) {
      const tile = DATA + (page - first) * PAGE_BYTES * planeCount;
      const pageLines = linesInPage(page, lines);
      keyAge = live;
      for (let age: u32 = 0, plane = newestPlane, inNewer: u32 = 0; age < live; age++) {
        let present: u32 = 1;
        for (let left = visits, state = <u32>hash + plane; ; ) {
          state = nextLineState(state, high);
          const line = tile + (lineOf(state, pageLines) * planeCount + plane) * CACHE_LINE_BYTES;
          if (age < written) present &= visitLine(line, state, probes, ADD);
          else if (!ASC_FEATURE_SIMD) present = visitLine(line, state, probes, TEST);
          else present = testLine(line, state, frontFactors, backFactors, powers);
          if (--left == 0 || !(present | u32(age < written))) break;
        }
        // With overlap, a key must be in two neighbouring planes to count as present. The oldest plane is enough alone.
        if (present & (inNewer | (overlap ^ 1) | u32(age == live - 1))) {
          keyAge = age - inNewer;
          break;
        }
        inNewer = present;
        plane = olderPlane(plane, planeCount);
      }
    }
    store<u8>(ages, keyAge);
  }
}

function findAges(hashes: usize, ages: usize, count: u32): void {
  visitKeys(0, hashes, ages, count);
}

function addKeys(hashes: usize, ages: usize, count: u32): void {
  visitKeys(1 + overlapping, hashes, ages, count);
  for (const end = ages + count; ages < end; ages++) {
    const tally = TALLIES + (<u32>load<u8>(ages) << 2);
    store<u32>(tally, load<u32>(tally) + 1);
  }
}

/** Prefetches every cache line that the keys write to, and each key's first cache line in the other planes. */
function fetchKeys(written: u32, hashes: usize, count: u32): void {
  const lines = filterLines;
  const first = firstPage;
  const pages = pageCount;
  const visits = visitsPerKey;
  const planeCount = planes;
  const newestPlane = newest;
  const live = livePlanes;
  let at: usize = ADDRESSES;
  for (const end = hashes + (count << 3); hashes < end; hashes += 8) {
    const hash = load<u64>(hashes);
    const high = <u32>(hash >> 32);
    const page = pageOf(high, lines);
    if (page - first >= pages) continue;
    const tile = DATA + (page - first) * PAGE_BYTES * planeCount;
    const pageLines = linesInPage(page, lines);
    for (let age: u32 = 0, plane = newestPlane; age < live; age++, plane = olderPlane(plane, planeCount)) {
      for (let left = age < written ? visits : 1, state = <u32>hash + plane; left > 0; left--, at += 4) {
        state = nextLineState(state, high);
        store<u32>(at, tile + (lineOf(state, pageLines) * planeCount + plane) * CACHE_LINE_BYTES);
      }
    }
  }
  fetchAhead(<u32>(at - ADDRESSES) >> 2, CACHE_LINE_BYTES);
}

export function ageOf(low: u32, high: u32): u32 {
  store<u64>(SINGLE, joinHalves(low, high));
  findAges(SINGLE, SINGLE, 1);
  return load<u8>(SINGLE);
}

export function probeHash(action: u32, low: u32, high: u32): u32 {
  if (action == TEST) return u32(ageOf(low, high) < livePlanes);
  store<u64>(SINGLE, joinHalves(low, high));
  addKeys(SINGLE, SINGLE, 1);
  return u32(<u32>load<u8>(SINGLE) < livePlanes);
}

export function probeKey(action: u32, length: u32): u32 {
  return probeHash(action, hashKey(length, seed, 0), load<u32>(HASHES + 4));
}

export function probeRun(action: u32, count: u32): u32 {
  const step = fetching ? FETCH_KEYS : count;
  for (let from: u32 = 0; from < count; from += step) {
    const hashes = HASHES + (from << 3);
    const keys = min(step, count - from);
    if (fetching) fetchKeys(action == TEST ? 0 : 1 + overlapping, hashes, keys);
    if (action == TEST) findAges(hashes, ANSWERS + from, keys);
    else addKeys(hashes, ANSWERS + from, keys);
  }
  let presentKeys: u32 = 0;
  for (let at: usize = ANSWERS, end = at + count, live = livePlanes; at < end; at++) {
    const present = u32(<u32>load<u8>(at) < live);
    store<u8>(at, present);
    presentKeys += present;
  }
  return presentKeys;
}
