// Counts, fills, searches and copies ranges of a block's bits. A bit index can pass 2^32, but a word index cannot.
import type { Block } from '../kernel/memory/block';
import { popcount32 } from '../kernel/js/words';
import { popcount } from '../kernel/memory/words';

/** `select` skips ahead by spans of this many words, then by spans 16 times shorter, down to one. */
const LONGEST_SPAN = 16 ** 3;

export function wordOf(index: number): number {
  return (index / 32) | 0;
}

/** A mask of the bits below `index` in its word. JS takes a shift count modulo 32. */
export function below(index: number): number {
  return ~(-1 << index);
}

export function lowestBit(word: number): number {
  return 31 - Math.clz32(word & -word);
}

/** How many bits are set below `index` in its word. */
function countBelow(words: Int32Array, index: number): number {
  return index & 31 && popcount32(words[wordOf(index)] & below(index));
}

export function countRange(block: Block, start: number, end: number): number {
  return popcount(block, wordOf(start), wordOf(end)) - countBelow(block.words, start) + countBelow(block.words, end);
}

function fillMask(words: Int32Array, at: number, mask: number, value: boolean): void {
  if (mask !== 0) words[at] = value ? words[at] | mask : words[at] & ~mask;
}

export function fillRange({ words, bytes }: Block, value: boolean, start: number, end: number): void {
  const first = wordOf(start);
  const last = wordOf(end);
  if (first === last) return fillMask(words, first, below(end) & ~below(start), value);
  fillMask(words, first, ~below(start), value);
  bytes.fill(value ? 0xff : 0, (first + 1) * 4, last * 4);
  fillMask(words, last, below(end), value);
}

/** The first index in [from, length) whose bit is set once its word is XORed with `flip`, or -1. */
export function findBit(words: Int32Array, from: number, length: number, flip: number): number {
  if (from >= length) return -1;
  const last = wordOf(length - 1);
  let at = wordOf(from);
  let word = (words[at] ^ flip) & ~below(from);
  while (word === 0 && at < last) word = words[++at] ^ flip;
  const index = at * 32 + lowestBit(word);
  return word !== 0 && index < length ? index : -1;
}

/** The last index at or before `from` whose bit is set, or -1. `from` is an index in `words`, or -1. */
export function findPreviousSetBit(words: Int32Array, from: number): number {
  if (from < 0) return -1;
  let at = wordOf(from);
  let word = words[at] & ~(-2 << from);
  while (word === 0 && at > 0) word = words[--at];
  return word === 0 ? -1 : at * 32 + 31 - Math.clz32(word);
}

/** The set bit of a word that has `rank` set bits below it. There must be one. */
export function selectInWord(word: number, rank: number): number {
  // Counts each pair of bits, each four, and each eight. The multiplication turns the last into running totals.
  const twos = (word - ((word >>> 1) & 0x55555555)) | 0;
  const fours = ((twos & 0x33333333) + ((twos >>> 2) & 0x33333333)) | 0;
  const totals = Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101);
  // Narrows down to a byte, then by halves. It uses masks, since the processor could not predict branches here.
  const bytesPassed = ((Math.imul(rank, 0x01010101) | 0x80808080) - totals) & 0x80808080;
  let bit = Math.imul(bytesPassed >>> 7, 0x08080808) >>> 24;
  rank = (rank - (((totals << 8) >>> bit) & 0xff)) | 0;
  let count = (fours >>> bit) & 15;
  let passed = (count - rank - 1) >> 31;
  bit += passed & 4;
  rank = (rank - (passed & count)) | 0;
  count = (twos >>> bit) & 3;
  passed = (count - rank - 1) >> 31;
  bit += passed & 2;
  rank = (rank - (passed & count)) | 0;
  return bit + (((((word >>> bit) & 1) - rank - 1) >> 31) & 1);
}

/** The index of the set bit that has `rank` set bits before it, or -1. It scans from the start. */
export function selectBit(block: Block, rank: number): number {
  const { words } = block;
  let at = 0;
  for (let span = LONGEST_SPAN; span >= 1; span /= 16) {
    for (; at + span <= words.length; at += span) {
      const count = popcount(block, at, at + span);
      if (count > rank) break;
      rank -= count;
    }
  }
  return at === words.length ? -1 : at * 32 + selectInWord(words[at], rank);
}

/** Copies the bits [start, end) of `source` to the start of `target`, which is clear. */
export function copyRange(source: Block, start: number, end: number, target: Block): void {
  const length = end - start;
  if (start % 8 === 0) {
    target.bytes.set(source.bytes.subarray(start / 8, Math.ceil(end / 8)));
  } else {
    const { words: from } = source;
    const { words: to } = target;
    const shift = start & 31;
    const first = wordOf(start);
    const count = Math.ceil(length / 32);
    for (let i = 0, word = from[first]; i < count; i++) {
      const next = first + i + 1 < from.length ? from[first + i + 1] : 0;
      to[i] = (word >>> shift) | (next << -shift);
      word = next;
    }
  }
  clearTail(target, length);
}

/** Clears the rest of the word in which an array of `length` bits ends. */
export function clearTail(block: Block, length: number): void {
  fillRange(block, false, length, Math.ceil(length / 32) * 32);
}
