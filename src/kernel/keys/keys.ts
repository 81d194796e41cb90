import { isBytes, rangeError, typeError } from '../../check';
import { TEXT_BYTES } from '../abi/memory-map';
import { encodeLong, MAX_BYTES_PER_UNIT, writeString } from './utf8';
import type { Workspace } from '../memory/workspace';

/**
 * A string stands for its UTF-8 bytes. A safe integer or a bigint stands for its eight little-endian
 * two's-complement bytes, so `1` and `1n` are one key and `'1'` is another.
 */
export type Key = string | Uint8Array | number | bigint;

/** What `writeKey` returns when the rest of TEXT may be too small for the key. */
export const NO_ROOM = -1;

/** `TypedArray#set` costs as much as copying this many bytes one by one. */
const NATIVE_COPY_BYTES = 24;

const bigintBits = /* @__PURE__ */ new BigUint64Array(1);
const bigintHalves = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ (() => bigintBits.buffer)());

export function keyError(key: unknown): Error {
  if (typeof key === 'number') return rangeError('a number key', 'a safe integer', key);
  if (typeof key === 'bigint') return rangeError('a bigint key', 'within 64 bits', key);
  return typeError('key', 'a string, a Uint8Array, a safe integer or a bigint', key);
}

/** Writes a number key as the two words from `index` on. */
export function writeNumber(words: Int32Array, key: number, index: number): void {
  const low = key | 0;
  words[index] = low;
  if (low === key) words[index + 1] = low >> 31;
  else if (Number.isSafeInteger(key)) words[index + 1] = Math.floor(key / 2 ** 32);
  else throw keyError(key);
}

function writeBigint(words: Int32Array, key: bigint, index: number): void {
  // `asIntN` is faster than comparing with the limits.
  if (BigInt.asIntN(64, key) !== key && BigInt.asUintN(64, key) !== key) throw keyError(key);
  bigintBits[0] = key;
  words[index] = bigintHalves[0];
  words[index + 1] = bigintHalves[1];
}

function writeBytes(text: Uint8Array, key: Uint8Array, at: number): number {
  const length = key.length;
  if (at + length > TEXT_BYTES) return NO_ROOM;
  if (length >= NATIVE_COPY_BYTES) text.set(key, at);
  else for (let i = 0; i < length; i++) text[at + i] = key[i];
  return at + length;
}

function writeOtherKey(workspace: Workspace, key: unknown, at: number): number {
  if (typeof key === 'object' && isBytes(key)) return writeBytes(workspace.text, key, at);
  if (at + 8 > TEXT_BYTES) return NO_ROOM;
  if (typeof key === 'number') writeNumber(workspace.textWords, key, at >> 2);
  else if (typeof key === 'bigint') writeBigint(workspace.textWords, key, at >> 2);
  else throw keyError(key);
  return at + 8;
}

/** Writes a key's bytes into TEXT at `at`, a multiple of 4. Returns the offset after them, or NO_ROOM. */
export function writeKey(workspace: Workspace, key: unknown, at: number): number {
  if (typeof key !== 'string') return writeOtherKey(workspace, key, at);
  return at + key.length * MAX_BYTES_PER_UNIT < TEXT_BYTES ? writeString(workspace, key, at) : NO_ROOM;
}

/** The bytes of a key that is too long for TEXT. */
export function longKeyBytes(key: string | Uint8Array): Uint8Array {
  if (typeof key !== 'string') return key;
  const bytes = new Uint8Array(key.length * MAX_BYTES_PER_UNIT + 1);
  return bytes.subarray(0, encodeLong(key, bytes));
}
