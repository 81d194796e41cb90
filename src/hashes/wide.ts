// Converts seeds and digests between bigints and 32-bit words. Views of one buffer beat bigint arithmetic.
import { checkSeed, numberError, rangeError } from '../check';

const wide = /* @__PURE__ */ new BigUint64Array(2);
/** The words of a 128-bit digest, lowest first. */
export const words128 = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ (() => wide.buffer)());
/** The words of a 64-bit seed or digest, lowest first. */
export const words64 = /* @__PURE__ */ words128.subarray(0, 2);

/** Checks a 32-bit seed, and returns it signed. */
export function seed32(seed: number): number {
  return (seed === 0 ? 0 : checkSeed(seed)) | 0;
}

/** Checks a 64-bit seed, and leaves it in `words64`. */
export function splitSeed64(seed: number | bigint): void {
  if (seed === 0) {
    words64[0] = words64[1] = 0;
  } else if (typeof seed === 'bigint') {
    wide[0] = seed;
    if (wide[0] !== seed) throw rangeError('seed', 'from 0 to 2^64 - 1', seed);
  } else if (Number.isSafeInteger(seed) && seed > 0) {
    words64[0] = seed;
    words64[1] = seed / 2 ** 32;
  } else {
    throw numberError('seed', 'a safe integer from 0, or a bigint', seed);
  }
}

/** The unsigned value of `words64`. */
export function join64(): bigint {
  return wide[0];
}

/** The unsigned value of `words128`. */
export function join128(): bigint {
  return (wide[1] << 64n) | wide[0];
}
