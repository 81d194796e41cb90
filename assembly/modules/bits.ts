// Implements BitKernel (src/kernel/memory/bits.ts): what only BitArray needs. Lengths are whole cache lines.
import { HASHES } from '../../src/kernel/abi/memory-map';

@inline
function countCacheLine(at: usize): u32 {
  if (ASC_FEATURE_SIMD) {
    // Highest address first: its bounds check then covers the other three.
    const back = i8x16.add(i8x16.popcnt(v128.load(at, 48)), i8x16.popcnt(v128.load(at, 32)));
    const front = i8x16.add(i8x16.popcnt(v128.load(at, 16)), i8x16.popcnt(v128.load(at, 0)));
    const pairs = i16x8.extadd_pairwise_i8x16_u(i8x16.add(front, back));
    // The multiplication adds up the four 16-bit fields in the top one.
    return <u32>(((i64x2.extract_lane(pairs, 0) + i64x2.extract_lane(pairs, 1)) * 0x0001000100010001) >>> 48);
  } else {
    let count: u64 = 0;
    for (const end = at + 64; at < end; at += 8) count += popcnt(load<u64>(at));
    return <u32>count;
  }
}

export function countCacheLines(at: usize, length: u32): void {
  let total: u32 = 0;
  for (let out: usize = 0, end = at + length; at < end; at += 64, out += 4) {
    total += countCacheLine(at);
    store<u32>(out, total, HASHES);
  }
}

@inline
function reversed(bytes: v128, toLow: v128, toHigh: v128, lowHalf: v128): v128 {
  return v128.or(i8x16.swizzle(toHigh, v128.and(bytes, lowHalf)), i8x16.swizzle(toLow, i8x16.shr_u(bytes, 4)));
}

export function reverseBits(at: usize, length: u32): void {
  const end = at + length;
  if (ASC_FEATURE_SIMD) {
    // Each half of a byte is looked up in a table of the 16 reversed halves.
    const toLow = i8x16(0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15);
    const toHigh = i8x16.shl(toLow, 4);
    const lowHalf = i8x16.splat(15);
    for (; at < end; at += 64) {
      // Highest address first: its bounds check then covers the other three.
      v128.store(at, reversed(v128.load(at, 48), toLow, toHigh, lowHalf), 48);
      v128.store(at, reversed(v128.load(at, 32), toLow, toHigh, lowHalf), 32);
      v128.store(at, reversed(v128.load(at, 16), toLow, toHigh, lowHalf), 16);
      v128.store(at, reversed(v128.load(at, 0), toLow, toHigh, lowHalf), 0);
    }
  } else {
    for (; at < end; at += 8) {
      let word = load<u64>(at);
      word = ((word >> 1) & 0x5555555555555555) | ((word & 0x5555555555555555) << 1);
      word = ((word >> 2) & 0x3333333333333333) | ((word & 0x3333333333333333) << 2);
      store<u64>(at, ((word >> 4) & 0x0f0f0f0f0f0f0f0f) | ((word & 0x0f0f0f0f0f0f0f0f) << 4));
    }
  }
}
