// Work on ranges of a block's bits. Bit indexes can pass 2^32; word indexes cannot.
import type { Block } from '../kernel/memory/block';
import { popcount32 } from '../kernel/js/words';
import { popcount } from '../kernel/memory/words';

/** `select` skips ahead by spans of this many words, then by spans 16 times shorter, down to one. */
const LONGEST_SPAN = 16 ** 3;

export function wordOf(index: number): number {
  return (index / 32) | 0;
}

/** The bits of its word that lie below `index`. Shifts take their count modulo 32. */
function below(index: number): number {
  return ~(-1 << index);
}

export function lowestBit(word: number): number {
  return 31 - Math.clz32(word & -word);
}

/** The set bits of `index`'s word that lie below it. */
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

/** The index of the set bit that has `rank` set bits before it, or -1. */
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
  if (at === words.length) return -1;
  let word = words[at];
  for (; rank > 0; rank--) word &= word - 1;
  return at * 32 + lowestBit(word);
}
