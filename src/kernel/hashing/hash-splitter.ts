import { mix } from '../js/layout';

/**
 * Divides 64-bit hashes evenly among up to 2^21 parts. It uses all 64 bits, so hashes that were already selected by
 * some of their bits still spread evenly. docs/binary-fuse-filter.md specifies it; saved filters depend on it.
 */
export class HashSplitter {
  constructor(readonly parts: number, readonly lowFactor: number, readonly highFactor: number) {}

  /** Each salt gives another division. Two splitters with one salt put the hashes in the same order. */
  static salted(parts: number, salt: number): HashSplitter {
    return new HashSplitter(parts, mix(2 * salt + 1) | 1, mix(2 * salt + 2) | 1);
  }

  partOf(low: number, high: number): number {
    const position = (Math.imul(low, this.lowFactor) + Math.imul(high, this.highFactor)) >>> 0;
    return ((position * this.parts) / 2 ** 32) | 0;
  }
}
