// With SIMD: the probes of one visit to a cache line, tested all at once.
import { PROBE_WORK } from '../src/kernel/abi/probing';
import { nextProbe } from './layout';
import { powersOfTwo } from './probing';

/**
 * The eight factors that turn a visit's state into its probes. With fewer than eight probes, the last factor repeats.
 */
export const FACTORS = PROBE_WORK + 5 * 1024;
export const POWERS = FACTORS + 32;

/** Fills FACTORS and POWERS, from which a caller of `testLine` loads its three vectors. */
@inline
export function prepareVectors(probes: u32): void {
  for (let i: u32 = 0, factor: u32 = 1; i < 8; i++) {
    if (i < probes) factor = nextProbe(factor);
    store<u32>(FACTORS + (i << 2), factor);
  }
  v128.store(POWERS, powersOfTwo());
}

/** Works out all the probes at once, and picks their bytes from the line's four vectors. */
@inline
export function testLine(line: usize, state: u32, frontFactors: v128, backFactors: v128, powers: v128): u32 {
  const states = i32x4.splat(state);
  const front = i32x4.mul(states, frontFactors);
  const back = i32x4.mul(states, backFactors);
  const probes = v128.shuffle<u16>(front, back, 1, 3, 5, 7, 9, 11, 13, 15);
  const wanted = v128.swizzle(powers, i16x8.shr_u(i16x8.shl(probes, 6), 13));
  // A swizzle gives 0 for an index outside 0 to 15, so each byte comes from just one of the four.
  const index = i16x8.shr_u(probes, 10);
  const first = v128.swizzle(v128.load(line), index);
  const second = v128.swizzle(v128.load(line + 16), v128.xor(index, i8x16.splat(16)));
  const third = v128.swizzle(v128.load(line + 32), v128.xor(index, i8x16.splat(32)));
  const fourth = v128.swizzle(v128.load(line + 48), v128.xor(index, i8x16.splat(48)));
  const missing = v128.andnot(wanted, v128.or(v128.or(first, second), v128.or(third, fourth)));
  // Only the low byte of each 16-bit lane stands for a probe.
  return u32(((i64x2.extract_lane(missing, 0) | i64x2.extract_lane(missing, 1)) & 0x00ff00ff00ff00ff) == 0);
}
