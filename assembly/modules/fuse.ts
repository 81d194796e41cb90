// Implements ProbeKernel (src/kernel/probing/layout.ts) for the binary fuse filter, whose only action is TEST.
import { SLOTS_PER_KEY } from '../../src/kernel/abi/fuse';
import { ANSWERS, DATA, HASHES, RUN } from '../../src/kernel/abi/memory-map';
import { CACHED_BYTES } from "../../src/kernel/abi/probing";
import { firstSlot, laterSlot, mismatchOf, slotAddress, stateOf } from '../fuse-slots';
import { ADDRESSES, fetchAhead, hashKey } from '../probing';

/** So many keys' slots fit the ADDRESSES. */
const FETCH_KEYS: u32 = RUN / SLOTS_PER_KEY;

let hashSeed: u32 = 0;
let fetching = false;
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
  fetching = byteLength > 4 * CACHED_BYTES;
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

/** The number of the key's shard, counted from the start of the window. */
@inline
function shardOf(low: u32, high: u32): u32 {
  return <u32>((<u64>(low * lowFactor + high * highFactor) * filterShards) >> 32) - firstShard;
}

@inline
function testKey(low: u32, high: u32, starts: u32, length: u32, bits: u32): u32 {
  const index = shardOf(low, high);
  if (index >= windowShards) return 1;
  const shard: usize = DATA + index * shardBytes;
  const seed = load<u32>(shard);
  return u32(mismatchOf(shard, low, high, seed, starts, length, bits) == 0) & seed;
}

export function probeHash(_action: u32, low: u32, high: u32): u32 {
  return testKey(low, high, startSlots, segmentLength, slotBits);
}

export function probeKey(action: u32, length: u32): u32 {
  return probeHash(action, hashKey(length, hashSeed, 0), load<u32>(HASHES + 4));
}

/** Brings the slots of these keys of the run into the cache. */
function fetchSlots(from: u32, to: u32): void {
  const length = segmentLength;
  const bits = slotBits;
  let at: usize = ADDRESSES;
  for (let key = from; key < to; key++) {
    const hash = load<u64>(HASHES + (key << 3));
    const high = <u32>(hash >> 32);
    const index = shardOf(<u32>hash, high);
    if (index >= windowShards) continue;
    const shard: usize = DATA + index * shardBytes;
    const state = stateOf(<u32>hash, high, load<u32>(shard));
    const first = firstSlot(state, startSlots);
    store<u32>(at, slotAddress(shard, first, bits));
    store<u32>(at + 4, slotAddress(shard, laterSlot(1, first, state, high, length), bits));
    store<u32>(at + 8, slotAddress(shard, laterSlot(2, first, state, high, length), bits));
    store<u32>(at + 12, slotAddress(shard, laterSlot(3, first, state, high, length), bits));
    at += 16;
  }
  fetchAhead(<u32>(at - ADDRESSES) >> 2, 1);
}

function testKeys(from: u32, to: u32): u32 {
  const starts = startSlots;
  const length = segmentLength;
  const bits = slotBits;
  let presentKeys: u32 = 0;
  for (let key = from; key < to; key++) {
    const hash = load<u64>(HASHES + (key << 3));
    const present = testKey(<u32>hash, <u32>(hash >> 32), starts, length, bits);
    store<u8>(ANSWERS + key, present);
    presentKeys += present;
  }
  return presentKeys;
}

export function probeRun(_action: u32, count: u32): u32 {
  let presentKeys: u32 = 0;
  for (let from: u32 = 0; from < count; from += FETCH_KEYS) {
    const to = min(count, from + FETCH_KEYS);
    if (fetching) fetchSlots(from, to);
    presentKeys += testKeys(from, to);
  }
  return presentKeys;
}
