// The exact form of a key: a tag, which holds its kind and length, and some words. A table cannot use the bytes that
// filters hash, since those are the same for 1 and 1n, for a string and its UTF-8, and for all lone surrogates.
import type { Key } from './keys';
import { packUnits } from './utf8';

// The kinds of key, in the low bits of a tag.
export const NUMBER = 0;
export const BIGINT = 1;
export const NEGATIVE_BIGINT = 2;
const LATIN1 = 3;
const UTF16 = 4;
export const BYTES = 5;

const KIND_MASK = 7;
/** Two spare bits of a tag, for the use of whatever stores it. */
export const FLAG_A = 8;
export const FLAG_B = 16;
const DETAIL_SHIFT = 5;

export const MAX_KEY_BYTES = 2 ** 26;

/** The most arguments to pass in one call. */
const UNITS_PER_CALL = 4096;

/** True of -0 too. */
export function isInt32(value: unknown): value is number {
  return typeof value === 'number' && (value | 0) === value;
}

/** `detail` is the high half of a number key, which takes at most 22 bits, or the length in bytes of any other key. */
export function makeTag(kind: number, detail: number): number {
  return (detail << DETAIL_SHIFT) | kind;
}

export function isNumberTag(tag: number): boolean {
  return (tag & KIND_MASK) === NUMBER;
}

export function highHalfOf(tag: number): number {
  return tag >> DETAIL_SHIFT;
}

/** The length of a key that is not a number. */
export function byteLengthOf(tag: number): number {
  return tag >>> DETAIL_SHIFT;
}

/** How many words go with the tag of a key that is not a number. */
export function wordCountOf(tag: number): number {
  return (byteLengthOf(tag) + 3) >> 2;
}

/** Packs two UTF-16 units a word, padded with zeros. */
function packUtf16(text: string, words: Int32Array, at: number): number {
  const length = text.length;
  let i = 0;
  for (; i + 1 < length; i += 2) words[at + (i >> 1)] = text.charCodeAt(i) | (text.charCodeAt(i + 1) << 16);
  if (i < length) words[at + (i >> 1)] = text.charCodeAt(i);
  return makeTag(UTF16, 2 * length);
}

/** Writes a string to `words` from `at` on, a byte for each unit if all of them fit in one. Returns its tag. */
export function packString(text: string, words: Int32Array, at: number): number {
  return packUnits(text, words, at) <= 0xff ? makeTag(LATIN1, text.length) : packUtf16(text, words, at);
}

function unpackText(words: Int32Array, at: number, length: number, unitBits: number): string {
  const mask = (1 << unitBits) - 1;
  let text = '';
  for (let done = 0; done < length; done += UNITS_PER_CALL) {
    const units = new Array<number>(Math.min(length - done, UNITS_PER_CALL));
    for (let i = 0, bit = done * unitBits; i < units.length; i++, bit += unitBits) {
      units[i] = (words[at + (bit >>> 5)] >>> bit) & mask;
    }
    text += String.fromCharCode(...units);
  }
  return text;
}

/** The key, not a number, that has this tag and the words from `at` on. */
export function unpackKey(tag: number, words: Int32Array, at: number): Key {
  const kind = tag & KIND_MASK;
  const length = byteLengthOf(tag);
  if (kind === LATIN1) return unpackText(words, at, length, 8);
  if (kind === UTF16) return unpackText(words, at, length >> 1, 16);
  if (kind === BYTES) return new Uint8Array(words.buffer, at * 4, length).slice();
  const high = kind === BIGINT ? words[at + 1] >>> 0 : words[at + 1];
  return (BigInt(high) << 32n) | BigInt(words[at] >>> 0);
}
