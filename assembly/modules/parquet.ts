// Implements ProbeKernel (src/kernel/probing/layout.ts) for Parquet's split-block filter.
import { ANSWERS, DATA, HASHES } from '../../src/kernel/abi/memory-map';
import { ADDRESSES, CACHED_BYTES, fetchAhead, hashKey, isZero, powersOfTwo } from '../probing';

// The specification's multipliers, one for each 32-bit word of a block.
const SALT0: u32 = 0x47b6137b;
const SALT1: u32 = 0x44974d91;
const SALT2: u32 = 0x8824ad5b;
const SALT3: u32 = 0xa2b7289d;
const SALT4: u32 = 0x705495c7;
const SALT5: u32 = 0x2df1424b;
const SALT6: u32 = 0x9efc4947;
const SALT7: u32 = 0x5c6bfb31;

let blockCount: u64 = 0;
let fetching = false;

/** A Parquet filter is always one whole window, with the seed 0. */
export function configure(_firstByte: f64, byteLength: f64): void {
  blockCount = <u64>byteLength >> 5;
  fetching = byteLength > CACHED_BYTES;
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
 * `1 << n` in each lane, where n is the top five bits of the product. WASM cannot shift lanes by different amounts,
 * so each of a lane's four bytes looks up n minus its own first bit in a table of powers of two.
 */
@inline
function masksOf(lows: v128, salts: v128): v128 {
  const shifts = i32x4.mul(i32x4.shr_u(i32x4.mul(lows, salts), 27), i32x4.splat(0x01010101));
  return v128.swizzle(powersOfTwo(), i8x16.sub(shifts, i32x4.splat(0x18100800)));
}

@inline
function visitBlock(adding: bool, block: usize, low: u32): u32 {
  if (ASC_FEATURE_SIMD) {
    const backMasks = masksOf(i32x4.splat(low), i32x4(SALT4, SALT5, SALT6, SALT7));
    const frontMasks = masksOf(i32x4.splat(low), i32x4(SALT0, SALT1, SALT2, SALT3));
    const back = v128.load(block + 16);
    const front = v128.load(block);
    if (adding) {
      v128.store(block + 16, v128.or(back, backMasks));
      v128.store(block, v128.or(front, frontMasks));
    }
    return isZero(v128.or(v128.andnot(frontMasks, front), v128.andnot(backMasks, back)));
  }
  const clear =
    visitPair(adding, block, low, SALT0, SALT1) |
    visitPair(adding, block + 8, low, SALT2, SALT3) |
    visitPair(adding, block + 16, low, SALT4, SALT5) |
    visitPair(adding, block + 24, low, SALT6, SALT7);
  return u32(clear == 0);
}

export function probeHash(adding: bool, low: u32, high: u32): u32 {
  return visitBlock(adding, blockOf(high, blockCount), low);
}

export function probeKey(adding: bool, length: u32): u32 {
  return probeHash(adding, hashKey(length, 0, 0), load<u32>(HASHES + 4));
}

@inline
function visitRun(adding: bool, count: u32): u32 {
  const blocks = blockCount;
  let presentKeys: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const hash = load<u64>(HASHES + (key << 3));
    const present = visitBlock(adding, blockOf(<u32>(hash >> 32), blocks), <u32>hash);
    store<u8>(ANSWERS + key, present);
    presentKeys += present;
  }
  return presentKeys;
}

export function probeRun(adding: bool, count: u32): u32 {
  if (fetching) {
    for (let key: u32 = 0; key < count; key++) store<u32>(ADDRESSES + (key << 2), blockOf(load<u32>(HASHES + 4 + (key << 3)), blockCount));
    fetchAhead(count, 32);
  }
  return adding ? visitRun(true, count) : visitRun(false, count);
}
