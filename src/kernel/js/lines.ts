// The JS form of assembly/modules/lines.ts.
import { CR_ENDS, EXACT, RUN, TRIM } from '../abi/memory-map';
import type { Workspace } from '../memory/workspace';

export const LF = 0x0a;
export const CR = 0x0d;

export function isBlank(byte: number): boolean {
  return byte === 0x20 || byte === 0x09;
}

/** Whether a line ends with the byte at `at`. For CRLF that is the LF. */
export function endsLine(bytes: Uint8Array, at: number, mode: number): boolean {
  return bytes[at] === LF || (bytes[at] === CR && (mode & CR_ENDS) > 0 && bytes[at + 1] !== LF);
}

/** Where the key ends in the line [start, end), which is without the byte that ended it. */
export function keyEnd(bytes: Uint8Array, start: number, end: number, mode: number): number {
  if (mode !== EXACT && end > start && bytes[end - 1] === CR) end--;
  while (mode & TRIM && end > start && isBlank(bytes[end - 1])) end--;
  return end;
}

export function keyStart(bytes: Uint8Array, start: number, end: number, mode: number): number {
  while (mode & TRIM && start < end && isBlank(bytes[start])) start++;
  return start;
}

/** See `LineKernel.split`. */
export function split(workspace: Workspace, from: number, to: number, mode: number): number {
  const { text, textView, starts, ends, lineNumbers, hashes, state } = workspace;
  let count = 0;
  let lines = 0;
  let suspects = 0;
  let seen = 0;
  for (let at = from; at < to && lines < RUN; ) {
    // Looks at four bytes at a time. Subtracting borrows from the top bit of the first byte that is CR or below.
    const word = textView.getInt32(at, true);
    const controls = (word - 0x0e0e0e0e) & ~word & 0x80808080;
    seen |= word;
    if (controls === 0) {
      at += 4;
      continue;
    }
    at += (31 - Math.clz32(controls & -controls)) >> 3;
    if (text[at] === 0) seen = -1;
    if (at < to && endsLine(text, at, mode)) {
      const end = (ends[count] = keyEnd(text, from, at, mode));
      const start = (starts[count] = keyStart(text, from, end, mode));
      lineNumbers[count] = lines++;
      if (start < end || mode === EXACT) {
        if (seen & 0x80808080) hashes[suspects++] = count;
        count++;
      }
      seen = 0;
      from = at + 1;
    }
    at++;
  }
  state[0] = from;
  state[1] = lines;
  state[2] = suspects;
  return count;
}
