// Hashes the lines of UTF-8 text where they lie, a run at a time.
import { checkBytes, checkOptions, typeError } from '../../check';
import type { Hasher } from '../hashing/hasher';
import type { LineKernel } from '../interfaces';
import { keyEnd, keyStart, LF, linesTwin } from '../js/lines';
import { STRIP, TRIM } from '../abi/memory-map';
import { linesBinary } from '../wasm/binaries';
import type { Workspace } from '../memory/workspace';

/** How a line of text becomes a key. */
export interface LineOptions {
  /** Whether the spaces and tabs around a line are dropped from its key. The default is true. */
  trim?: boolean;
}

/** What is known of each key in a run of lines. It is valid only during the visitor's call. */
export interface LineRun {
  readonly hashes: Int32Array;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  readonly lineNumbers: Int32Array;
}

/**
 * Called for each run of `count` keys. Key `i` is line `firstLine + run.lineNumbers[i]`, and lies from
 * `offset + run.starts[i]` to `offset + run.ends[i]` in the text.
 */
export type LineVisitor = (count: number, firstLine: number, offset: number, run: LineRun) => void;

/** How much text is staged at a time: the first-level cache holds it from splitting to hashing. */
const WINDOW_BYTES = 32 * 1024;

export function lineKernelIn(workspace: Workspace): LineKernel {
  return workspace.memory ? workspace.kernel<LineKernel>(linesBinary) : linesTwin;
}

export function checkTrim(options: LineOptions = {}): boolean {
  const { trim = true } = checkOptions(options, ['trim']);
  if (typeof trim !== 'boolean') throw typeError('trim', 'a boolean', trim);
  return trim;
}

/** Drops a byte order mark from the start of a text, and refuses one that shows it to be UTF-16. */
export function withoutBom(text: Uint8Array | ArrayBuffer): Uint8Array {
  const bytes = checkBytes('lines', text);
  const mark = (bytes[0] << 8) | bytes[1];
  if (mark === 0xfffe || mark === 0xfeff) throw new RangeError('lines must be UTF-8, got text that is UTF-16');
  return mark === 0xefbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
}

/**
 * Hashes every non-empty line of `bytes`, which has no byte order mark, and returns the number of
 * lines, empty ones included. `visit` may probe, but must not hash: that would overwrite the text.
 */
export function hashLines(
  hasher: Hasher,
  bytes: Uint8Array,
  trim: boolean,
  seedLow: number,
  seedHigh: number,
  visit: LineVisitor
): number {
  const { scratch } = hasher;
  const { text, state } = scratch;
  const kernel = lineKernelIn(scratch);
  let lines = 0;
  for (let offset = 0; offset < bytes.length; ) {
    let length = Math.min(WINDOW_BYTES, bytes.length - offset);
    text.set(bytes.subarray(offset, offset + length));
    if (offset + length < bytes.length) length = text.lastIndexOf(LF, length - 1) + 1;
    else if (text[length - 1] !== LF) text[length++] = LF;

    for (let from = 0; from < length; ) {
      const count = kernel.split(from, length, trim ? TRIM : STRIP);
      const firstLine = lines;
      from = state[0];
      lines += state[1];
      hasher.kernel.hashRun(count, seedLow, seedHigh);
      if (count > 0) visit(count, firstLine, offset, scratch);
    }
    offset +=
      length ||
      hashLongLine(hasher, bytes.subarray(offset), trim, seedLow, seedHigh, (count) => {
        if (count > 0) visit(count, lines, offset, scratch);
        lines++;
      });
  }
  return lines;
}

/** `hashLines` for a whole text and its options, as users pass them to `addLines` and the like. */
export function hashText(
  hasher: Hasher,
  text: Uint8Array | ArrayBuffer,
  options: LineOptions | undefined,
  seed: number,
  visit: LineVisitor
): number {
  return hashLines(hasher, withoutBom(text), checkTrim(options), seed | 0, 0, visit);
}

/** Hashes the first line of `bytes`, which is longer than a window, as a run of its own. Returns its length. */
function hashLongLine(
  hasher: Hasher,
  bytes: Uint8Array,
  trim: boolean,
  seedLow: number,
  seedHigh: number,
  visit: (count: number) => void
): number {
  const { scratch } = hasher;
  let length = WINDOW_BYTES;
  while (length < bytes.length && bytes[length] !== LF) length++;
  const end = keyEnd(bytes, 0, length, trim);
  const start = keyStart(bytes, 0, end, trim);
  scratch.hashes[0] = hasher.hash(bytes.subarray(start, end), seedLow, seedHigh);
  scratch.starts[0] = start;
  scratch.ends[0] = end;
  scratch.lineNumbers[0] = 0;
  visit(start < end ? 1 : 0);
  return length + 1;
}
