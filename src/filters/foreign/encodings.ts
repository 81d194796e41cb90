// How other libraries turn a value into the bytes that they hash.
import { isBytes, numberError, rangeError, typedArrayName, typeError } from '../../check';
import { Batch, checkBatch, hashBatch, RunVisitor } from '../../kernel/keys/batch';
import { hashFourByteKeys } from '../../kernel/keys/four-byte-keys';
import type { Hasher } from '../../kernel/hashing/hasher';
import type { Key } from '../../kernel/keys/keys';
import { replaceLoneSurrogates } from '../../kernel/keys/utf8';

/**
 * Converts a value to a bitloom key with the bytes that the other library hashes. The next call may overwrite the
 * result. A value of the wrong type throws, since answering "absent" would mislead. `name` is for that error.
 */
export type Encoding = (value: unknown, name: string) => Key;

/** Values up to this long share one buffer. */
const SHARED_BYTES = 256;

const shared = /* @__PURE__ */ new Uint8Array(SHARED_BYTES);
const sharedView = /* @__PURE__ */ new DataView(/* @__PURE__ */ (() => shared.buffer)());
const prefixes: Uint8Array[] = [];

function bytesOfLength(length: number): Uint8Array {
  return length > SHARED_BYTES ? new Uint8Array(length) : (prefixes[length] ??= shared.subarray(0, length));
}

export function anyKey(value: unknown): Key {
  return value as Key;
}

export function textOrBytes(value: unknown, name: string): Key {
  if (typeof value === 'string' || isBytes(value)) return value;
  throw typeError(name, 'a string or a Uint8Array', value);
}

/** Java writes `?` for a lone surrogate. */
export function javaUtf8(value: unknown, name: string): Key {
  return typeof value === 'string' ? replaceLoneSurrogates(value, '?') : textOrBytes(value, name);
}

export function utf16le(value: unknown, name: string): Key {
  if (typeof value !== 'string') throw typeError(name, 'a string', value);
  const bytes = bytesOfLength(2 * value.length);
  for (let i = 0; i < value.length; i++) {
    const unit = value.charCodeAt(i);
    bytes[2 * i] = unit;
    bytes[2 * i + 1] = unit >> 8;
  }
  return bytes;
}

const UUID_TEXT = /^[0-9a-f]{8}(-?)[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{12}$/i;
const UUID_BYTES = 16;

/** Parquet stores a UUID as its 16 bytes, in the order in which they are written. */
export function uuid(value: unknown, name: string): Key {
  if (isBytes(value) && value.length === UUID_BYTES) return value;
  if (typeof value !== 'string' || !UUID_TEXT.test(value)) {
    throw (typeof value === 'string' || isBytes(value) ? rangeError : typeError)(
      name,
      'a UUID as text or 16 bytes',
      value
    );
  }
  const digits = value.replace(/-/g, '');
  for (let at = 0; at < UUID_BYTES; at += 4) sharedView.setUint32(at, parseInt(digits.slice(2 * at, 2 * at + 8), 16));
  return bytesOfLength(UUID_BYTES);
}

function fourByteInteger(value: unknown, name: string, max: number): Key {
  const integer = typeof value === 'bigint' ? Number(value) : (value as number);
  if (!Number.isInteger(integer) || integer < -0x80000000 || integer > max) {
    throw (typeof value === 'bigint' ? rangeError : numberError)(name, `an integer from -2147483648 to ${max}`, value);
  }
  sharedView.setInt32(0, integer, true);
  return bytesOfLength(4);
}

export function int32(value: unknown, name: string): Key {
  return fourByteInteger(value, name, 0x7fffffff);
}

export function int32OrUint32(value: unknown, name: string): Key {
  return fourByteInteger(value, name, 0xffffffff);
}

export function int64(value: unknown, name: string): Key {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  throw typeError(name, 'a safe integer or a bigint', value);
}

function checkNumber(value: unknown, name: string): number {
  if (typeof value === 'number') return value;
  throw typeError(name, 'a number', value);
}

export function float32(value: unknown, name: string): Key {
  sharedView.setFloat32(0, checkNumber(value, name), true);
  return bytesOfLength(4);
}

export function float64(value: unknown, name: string): Key {
  sharedView.setFloat64(0, checkNumber(value, name), true);
  return bytesOfLength(8);
}

function needsEncoding(values: ArrayLike<unknown>, encode: Encoding, name: string): boolean {
  // All values of a typed array have one type, so checking the first is enough.
  const length = Array.isArray(values) ? values.length : Math.min(1, values.length);
  for (let i = 0; i < length; i++) if (encode(values[i], name) !== values[i]) return true;
  return false;
}

/** Like `hashBatch` with the seed 0, for values in another encoding. */
export function hashEncoded(hasher: Hasher, batch: Batch, encode: Encoding, name: string, visit: RunVisitor): number {
  const type = typedArrayName(batch);
  const fitsInt32 = type === 'Int32Array' && encode === int32;
  if (fitsInt32 || ((type === 'Int32Array' || type === 'Uint32Array') && encode === int32OrUint32)) {
    return hashFourByteKeys(hasher, batch as Int32Array, visit);
  }
  const isList = Array.isArray(checkBatch(batch)) || ArrayBuffer.isView(batch);
  const asTheyAre = isList && !needsEncoding(batch as Key[], encode, name);
  return hashBatch(hasher, batch, 0, 0, visit, asTheyAre ? undefined : (value) => encode(value, name));
}
