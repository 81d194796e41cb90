// Copies lines. For the length of a typical line, a loop beats the cost of a native call.
import { CR, LF } from '../../kernel/js/lines';

const NATIVE_BYTES = 512;
const STRIDE_BYTES = 32;

function bufferIn(view: DataView, start: number, length: number): Buffer {
  return Buffer.from(view.buffer, view.byteOffset + start, length);
}

/** The default allocator. Callers may pass one for shared memory or a kernel's memory instead. */
export function allocateBytes(length: number): Uint8Array {
  return new Uint8Array(length);
}

export function wordsOf({ buffer, byteOffset, length }: Uint8Array): Int32Array {
  return new Int32Array(buffer, byteOffset, length / 4);
}

/** Copies bytes to the start of `to`. With shared memory, `set` may go a byte at a time, but `fill` never does. */
export function copyLarge(from: Uint8Array, to: Uint8Array): void {
  if (from.length > 0) Buffer.from(to.buffer, to.byteOffset, from.length).fill(from);
}

function copyWords(from: DataView, start: number, length: number, to: DataView, at: number): void {
  for (let i = 0; i < length - 4; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
  to.setInt32(at + length - 4, from.getInt32(start + length - 4, true), true);
}

/** The last stride overlaps the one before. It copies eight bytes as a double, which is exact unless they are a NaN. */
function copyStrides(from: DataView, start: number, length: number, to: DataView, at: number): void {
  const last = length - STRIDE_BYTES;
  for (let i = 0; ; i = Math.min(i + STRIDE_BYTES, last)) {
    const a = from.getFloat64(start + i, true);
    const b = from.getFloat64(start + i + 8, true);
    const c = from.getFloat64(start + i + 16, true);
    const d = from.getFloat64(start + i + 24, true);
    if (a !== a || b !== b || c !== c || d !== d) return copyWords(from, start, length, to, at);
    to.setFloat64(at + i, a, true);
    to.setFloat64(at + i + 8, b, true);
    to.setFloat64(at + i + 16, c, true);
    to.setFloat64(at + i + 24, d, true);
    if (i === last) return;
  }
}

function copyBytes(from: DataView, start: number, length: number, to: DataView, at: number): void {
  if (length > NATIVE_BYTES) copyLarge(bufferIn(from, start, length), bufferIn(to, at, length));
  else if (length >= STRIDE_BYTES) copyStrides(from, start, length, to, at);
  else if (length >= 4) copyWords(from, start, length, to, at);
  else for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
}

/** The most that `copyLine` adds. */
export const ENDING_BYTES = 2;

/** How many bytes `copyLine` writes. */
export function lineBytes(from: DataView, start: number, length: number): number {
  return length + (from.getUint8(start + length - 1) === CR ? ENDING_BYTES : 1);
}

/**
 * Copies a line, appends LF, and returns the offset after it. A line that ends in CR gets CRLF, so that a reader keeps
 * its CR.
 */
export function copyLine(from: DataView, start: number, length: number, to: DataView, at: number): number {
  copyBytes(from, start, length, to, at);
  let end = at + length;
  if (from.getUint8(start + length - 1) === CR) to.setUint8(end++, CR);
  to.setUint8(end, LF);
  return end + 1;
}
