// Implements WordKernel (src/kernel/interfaces.ts). Lengths are whole cache lines.
import { AND, AND_NOT, OR, XOR } from '../../src/kernel/abi/memory-map';

/** A byte lane gains at most 32 for each cache line, so seven cache lines cannot overflow it. */
const BYTES_PER_SUM: u32 = 7 * 64;

export function popcount(at: usize, length: u32): f64 {
  const end = at + length;
  let total: u64 = 0;
  if (ASC_FEATURE_SIMD) {
    let totals = i64x2.splat(0);
    while (at < end) {
      let sums = i8x16.splat(0);
      for (const stop = min(end, at + BYTES_PER_SUM); at < stop; at += 64) {
        // Highest address first: its bounds check then covers the other three.
        const back = i8x16.add(i8x16.popcnt(v128.load(at, 48)), i8x16.popcnt(v128.load(at, 32)));
        const front = i8x16.add(i8x16.popcnt(v128.load(at, 16)), i8x16.popcnt(v128.load(at, 0)));
        sums = i8x16.add(sums, i8x16.add(front, back));
      }
      totals = i32x4.add(totals, i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(sums)));
    }
    total += <u32>i32x4.extract_lane(totals, 0);
    total += <u32>i32x4.extract_lane(totals, 1);
    total += <u32>i32x4.extract_lane(totals, 2);
    total += <u32>i32x4.extract_lane(totals, 3);
  } else {
    for (; at < end; at += 16) total += popcnt(load<u64>(at, 8)) + popcnt(load<u64>(at));
  }
  return <f64>total;
}

@inline
function applyToVector(operation: i32, a: v128, b: v128): v128 {
  if (operation == AND) return v128.and(a, b);
  if (operation == OR) return v128.or(a, b);
  return operation == XOR ? v128.xor(a, b) : v128.andnot(a, b);
}

@inline
function applyToWord(operation: i32, a: u64, b: u64): u64 {
  if (operation == AND) return a & b;
  if (operation == OR) return a | b;
  return operation == XOR ? a ^ b : a & ~b;
}

@inline
function sweep(operation: i32, target: usize, source: usize, length: u32): void {
  const end = target + length;
  if (ASC_FEATURE_SIMD) {
    for (; target < end; target += 64, source += 64) {
      v128.store(target, applyToVector(operation, v128.load(target, 48), v128.load(source, 48)), 48);
      v128.store(target, applyToVector(operation, v128.load(target, 32), v128.load(source, 32)), 32);
      v128.store(target, applyToVector(operation, v128.load(target, 16), v128.load(source, 16)), 16);
      v128.store(target, applyToVector(operation, v128.load(target, 0), v128.load(source, 0)), 0);
    }
  } else {
    for (; target < end; target += 8, source += 8) {
      store<u64>(target, applyToWord(operation, load<u64>(target), load<u64>(source)));
    }
  }
}

export function combine(operation: i32, target: usize, source: usize, length: u32): void {
  // A constant operation in each call leaves no branch inside the inlined loop.
  if (operation == AND) sweep(AND, target, source, length);
  else if (operation == OR) sweep(OR, target, source, length);
  else if (operation == XOR) sweep(XOR, target, source, length);
  else sweep(AND_NOT, target, source, length);
}
