import type { Workspace } from './workspace';

/** A UTF-16 unit takes at most this many bytes of UTF-8. */
export const MAX_BYTES_PER_UNIT = 3;
/** Calling the runtime's encoder costs as much as copying this many characters. */
const NATIVE_MIN_LENGTH = 112;

let encoder: TextEncoder | undefined;

/**
 * Encodes `text` from its unit `from` on into `bytes` at `at`, and returns the offset after it.
 * A lone surrogate becomes U+FFFD.
 */
function encodeFrom(text: string, from: number, bytes: Uint8Array, at: number): number {
  for (let i = from, length = text.length; i < length; i++) {
    let code = text.charCodeAt(i);
    if (code < 0x80) {
      bytes[at++] = code;
      continue;
    }
    if (code < 0x800) {
      bytes[at++] = 0xc0 | (code >> 6);
    } else {
      if ((code & 0xf800) === 0xd800) {
        const paired = code < 0xdc00 && i + 1 < length && (text.charCodeAt(i + 1) & 0xfc00) === 0xdc00;
        code = paired ? 0x10000 + ((code & 0x3ff) << 10) + (text.charCodeAt(++i) & 0x3ff) : 0xfffd;
      }
      if (code > 0xffff) {
        bytes[at++] = 0xf0 | (code >> 18);
        bytes[at++] = 0x80 | ((code >> 12) & 0x3f);
      } else {
        bytes[at++] = 0xe0 | (code >> 12);
      }
      bytes[at++] = 0x80 | ((code >> 6) & 0x3f);
    }
    bytes[at++] = 0x80 | (code & 0x3f);
  }
  return at;
}

/** Encodes a long string into `bytes`, which must have room for the worst case. Returns the length. */
export function encodeLong(text: string, bytes: Uint8Array): number {
  // jsdom has no TextEncoder, and Bun 0.5's drops a lone surrogate at the end.
  if (typeof TextEncoder === 'undefined' || (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800) {
    return encodeFrom(text, 0, bytes, 0);
  }
  return (encoder ??= new TextEncoder()).encodeInto(text, bytes).written as number;
}

/** Writes `text` as UTF-8 into TEXT at `at`, a multiple of 4, and returns the offset after it. */
export function writeString(workspace: Workspace, text: string, at: number): number {
  const length = text.length;
  if (length >= NATIVE_MIN_LENGTH) return at + encodeLong(text, at ? workspace.text.subarray(at) : workspace.text);
  const words = workspace.textWords;
  let i = 0;
  for (; i + 3 < length; i += 4) {
    const a = text.charCodeAt(i);
    const b = text.charCodeAt(i + 1);
    const c = text.charCodeAt(i + 2);
    const d = text.charCodeAt(i + 3);
    if ((a | b | c | d) >= 0x80) return encodeFrom(text, i, workspace.text, at + i);
    words[(at + i) >> 2] = a | (b << 8) | (c << 16) | (d << 24);
  }
  let tail = 0;
  for (let j = length - 1; j >= i; j--) {
    const code = text.charCodeAt(j);
    if (code >= 0x80) return encodeFrom(text, i, workspace.text, at + i);
    tail = (tail << 8) | code;
  }
  words[(at + i) >> 2] = tail;
  return at + length;
}
