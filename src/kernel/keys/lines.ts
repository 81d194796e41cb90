// Hashes the lines of UTF-8 text where they lie, a run at a time.
import { checkBytes, checkOptions, typeError } from '../../check';
import { backendInfo } from '../backend';
import type { Hasher } from '../hashing/hasher';
import type { LineKernel } from '../interfaces';
import { endsLine, keyEnd, keyStart, LF, split } from '../js/lines';
import { CR_ENDS, RUN, TRIM, UTF8_ONLY } from '../abi/memory-map';
import { linesBinary } from '../wasm/binaries';
import type { Workspace } from '../memory/workspace';

/** How a line of text becomes a key. */
export interface LineOptions {
  /** Whether the spaces and tabs around a line are dropped from its key. The default is true. */
  trim?: boolean;
  /**
   * An encoding that `TextDecoder` knows, such as `'latin1'` or `'utf-16le'`, or `'bytes'` to take any bytes as they
   * are. Without it, the text must be UTF-8 with no NUL.
   */
  encoding?: string;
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
export const WINDOW_BYTES = 32 * 1024;

export function lineKernelIn(workspace: Workspace): LineKernel {
  if (workspace.memory && backendInfo().simd) return workspace.kernel<LineKernel>(linesBinary);
  return { split: (from, to, mode) => split(workspace, from, to, mode) };
}

/** The flags with which `scanLines` is to split text, once that is decoded. */
export function modeOf(options: LineOptions): number {
  const { trim = true, encoding } = checkOptions(options, ['trim', 'encoding']);
  if (typeof trim !== 'boolean') throw typeError('trim', 'a boolean', trim);
  return CR_ENDS | (trim ? TRIM : 0) | (encoding === 'bytes' ? 0 : UTF8_ONLY);
}

export function withoutBom(bytes: Uint8Array): Uint8Array {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
}

/** Refuses a line that is not UTF-8 or has a NUL. `TextDecoder` would take many times as long to tell. */
function checkUtf8(bytes: Uint8Array, at: number, end: number, line: number): void {
  while (at < end) {
    const lead = bytes[at++];
    if (lead > 0 && lead < 0x80) continue;
    if (lead > 0xc1 && lead < 0xe0 && bytes[at] >> 6 === 2) {
      at++;
      continue;
    }
    // The range of the second byte rules out overlong forms, surrogates and what lies past U+10FFFF.
    let min = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
    let max = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
    let more = lead;
    do {
      const byte = bytes[at++];
      if (!(lead > 0xc1 && lead < 0xf5 && byte >= min && byte <= max)) {
        throw Object.assign(new RangeError(`line ${line} is not UTF-8: name its encoding`), { line });
      }
      min = 0x80;
      max = 0xbf;
    } while ((more <<= 1) & 0x40);
  }
}

/**
 * Calls `visit` for each run of the non-empty lines in `bytes`, and returns the number of lines, empty ones included.
 * A line that is too long to be staged is a run of its own, which `visit` is also given as `longKey`.
 * With UTF8_ONLY, a bad line throws a RangeError whose `line` counts from 1.
 */
export function scanLines(
  workspace: Workspace,
  bytes: Uint8Array,
  mode: number,
  visit: (count: number, firstLine: number, offset: number, longKey?: Uint8Array) => void
): number {
  const { text, state, starts, ends, lineNumbers, hashes: suspects } = workspace;
  const kernel = lineKernelIn(workspace);
  let lines = 0;
  for (let offset = 0, from; offset < bytes.length; offset += from) {
    // One byte more than the window shows whether a CR at its end is part of a CRLF.
    const staged = bytes.subarray(offset, offset + WINDOW_BYTES + 1);
    text.set(staged);
    text[staged.length] = LF;
    const to = Math.min(WINDOW_BYTES, staged.length + +(staged[staged.length - 1] !== LF));
    from = 0;
    for (let passed = RUN; passed === RUN; lines += passed) {
      const count = kernel.split(from, to, mode);
      from = state[0];
      passed = state[1];
      for (let i = 0; mode & UTF8_ONLY && i < state[2]; i++) {
        const key = suspects[i];
        checkUtf8(text, starts[key], ends[key], lines + lineNumbers[key] + 1);
      }
      if (count > 0) visit(count, lines, offset);
    }
    if (from > 0) continue;
    while (from < bytes.length - offset && !endsLine(bytes, offset + from, mode)) from++;
    const line = bytes.subarray(offset, offset + from++);
    ends[0] = keyEnd(line, 0, line.length, mode);
    starts[0] = keyStart(line, 0, ends[0], mode);
    lineNumbers[0] = 0;
    if (mode & UTF8_ONLY) checkUtf8(line, 0, line.length, lines + 1);
    if (starts[0] < ends[0]) visit(1, lines, offset, line.subarray(starts[0], ends[0]));
    lines++;
  }
  return lines;
}

/** Like `scanLines`, and hashes each run. `visit` may probe, but must not hash: that would overwrite the text. */
export function hashLines(
  hasher: Hasher,
  bytes: Uint8Array,
  mode: number,
  seedLow: number,
  seedHigh: number,
  visit: LineVisitor
): number {
  const { scratch } = hasher;
  return scanLines(scratch, bytes, mode, (count, firstLine, offset, longKey) => {
    if (longKey) scratch.hashes[0] = hasher.hash(longKey, seedLow, seedHigh);
    else hasher.kernel.hashRun(count, seedLow, seedHigh);
    visit(count, firstLine, offset, scratch);
  });
}

/** `hashLines` for a whole text and its options, as users pass them to `addLines` and the like. */
export function hashText(
  hasher: Hasher,
  text: Uint8Array | ArrayBuffer,
  options: LineOptions | undefined = {},
  seed: number,
  visit: LineVisitor
): number {
  const mode = modeOf(options);
  const { encoding } = options;
  let bytes = checkBytes('lines', text);
  if (encoding !== undefined && mode & UTF8_ONLY) {
    bytes = new TextEncoder().encode(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  }
  return hashLines(hasher, withoutBom(bytes), mode, seed | 0, 0, visit);
}
