import type { Workspace } from '../memory/workspace';

/** A UTF-16 unit takes at most this many bytes of UTF-8. */
export const MAX_BYTES_PER_UNIT = 3;
/** Calling the runtime's encoder costs as much as copying this many characters. */
const NATIVE_MIN_LENGTH = 112;

let encoder: TextEncoder | undefined;

/**
 * Encodes `text` into `view` at `at`, and returns the offset after it. A lone surrogate becomes
 * U+FFFD. Each character takes one store, which may touch the byte after it.
 */
function encodeByHand(text: string, view: DataView, at: number): number {
  for (let i = 0, length = text.length; i < length; i++) {
    let code = text.charCodeAt(i);
    if (code < 0x80) {
      view.setUint8(at++, code);
    } else if (code < 0x800) {
      view.setUint16(at, 0x80c0 | (code >> 6) | ((code & 0x3f) << 8), true);
      at += 2;
    } else if ((code & 0xfc00) === 0xd800 && i + 1 < length && (text.charCodeAt(i + 1) & 0xfc00) === 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (text.charCodeAt(++i) & 0x3ff);
      const middle = ((code >> 4) & 0x3f00) | ((code << 10) & 0x3f0000);
      view.setInt32(at, 0x808080f0 | (code >> 18) | middle | ((code & 0x3f) << 24), true);
      at += 4;
    } else {
      if ((code & 0xf800) === 0xd800) code = 0xfffd;
      view.setInt32(at, 0x8080e0 | (code >> 12) | ((code << 2) & 0x3f00) | ((code & 0x3f) << 16), true);
      at += 3;
    }
  }
  return at;
}

/** Encodes a long string into `bytes`, which must be longer than the worst case. Returns the length. */
export function encodeLong(text: string, bytes: Uint8Array): number {
  // jsdom has no TextEncoder, React Native's polyfills have no `encodeInto`, and Bun 0.5's drops a lone surrogate
  // at the end.
  if (!encoder && typeof TextEncoder !== 'undefined') encoder = new TextEncoder();
  if (!encoder?.encodeInto || (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800) {
    return encodeByHand(text, new DataView(bytes.buffer, bytes.byteOffset), 0);
  }
  return encoder.encodeInto(text, bytes).written as number;
}

/**
 * Packs `text` a unit to a byte into `words` from `index` on, padded with zeros. Returns all the units
 * ORed together, which tells whether they fitted.
 */
export function packUnits(text: string, words: Int32Array, index: number): number {
  const length = text.length;
  let seen = 0;
  let i = 0;
  for (; i + 3 < length; i += 4) {
    const a = text.charCodeAt(i);
    const b = text.charCodeAt(i + 1);
    const c = text.charCodeAt(i + 2);
    const d = text.charCodeAt(i + 3);
    seen |= a | b | c | d;
    words[index + (i >> 2)] = a | (b << 8) | (c << 16) | (d << 24);
  }
  let tail = 0;
  for (let j = length - 1; j >= i; j--) {
    const code = text.charCodeAt(j);
    seen |= code;
    tail = (tail << 8) | code;
  }
  words[index + (i >> 2)] = tail;
  return seen;
}

function writeAnyString(workspace: Workspace, text: string, at: number): number {
  const end = encodeByHand(text, workspace.textView, at);
  workspace.expectAscii = end - at === text.length;
  return end;
}

/** Writes `text` as UTF-8 into TEXT at `at`, a multiple of 4, and returns the offset after it. */
export function writeString(workspace: Workspace, text: string, at: number): number {
  const length = text.length;
  if (length >= NATIVE_MIN_LENGTH) return at + encodeLong(text, at ? workspace.text.subarray(at) : workspace.text);
  if (!workspace.expectAscii) return writeAnyString(workspace, text, at);
  return packUnits(text, workspace.textWords, at >> 2) < 0x80 ? at + length : writeAnyString(workspace, text, at);
}

/** Replaces each lone surrogate, where U+FFFD is not wanted. It avoids the `u` flag, which splits pairs in Bun 0.5. */
export function replaceLoneSurrogates(text: string, replacement: string): string {
  if (!/[\ud800-\udfff]/.test(text)) return text;
  return text.replace(/[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]/g, (found) =>
    found.length > 1 ? found : replacement
  );
}
