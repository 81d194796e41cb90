// The JS form of assembly/modules/words.ts. It takes arrays where that takes addresses.
import { AND, OR, XOR } from '../abi/memory-map';

export function popcount32(word: number): number {
  word = (word - ((word >>> 1) & 0x55555555)) | 0;
  word = ((word & 0x33333333) + ((word >>> 2) & 0x33333333)) | 0;
  return Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function popcountWords(words: Int32Array, from: number, to: number): number {
  let count = 0;
  let i = from;
  // A carry-save adder folds three words into two, which saves a third of the counting.
  for (; i + 2 < to; i += 3) {
    const a = words[i];
    const b = words[i + 1];
    const c = words[i + 2];
    count += popcount32(a ^ b ^ c) + 2 * popcount32((a & b) | ((a ^ b) & c));
  }
  for (; i < to; i++) count += popcount32(words[i]);
  return count;
}

function apply(operation: number, a: number, b: number): number {
  if (operation === AND) return a & b;
  if (operation === OR) return a | b;
  return operation === XOR ? a ^ b : a & ~b;
}

/** `length` is a multiple of 4. */
export function combineWords(operation: number, target: Int32Array, source: Int32Array, length: number): void {
  for (let i = 0; i < length; i += 4) {
    target[i] = apply(operation, target[i], source[i]);
    target[i + 1] = apply(operation, target[i + 1], source[i + 1]);
    target[i + 2] = apply(operation, target[i + 2], source[i + 2]);
    target[i + 3] = apply(operation, target[i + 3], source[i + 3]);
  }
}

export function invertWords(words: Int32Array, length: number): void {
  for (let i = 0; i < length; i++) words[i] = ~words[i];
}

export function popcountCombinedWords(operation: number, a: Int32Array, b: Int32Array, length: number): number {
  let count = 0;
  for (let i = 0; i < length; i++) count += popcount32(apply(operation, a[i], b[i]));
  return count;
}
