// Implements ProbeKernel (src/kernel/probing/layout.ts) for the paged layout.
import { ANSWERS, HASHES, RUN } from '../../src/kernel/abi/memory-map';
import { ADD, PROBE_WORK, TEST } from '../../src/kernel/abi/probing';
import { joinHalves } from '../hashes/staged';
import { nextLineState } from '../layout';
import { visitLine } from '../paged-bits';
import { FACTORS, POWERS, prepareVectors, testLine } from '../paged-vectors';
import { FETCH_KEYS, fetching, locateVisits, filterLines, firstPage, lineAddress, visitsPerKey } from '../paged-window';
import { OUTSIDE, pageCount, probesPerVisit, seed, setWindow } from '../paged-window';
import { ADDRESSES, hashKey } from '../probing';

/**
 * The keys of a run that have passed every test so far. CANDIDATES has each one's state and the high half of its hash,
 * and CANDIDATE_KEYS has its index as a uint16.
 */
const CANDIDATES = PROBE_WORK;
const CANDIDATE_KEYS = CANDIDATES + RUN * 8;

export function configure(firstByte: f64, byteLength: f64, hashSeed: u32, bits: f64, lines: u32, probes: u32): void {
  setWindow(1, firstByte, byteLength, hashSeed, bits, lines, probes);
  if (ASC_FEATURE_SIMD) prepareVectors(probes);
}

/** The build without SIMD also calls this for each key of a run, which keeps that build small. */
export function probeHash(action: u32, state: u32, high: u32): u32 {
  let present: u32 = 1;
  for (let left = visitsPerKey; ; state = nextLineState(state, high)) {
    const line = lineAddress(1, state, high, filterLines, firstPage, pageCount);
    if (line == OUTSIDE) break;
    if (action != TEST) present &= visitLine(line, state, probesPerVisit, ADD);
    else if (ASC_FEATURE_SIMD) present = testLine(line, state, v128.load(FACTORS), v128.load(FACTORS + 16), v128.load(POWERS));
    else present = visitLine(line, state, probesPerVisit, TEST);
    if (--left == 0 || (action == TEST && !present)) break;
  }
  return present;
}

export function probeKey(action: u32, length: u32): u32 {
  return probeHash(action, hashKey(length, seed, 0), load<u32>(HASHES + 4));
}

function locate(hashes: usize, count: u32, visits: u32): void {
  locateVisits(1, hashes, count, visits);
}

/**
 * Tests a run in one pass, for a filter that fits the cache and has one visit a key. The processor overlaps the scalar
 * work with the SIMD work.
 */
function testAtOnce(count: u32): u32 {
  const lines = filterLines;
  const first = firstPage;
  const pages = pageCount;
  const frontFactors = v128.load(FACTORS);
  const backFactors = v128.load(FACTORS + 16);
  const powers = v128.load(POWERS);
  let passed: u32 = 0;
  for (let at: usize = HASHES, answer: usize = ANSWERS, end = answer + count; answer < end; at += 8) {
    const hash = load<u64>(at);
    const line = lineAddress(1, <u32>hash, <u32>(hash >> 32), lines, first, pages);
    const present = line == OUTSIDE ? 1 : testLine(line, <u32>hash, frontFactors, backFactors, powers);
    store<u8>(answer++, present);
    passed += present;
  }
  return passed;
}

/**
 * Each round tests one visit of each candidate, and keeps those that pass. No branch depends on an answer, and most
 * absent keys never cost a second cache miss.
 */
function testInRounds(count: u32): u32 {
  const frontFactors = v128.load(FACTORS);
  const backFactors = v128.load(FACTORS + 16);
  const powers = v128.load(POWERS);
  let candidates: usize = HASHES;
  for (let left = visitsPerKey; left--; candidates = CANDIDATES) {
    locate(candidates, count, 1);
    const firstRound = candidates == HASHES;
    let kept: usize = CANDIDATES;
    let keptKey: usize = CANDIDATE_KEYS;
    let address: usize = ADDRESSES;
    let keyAt: usize = CANDIDATE_KEYS;
    for (let i: u32 = 0; i < count; i++, candidates += 8, address += 4, keyAt += 2) {
      const candidate = load<u64>(candidates);
      const key = firstRound ? i : <u32>load<u16>(keyAt);
      const line = load<usize>(address);
      const present = line == OUTSIDE ? 1 : testLine(line, <u32>candidate, frontFactors, backFactors, powers);
      store<u8>(ANSWERS + key, present);
      if (left) {
        const high = <u32>(candidate >> 32);
        store<u16>(keptKey, key);
        store<u64>(kept, joinHalves(nextLineState(<u32>candidate, high), high));
        keptKey += present << 1;
      }
      kept += present << 3;
    }
    count = <u32>(kept - CANDIDATES) >> 3;
  }
  return count;
}

/** Goes key by key, since whether a key is new depends on the keys before it. */
function visitKeys(action: u32, from: u32, to: u32): u32 {
  const visits = visitsPerKey;
  const probes = probesPerVisit;
  let presentKeys: u32 = 0;
  for (let key = from, address: usize = ADDRESSES; key < to; key++) {
    const hash = load<u64>(HASHES + (key << 3));
    const high = <u32>(hash >> 32);
    let present: u32 = 1;
    if (ASC_FEATURE_SIMD) {
      for (let state = <u32>hash, left = visits; ; state = nextLineState(state, high)) {
        const line = load<usize>(address);
        address += 4;
        if (line != OUTSIDE) present &= visitLine(line, state, probes, ADD);
        if (--left == 0) break;
      }
    } else {
 present = probeHash(action, <u32>hash, high);
}
    store<u8>(ANSWERS + key, present);
    presentKeys += present;
  }
  return presentKeys;
}

export function probeRun(action: u32, count: u32): u32 {
  if (ASC_FEATURE_SIMD) {
    if (action == TEST) return visitsPerKey == 1 && !fetching ? testAtOnce(count) : testInRounds(count);
  }
  let presentKeys: u32 = 0;
  for (let from: u32 = 0; from < count; from += FETCH_KEYS) {
    const to = min(count, from + FETCH_KEYS);
    if (ASC_FEATURE_SIMD || fetching) locate(HASHES + (from << 3), to - from, visitsPerKey);
    presentKeys += visitKeys(action, from, to);
  }
  return presentKeys;
}
