// Implements ProbeKernel (src/kernel/probing/layout.ts) for the paged layout.
import { ANSWERS, HASHES, RUN } from '../../src/kernel/abi/memory-map';
import { PROBE_WORK, TEST } from '../../src/kernel/abi/probing';
import { joinHalves } from '../hashes/staged';
import { nextLineState, nextProbe } from '../layout';
import { FETCH_KEYS, fetching, filterLines, firstPage, lineAddress, linesPerKey, locateVisits } from '../paged-window';
import { OUTSIDE, pageCount, probesPerLine, seed, setWindow } from '../paged-window';
import { ADDRESSES, hashKey, isZero, powersOfTwo } from '../probing';

/** The keys of a run that may yet be present: the state and high half of each, and its index as a uint16. */
const CANDIDATES = PROBE_WORK;
const CANDIDATE_KEYS = CANDIDATES + RUN * 8;
/** For SIMD: the eight factors that turn a line's state into its probes, then a uint16 for each that is in use. */
const FACTORS = CANDIDATE_KEYS + RUN * 2;
const IN_USE = FACTORS + 32;
const POWERS = IN_USE + 16;

export function configure(firstByte: f64, byteLength: f64, hashSeed: u32, bits: f64, lines: u32, probes: u32): void {
  setWindow(1, firstByte, byteLength, hashSeed, bits, lines, probes);
  if (ASC_FEATURE_SIMD) {
    for (let i: u32 = 0, factor: u32 = 1; i < 8; i++) {
      store<u32>(i << 2, (factor = nextProbe(factor)), FACTORS);
      store<u16>(i << 1, i < probes ? 0xff : 0, IN_USE);
    }
    v128.store(POWERS, powersOfTwo());
  }
}

/** Tests, and with `write` sets, the bit of one probe. The answer is the lowest bit of the result. */
@inline
function visitBit(line: usize, probe: u32, write: bool): u32 {
  const at = line + (probe >> 26);
  const bit = (probe >> 23) & 7;
  const byte = <u32>load<u8>(at);
  if (write) store<u8>(at, byte | (1 << bit));
  return byte >> bit;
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

/** With SIMD, all the probes are worked out at once, and their bytes picked from the line's four vectors. */
@inline
function testLine(line: usize, state: u32): u32 {
  if (!ASC_FEATURE_SIMD) return visitLine(line, state, probesPerLine, false);
  const states = i32x4.splat(state);
  const front = i32x4.mul(states, v128.load(FACTORS));
  const back = i32x4.mul(states, v128.load(FACTORS, 16));
  const probes = v128.shuffle<u16>(front, back, 1, 3, 5, 7, 9, 11, 13, 15);
  const bitInByte = i16x8.shr_u(i16x8.shl(probes, 6), 13);
  const wanted = v128.and(v128.swizzle(v128.load(POWERS), bitInByte), v128.load(IN_USE));
  // A swizzle gives 0 for an index outside 0 to 15, so each byte comes from just one of the four.
  const index = i16x8.shr_u(probes, 10);
  const first = v128.swizzle(v128.load(line), index);
  const second = v128.swizzle(v128.load(line + 16), v128.xor(index, i8x16.splat(16)));
  const third = v128.swizzle(v128.load(line + 32), v128.xor(index, i8x16.splat(32)));
  const fourth = v128.swizzle(v128.load(line + 48), v128.xor(index, i8x16.splat(48)));
  return isZero(v128.andnot(wanted, v128.or(v128.or(first, second), v128.or(third, fourth))));
}

@inline
function visitKey(state: u32, high: u32, write: bool): u32 {
  let present: u32 = 1;
  for (let left = linesPerKey; ; state = nextLineState(state, high)) {
    const line = lineAddress(1, state, high, filterLines, firstPage, pageCount);
    if (line == OUTSIDE) break;
    present &= write ? visitLine(line, state, probesPerLine, true) : testLine(line, state);
    if (--left == 0 || !(write || present)) break;
  }
  return present;
}

export function probeHash(action: u32, low: u32, high: u32): u32 {
  return action == TEST ? visitKey(low, high, false) : visitKey(low, high, true);
}

export function probeKey(action: u32, length: u32): u32 {
  return probeHash(action, hashKey(length, seed, 0), load<u32>(HASHES + 4));
}

/**
 * Tests one line of each candidate, and returns how many pass. With `keep`, those become the next candidates.
 * No branch depends on an answer, and most absent keys never cost a second cache miss.
 */
@inline
function testRound(candidates: usize, count: u32, first: bool, keep: bool): u32 {
  locateVisits(1, candidates, count, 1);
  let passed: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const candidate = load<u64>(candidates + (i << 3));
    const key = first ? i : <u32>load<u16>(CANDIDATE_KEYS + (i << 1));
    const line = load<usize>(ADDRESSES + (i << 2));
    const present = line == OUTSIDE ? 1 : testLine(line, <u32>candidate);
    store<u8>(ANSWERS + key, present);
    if (keep) {
      const high = <u32>(candidate >> 32);
      store<u16>(CANDIDATE_KEYS + (passed << 1), key);
      store<u64>(CANDIDATES + (passed << 3), joinHalves(nextLineState(<u32>candidate, high), high));
    }
    passed += present;
  }
  return passed;
}

function testRun(count: u32): u32 {
  if (linesPerKey == 1) return testRound(HASHES, count, true, false);
  for (let round: u32 = 0; round < linesPerKey; round++) {
    count = testRound(round ? CANDIDATES : HASHES, count, round == 0, true);
  }
  return count;
}

/** Key by key, since whether a key is new depends on those before it. */
function addRun(count: u32): u32 {
  const visits = linesPerKey;
  const probes = probesPerLine;
  let presentKeys: u32 = 0;
  for (let key: u32 = 0, at: usize = 0; key < count; key++) {
    if (key % FETCH_KEYS == 0) {
      locateVisits(1, HASHES + (key << 3), min(count - key, FETCH_KEYS), visits);
      at = ADDRESSES;
    }
    const hash = load<u64>(HASHES + (key << 3));
    let present: u32 = 1;
    for (let state = <u32>hash, left = visits; ; state = nextLineState(state, <u32>(hash >> 32))) {
      const line = load<usize>(at);
      at += 4;
      if (line != OUTSIDE) present &= visitLine(line, state, probes, true);
      if (--left == 0) break;
    }
    store<u8>(ANSWERS + key, present);
    presentKeys += present;
  }
  return presentKeys;
}

export function probeRun(action: u32, count: u32): u32 {
  return action == TEST ? testRun(count) : addRun(count);
}
