// The textbook formulas for a filter of m bits, k hashes and n keys.
import { checkRate, numberError } from '../check';

function checkPositive(name: string, value: number): number {
  if (Number.isFinite(value) && value > 0) return value;
  throw numberError(name, 'a finite number above 0', value);
}

/** The bits that `n` keys need at the error rate `p`: −n·ln p / (ln 2)², rounded up. */
export function optimalBits(n: number, p: number): number {
  return Math.ceil((-checkPositive('n', n) * Math.log(checkRate('p', p))) / Math.LN2 ** 2);
}

/** The best number of hashes for `n` keys in `m` bits: (m / n)·ln 2, not rounded. */
export function optimalHashes(m: number, n: number): number {
  return (checkPositive('m', m) / checkPositive('n', n)) * Math.LN2;
}

/** The error rate of `m` bits and `k` hashes once they hold `n` keys: (1 − e^(−k·n / m))^k. */
export function falsePositiveRate(m: number, k: number, n: number): number {
  const load = (checkPositive('k', k) * (n === 0 ? 0 : checkPositive('n', n))) / checkPositive('m', m);
  return (-Math.expm1(-load)) ** k;
}
