// 64-bit arithmetic on signed 32-bit halves. BigInt would allocate at every step.

export function rotl32(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}

/** One half of a 64-bit value rotated left by fewer than 32 bits, given that half and the other. */
export function rotlHalf(half: number, other: number, bits: number): number {
  return (half << bits) | (other >>> (32 - bits));
}

/** The carry out of `sum = a + b`. */
export function carry(sum: number, a: number): number {
  return +(sum >>> 0 < a >>> 0);
}

/** The high half of the 64-bit product. The low half is `Math.imul(aLow, bLow)`. */
export function mulHigh(aLow: number, aHigh: number, bLow: number, bHigh: number): number {
  // The floating-point product is off by less than 2^11. So subtracting the exact low half and rounding gives the exact
  // high half.
  const overflow = ((aLow >>> 0) * (bLow >>> 0) - (Math.imul(aLow, bLow) >>> 0)) / 4294967296 + 0.5;
  return ((overflow | 0) + Math.imul(aLow, bHigh) + Math.imul(aHigh, bLow)) | 0;
}
