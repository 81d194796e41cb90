// The twin of assembly/modules/lines.ts.
import type { LineKernel } from '../interfaces';
import { EXACT, RUN, TRIM } from '../abi/memory-map';
import { jsScratch, textView } from './scratch';

export const LF = 0x0a;
const CR = 0x0d;

function isBlank(byte: number): boolean {
  return byte === 0x20 || byte === 0x09;
}

/** Where the key ends in the line [start, end), which is without its line feed. */
export function keyEnd(bytes: Uint8Array, start: number, end: number, trim: boolean): number {
  if (end > start && bytes[end - 1] === CR) end--;
  while (trim && end > start && isBlank(bytes[end - 1])) end--;
  return end;
}

export function keyStart(bytes: Uint8Array, start: number, end: number, trim: boolean): number {
  while (trim && start < end && isBlank(bytes[start])) start++;
  return start;
}

/** Looks at four bytes at a time: a line feed leaves a zero byte, and a zero byte borrows. */
function findLineFeed(at: number): number {
  for (; ; at += 4) {
    const word = textView.getInt32(at, true) ^ 0x0a0a0a0a;
    const found = (word - 0x01010101) & ~word & 0x80808080;
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
}

export const linesTwin: LineKernel = {
  split(from, to, mode) {
    const { text, starts, ends, lineNumbers, state } = jsScratch;
    let count = 0;
    let lines = 0;
    for (; from < to && lines < RUN; lines++) {
      const lineFeed = findLineFeed(from);
      const end = mode === EXACT ? lineFeed : keyEnd(text, from, lineFeed, mode === TRIM);
      const start = keyStart(text, from, end, mode === TRIM);
      from = lineFeed + 1;
      if (start === end && mode !== EXACT) continue;
      starts[count] = start;
      ends[count] = end;
      lineNumbers[count++] = lines;
    }
    state[0] = from;
    state[1] = lines;
    return count;
  },
};
