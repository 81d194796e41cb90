// Copies and compares lines. For the length of a typical line, a loop beats the cost of a native call.
import { LF } from '../kernel/js/lines';
import { CR } from './text';

const NATIVE_BYTES = 256;

function bufferIn(view: DataView, start: number, length: number): Buffer {
  return Buffer.from(view.buffer, view.byteOffset + start, length);
}

function copyEight(from: DataView, start: number, to: DataView, at: number): void {
  // A double carries any eight bytes unchanged, unless they spell a NaN.
  const value = from.getFloat64(start, true);
  if (value === value) return to.setFloat64(at, value, true);
  to.setInt32(at, from.getInt32(start, true), true);
  to.setInt32(at + 4, from.getInt32(start + 4, true), true);
}

export function copyBytes(from: DataView, start: number, length: number, to: DataView, at: number): void {
  if (length > NATIVE_BYTES) {
    bufferIn(to, at, length).set(bufferIn(from, start, length));
  } else if (length < 8) {
    for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
  } else {
    for (let i = 0; i < length - 8; i += 8) copyEight(from, start + i, to, at + i);
    copyEight(from, start + length - 8, to, at + length - 8);
  }
}

export function equalBytes(a: DataView, start: number, length: number, b: DataView, at: number): boolean {
  if (length > NATIVE_BYTES) return bufferIn(a, start, length).equals(bufferIn(b, at, length));
  let i = 0;
  for (; i + 4 <= length; i += 4) if (a.getInt32(start + i, true) !== b.getInt32(at + i, true)) return false;
  for (; i < length; i++) if (a.getUint8(start + i) !== b.getUint8(at + i)) return false;
  return true;
}

/** The most that `copyLine` adds. */
export const ENDING_BYTES = 2;

/** Copies a line and ends it, and returns the offset after it. One whose last byte is a CR needs CRLF to keep it. */
export function copyLine(from: DataView, start: number, length: number, to: DataView, at: number): number {
  copyBytes(from, start, length, to, at);
  let end = at + length;
  if (from.getUint8(start + length - 1) === CR) to.setUint8(end++, CR);
  to.setUint8(end, LF);
  return end + 1;
}
