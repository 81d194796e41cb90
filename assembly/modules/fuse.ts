// Implements ProbeKernel (src/kernel/probing/layout.ts) for the binary fuse filter, whose only action is TEST.
import { ANSWERS, DATA, HASHES } from '../../src/kernel/abi/memory-map';
import { PROBE_WORK } from "../../src/kernel/abi/probing";
import { aligningFactors, gather, laterSlots, MAX_LANE_BITS, scaleTo, slotAddresses, statesOf } from '../fuse-lanes';
import { mismatchOf } from '../fuse-slots';
import { hashKey } from '../probing';

// With SIMD, keys go through three short loops, because one long loop would wait for each result in turn. The loops
// pass data through PROBE_WORK. It has one record for every four keys, made of vectors with a lane for each key.
/** Four vectors: the addresses of the slots, and later the 32 bits that were found there. */
const SLOTS = 0;
/** Four vectors of `aligningFactors`. */
const FACTORS = 64;
const FINGERPRINTS = 128;
/** The shard's seed, which is odd unless the shard is empty. */
const SEEDS = 144;
/** All ones for a key whose shard is not in the window. */
const OUTSIDE = 160;
const RECORD_BYTES = 176;
/** The records of this many keys fit in PROBE_WORK. */
const STEP_KEYS: u32 = 128;

let hashSeed: u32 = 0;
let firstShard: u32 = 0;
let windowShards: u32 = 0;
let filterShards: u32 = 0;
let lowFactor: u32 = 0;
let highFactor: u32 = 0;
let shardBytes: u32 = 0;
let startSlots: u32 = 0;
let segmentLength: u32 = 0;
let slotBits: u32 = 0;

export function configure(
  firstByte: f64,
  byteLength: f64,
  seed: u32,
  shards: u32,
  factorOfLow: u32,
  factorOfHigh: u32,
  bytesEach: u32,
  starts: u32,
  length: u32,
  bits: u32
): void {
  hashSeed = seed;
  firstShard = <u32>(firstByte / bytesEach);
  windowShards = <u32>(byteLength / bytesEach);
  filterShards = shards;
  lowFactor = factorOfLow;
  highFactor = factorOfHigh;
  shardBytes = bytesEach;
  startSlots = starts;
  segmentLength = length;
  slotBits = bits;
}

export function probeHash(_action: u32, low: u32, high: u32): u32 {
  const index = <u32>((<u64>(low * lowFactor + high * highFactor) * filterShards) >> 32) - firstShard;
  if (index >= windowShards) return 1;
  const shard: usize = DATA + index * shardBytes;
  const seed = load<u32>(shard);
  return u32(mismatchOf(shard, low, high, seed, startSlots, segmentLength, slotBits) == 0) & seed;
}

export function probeKey(action: u32, length: u32): u32 {
  return probeHash(action, hashKey(length, hashSeed, 0), load<u32>(HASHES + 4));
}

@inline
function noteSlots(record: usize, index: u32, shards: v128, slots: v128, bits: u32): void {
  v128.store(record + SLOTS + 16 * index, slotAddresses(shards, slots, bits));
  v128.store(record + FACTORS + 16 * index, aligningFactors(slots, bits));
}

