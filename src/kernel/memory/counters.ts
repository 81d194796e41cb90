// Word operations over blocks of 4-bit counters. The low and high halves of the bytes are handled separately, which
// leaves room for carries.
import type { Cells } from '../probing/layout';
import type { Block } from './block';
import { popcount32 } from '../js/words';
import { OR } from '../abi/memory-map';

const LOW_HALVES = 0x0f0f0f0f;
const ONES = 0x01010101;

/** Fills the low half of each byte whose fifth bit is set. */
function maskOfCarries(halves: number): number {
  return Math.imul((halves >> 4) & ONES, 15);
}

function combineHalves(operation: number, a: number, b: number): number {
  if (operation === OR) return ((a + b) | maskOfCarries(a + b)) & LOW_HALVES;
  const atLeastB = maskOfCarries((a | (ONES << 4)) - b);
  return (b & atLeastB) | (a & ~atLeastB);
}

/** OR adds the counters, stopping at 15. AND keeps the smaller of each pair. */
function combineCounters(operation: number, { words }: Block, { words: source }: Block): void {
  for (let i = 0; i < words.length; i++) {
    const a = words[i];
    const b = source[i];
    const upper = combineHalves(operation, (a >> 4) & LOW_HALVES, (b >> 4) & LOW_HALVES);
    words[i] = (upper << 4) | combineHalves(operation, a & LOW_HALVES, b & LOW_HALVES);
  }
}

function countInWord(word: number): number {
  const pairs = word | (word >> 2);
  return popcount32((pairs | (pairs >> 1)) & 0x11111111);
}

function countInBlock({ words }: Block): number {
  let count = 0;
  for (let i = 0; i < words.length; i++) count += countInWord(words[i]);
  return count;
}

export const COUNTERS: Cells = { bits: 4, countInWord, countInBlock, combine: combineCounters };
