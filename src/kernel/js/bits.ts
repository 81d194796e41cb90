// The JS form of assembly/modules/bits.ts.
import { CACHE_LINE_BYTES } from '../abi/memory-map';
import { popcountWords } from './words';

const LINE_WORDS = CACHE_LINE_BYTES / 4;

/** Writes a running total of set bits to `totals` after each cache line in [from, to). */
export function countCacheLinesOf(words: Int32Array, from: number, to: number, totals: Int32Array): void {
  for (let line = from, total = 0; line < to; line++) {
    totals[line - from] = total += popcountWords(words, line * LINE_WORDS, (line + 1) * LINE_WORDS);
  }
}

/** Reverses the order of the bits in each byte of the first `length` words. */
export function reverseBitsOf(words: Int32Array, length: number): void {
  for (let i = 0; i < length; i++) {
    let word = words[i];
    word = ((word >>> 1) & 0x55555555) | ((word & 0x55555555) << 1);
    word = ((word >>> 2) & 0x33333333) | ((word & 0x33333333) << 2);
    words[i] = ((word >>> 4) & 0x0f0f0f0f) | ((word & 0x0f0f0f0f) << 4);
  }
}