/** Fills the records up to `end` from the hashes at `hashes`. */
function locate(hashes: usize, end: usize): void {
  const lowFactors = i32x4.splat(lowFactor);
  const highFactors = i32x4.splat(highFactor);
  const shardCounts = i32x4.splat(filterShards);
  const firstShards = i32x4.splat(firstShard);
  const windowCounts = i32x4.splat(windowShards);
  const shardSizes = i32x4.splat(shardBytes);
  const starts = i32x4.splat(startSlots);
  const length = segmentLength;
  const bits = slotBits;
  for (let record: usize = PROBE_WORK; record < end; record += RECORD_BYTES, hashes += 32) {
    const front = v128.load(hashes);
    const back = v128.load(hashes + 16);
    const lows = v128.shuffle<u32>(front, back, 0, 2, 4, 6);
    const highs = v128.shuffle<u32>(front, back, 1, 3, 5, 7);
    const positions = i32x4.add(i32x4.mul(lows, lowFactors), i32x4.mul(highs, highFactors));
    const indexes = i32x4.sub(scaleTo(positions, shardCounts), firstShards);
    // A key outside the window reads the window's first shard, and then counts as present whatever it found.
    const outside = i32x4.ge_u(indexes, windowCounts);
    const shards = i32x4.add(i32x4.splat(DATA), i32x4.mul(v128.andnot(indexes, outside), shardSizes));
    const seeds = gather(shards);
    const states = statesOf(lows, highs, seeds);
    const firsts = scaleTo(states, starts);
    noteSlots(record, 0, shards, firsts, bits);
    noteSlots(record, 1, shards, laterSlots(1, firsts, states, highs, length), bits);
    noteSlots(record, 2, shards, laterSlots(2, firsts, states, highs, length), bits);
    noteSlots(record, 3, shards, laterSlots(3, firsts, states, highs, length), bits);
    v128.store(record + FINGERPRINTS, v128.xor(states, lows));
    v128.store(record + SEEDS, seeds);
    v128.store(record + OUTSIDE, outside);
  }
}

@inline
function fetchTwo(at: usize): void {
  const addresses = load<u64>(at);
  store<u64>(at, load<u32>(<usize>addresses) | (<u64>load<u32>(<usize>(addresses >> 32)) << 32));
}

/** Loads the slots. The loop is so tight that all its loads wait for memory together. */
function fetch(end: usize): void {
  for (let at: usize = PROBE_WORK + SLOTS; at < end; at += RECORD_BYTES) {
    fetchTwo(at);
    fetchTwo(at + 8);
    fetchTwo(at + 16);
    fetchTwo(at + 24);
    fetchTwo(at + 32);
    fetchTwo(at + 40);
    fetchTwo(at + 48);
    fetchTwo(at + 56);
  }
}

@inline
function alignedSlots(record: usize, index: u32): v128 {
  return i32x4.mul(v128.load(record + SLOTS + 16 * index), v128.load(record + FACTORS + 16 * index));
}

/** Writes the answers of the records up to `end` to `answers`, and returns their sum. */
function compare(answers: usize, end: usize): u32 {
  const mask = i32x4.splat((1 << slotBits) - 1);
  let presentKeys: u32 = 0;
  for (let record: usize = PROBE_WORK; record < end; record += RECORD_BYTES, answers += 4) {
    const front = v128.xor(alignedSlots(record, 0), alignedSlots(record, 1));
    const back = v128.xor(alignedSlots(record, 2), alignedSlots(record, 3));
    const mismatches = v128.xor(i32x4.shr_u(v128.xor(front, back), 7), v128.load(record + FINGERPRINTS));
    const matches = i32x4.eq(v128.and(mismatches, mask), i32x4.splat(0));
    const present = v128.or(v128.and(matches, v128.load(record + SEEDS)), v128.load(record + OUTSIDE));
    const lowBytes = <u32>i32x4.extract_lane(v128.swizzle(present, i32x4.splat(0x0c080400)), 0) & 0x01010101;
    store<u32>(answers, lowBytes);
    presentKeys += (lowBytes * 0x01010101) >> 24;
  }
  return presentKeys;
}

export function probeRun(action: u32, count: u32): u32 {
  let presentKeys: u32 = 0;
  let key: u32 = 0;
  if (ASC_FEATURE_SIMD) {
    while (slotBits <= MAX_LANE_BITS && key + 4 <= count) {
      const fours = min(count - key, STEP_KEYS) >> 2;
      const end = PROBE_WORK + fours * RECORD_BYTES;
      locate(HASHES + (key << 3), end);
      fetch(end);
      presentKeys += compare(ANSWERS + key, end);
      key += fours << 2;
    }
  }
  for (; key < count; key++) {
    const hash = load<u64>(HASHES + (key << 3));
    const present = probeHash(action, <u32>hash, <u32>(hash >> 32));
    store<u8>(ANSWERS + key, present);
    presentKeys += present;
  }
  return presentKeys;
}
