// The SIMD form of ./fuse-slots, for four keys at a time.
import { SEED_BYTES } from '../src/kernel/abi/fuse';

/** A slot is read with one 32-bit load, and may start up to seven bits into it. */
export const MAX_LANE_BITS: u32 = 25;

@inline
function times(values: v128, factor: u32): v128 {
  return i32x4.mul(values, i32x4.splat(factor));
}

@inline
function foldDown(values: v128, shift: i32): v128 {
  return v128.xor(values, i32x4.shr_u(values, shift));
}

/** The top half of each lane's 64-bit product. */
@inline
export function scaleTo(values: v128, ranges: v128): v128 {
  const front = i64x2.extmul_low_i32x4_u(values, ranges);
  return v128.shuffle<u32>(front, i64x2.extmul_high_i32x4_u(values, ranges), 1, 3, 5, 7);
}

/** The 32 bits at each of four addresses. */
@inline
export function gather(addresses: v128): v128 {
  let words = i32x4.splat(load<u32>(i32x4.extract_lane(addresses, 0)));
  words = i32x4.replace_lane(words, 1, load<u32>(i32x4.extract_lane(addresses, 1)));
  words = i32x4.replace_lane(words, 2, load<u32>(i32x4.extract_lane(addresses, 2)));
  return i32x4.replace_lane(words, 3, load<u32>(i32x4.extract_lane(addresses, 3)));
}

@inline
export function statesOf(lows: v128, highs: v128, seeds: v128): v128 {
  let values = i32x4.add(v128.xor(lows, seeds), i32x4.mul(highs, seeds));
  values = times(foldDown(values, 16), 0x21f0aaad);
  values = times(foldDown(values, 15), 0x735a2d97);
  return foldDown(values, 15);
}

@inline
export function laterSlots(index: u32, firsts: v128, states: v128, highs: v128, length: u32): v128 {
  const stirred = times(i32x4.add(states, highs), 0x93d765dd);
  const offsets = index == 1 ? states : index == 2 ? i32x4.shr_u(stirred, 21) : i32x4.shr_u(stirred, 10);
  return v128.xor(i32x4.add(firsts, i32x4.splat(index * length)), v128.and(offsets, i32x4.splat(length - 1)));
}

@inline
export function slotAddresses(shards: v128, slots: v128, bits: u32): v128 {
  return i32x4.add(i32x4.add(shards, i32x4.splat(SEED_BYTES)), i32x4.shr_u(times(slots, bits), 3));
}

/**
 * The factors that shift each loaded word so that its slot begins at bit 7. SIMD cannot shift each lane by a different
 * amount, so this multiplies instead. A swizzle gives 0 for an index over 15, which clears a factor's upper bytes.
 */
@inline
export function aligningFactors(slots: v128, bits: u32): v128 {
  const indexes = v128.or(v128.and(times(slots, bits), i32x4.splat(7)), i32x4.splat(0xffffff00));
  return v128.swizzle(i64x2.splat(0x0102040810204080), indexes);
}
