// Implements ProbeKernel (src/kernel/probing/layout.ts) for Parquet's split-block filter.
import { ANSWERS, DATA, HASHES } from '../../src/kernel/abi/memory-map';
import { CACHED_BYTES, PROBE_WORK } from '../../src/kernel/abi/probing';
import { ADDRESSES, fetchAhead, hashKey, powersOfTwo } from '../probing';

// The specification's multipliers, one for each 32-bit word of a block.
const SALT0: u32 = 0x47b6137b;
const SALT1: u32 = 0x44974d91;
const SALT2: u32 = 0x8824ad5b;
const SALT3: u32 = 0xa2b7289d;
const SALT4: u32 = 0x705495c7;
const SALT5: u32 = 0x2df1424b;
const SALT6: u32 = 0x9efc4947;
const SALT7: u32 = 0x5c6bfb31;

/**
 * Four constant vectors are kept in memory here. As literals, V8 would rebuild each for every key, in ten instructions.
 */
const VECTORS = PROBE_WORK;

let blockCount: u64 = 0;
let fetching = false;

/** A Parquet filter is always one whole window, with the seed 0. */
export function configure(_firstByte: f64, byteLength: f64): void {
  blockCount = <u64>byteLength >> 5;
  fetching = byteLength > CACHED_BYTES;
  if (ASC_FEATURE_SIMD) {
    v128.store(VECTORS, i32x4(SALT0, SALT1, SALT2, SALT3));
    v128.store(VECTORS + 16, i32x4(SALT4, SALT5, SALT6, SALT7));
    v128.store(VECTORS + 32, powersOfTwo());
    v128.store(VECTORS + 48, i32x4.splat(0x18100800));
  }
}

@inline
function blockOf(high: u32, blocks: u64): usize {
  return <usize>DATA + (<usize>((<u64>high * blocks) >> 32) << 5);
}

/** Visits two neighbouring words of a block at once, and returns those of the key's bits that were clear. */
@inline
function visitPair(adding: bool, at: usize, low: u32, salt: u32, nextSalt: u32): u64 {
  const mask = ((<u64>1) << ((low * salt) >> 27)) | ((<u64>0x100000000) << ((low * nextSalt) >> 27));
  const pair = load<u64>(at);
  if (adding) store<u64>(at, pair | mask);
  return mask & ~pair;
}

/**
 * Gives `1 << n` in each lane, where n is the top five bits of the product. WASM cannot shift lanes by different
 * amounts. So byte `b` of a lane looks up `n - 8 * b` in a table of powers of two, which gives 0 when out of range.
 */
@inline
function masksOf(products: v128, powers: v128, firstBits: v128): v128 {
  const highs = v128.shuffle<u16>(products, products, 1, 1, 3, 3, 5, 5, 7, 7);
  const tops = v128.shuffle<u8>(highs, highs, 1, 1, 3, 3, 5, 5, 7, 7, 9, 9, 11, 11, 13, 13, 15, 15);
  return v128.swizzle(powers, i8x16.sub(i8x16.shr_u(tops, 3), firstBits));
}

@inline
function visitVectors(adding: bool, block: usize, frontMasks: v128, backMasks: v128): u32 {
  const front = v128.load(block);
  const back = v128.load(block + 16);
  if (adding) {
    v128.store(block, v128.or(front, frontMasks));
    v128.store(block + 16, v128.or(back, backMasks));
  }
  const clear = v128.or(v128.andnot(frontMasks, front), v128.andnot(backMasks, back));
  // `any_true` would be shorter, but Bun 0.5 miscompiles it.
  return u32((i64x2.extract_lane(clear, 0) | i64x2.extract_lane(clear, 1)) == 0);
}

@inline
function visitPairs(adding: bool, block: usize, low: u32): u32 {
  const clear =
    visitPair(adding, block, low, SALT0, SALT1) |
    visitPair(adding, block + 8, low, SALT2, SALT3) |
    visitPair(adding, block + 16, low, SALT4, SALT5) |
    visitPair(adding, block + 24, low, SALT6, SALT7);
  return u32(clear == 0);
}

/** Probes `count` of the HASHES. */
@inline
function visitKeys(adding: bool, count: u32): u32 {
  const blocks = blockCount;
  let presentKeys: u32 = 0;
  if (ASC_FEATURE_SIMD) {
    const frontSalts = v128.load(VECTORS);
    const backSalts = v128.load(VECTORS + 16);
    const powers = v128.load(VECTORS + 32);
    const firstBits = v128.load(VECTORS + 48);
    for (let key: u32 = 0; key < count; key++) {
      const hash = load<u64>(HASHES + (key << 3));
      const lows = i32x4.splat(<u32>hash);
      const front = masksOf(i32x4.mul(lows, frontSalts), powers, firstBits);
      const back = masksOf(i32x4.mul(lows, backSalts), powers, firstBits);
      const present = visitVectors(adding, blockOf(<u32>(hash >> 32), blocks), front, back);
      store<u8>(ANSWERS + key, present);
      presentKeys += present;
    }
  } else {
    for (let key: u32 = 0; key < count; key++) {
      const present = probeHash(adding, load<u32>(HASHES + (key << 3)), load<u32>(HASHES + 4 + (key << 3)));
      store<u8>(ANSWERS + key, present);
      presentKeys += present;
    }
  }
  return presentKeys;
}

export function probeHash(adding: bool, low: u32, high: u32): u32 {
  return visitPairs(adding, blockOf(high, blockCount), low);
}

export function probeKey(adding: bool, length: u32): u32 {
  return probeHash(adding, hashKey(length, 0, 0), load<u32>(HASHES + 4));
}

export function probeRun(adding: bool, count: u32): u32 {
  if (fetching) {
    for (let key: u32 = 0; key < count; key++) store<u32>(ADDRESSES + (key << 2), blockOf(load<u32>(HASHES + 4 + (key << 3)), blockCount));
    fetchAhead(count, 32);
  }
  return adding ? visitKeys(true, count) : visitKeys(false, count);
}
