// Hashes the keys of tables and pools, which need each key's exact form and not just its digest.
import { isBytes } from '../../check';
import { TEXT_BYTES } from '../abi/memory-map';
import type { Backend } from '../interfaces';
import { BIGINT, BYTES, LATIN1, makeTag, MAX_KEY_BYTES, NEGATIVE_BIGINT, packUtf16, UTF16 } from '../keys/exact-form';
import { keyError, writeKey } from '../keys/keys';
import { packUnits } from '../keys/utf8';
import type { Hasher } from './hasher';
import { xxh32Hasher } from './hashers';

/**
 * Takes XXH32 of strings, bigints and byte arrays. All structures share one for each backend, so `tag` and `words`
 * hold the exact form of a key only until the library hashes another.
 */
export class ExactHasher {
  tag = 0;
  words: Int32Array;

  constructor(private readonly hasher: Hasher) {
    this.words = hasher.scratch.textWords;
  }

  /** Throws unless the key is a string, a bigint within 64 bits or a Uint8Array. */
  hash(key: unknown, seed: number): number {
    return typeof key === 'string' ? this.hashString(key, seed) : this.hashOther(key, seed);
  }

  private hashString(key: string, seed: number): number {
    if (packUnits(key, this.reserve(key.length), 0) <= 0xff) return this.digest(LATIN1, key.length, seed);
    packUtf16(key, this.reserve(2 * key.length));
    return this.digest(UTF16, 2 * key.length, seed);
  }

  private hashOther(key: unknown, seed: number): number {
    const { scratch } = this.hasher;
    if (typeof key === 'bigint') {
      this.reserve(8);
      return this.digest(key < 0n ? NEGATIVE_BIGINT : BIGINT, writeKey(scratch, key, 0), seed);
    }
    if (!isBytes(key)) throw keyError(key);
    const words = this.reserve(key.length);
    words[key.length >> 2] = 0;
    if (words === scratch.textWords) writeKey(scratch, key, 0);
    else new Uint8Array(words.buffer).set(key);
    return this.digest(BYTES, key.length, seed);
  }

  /** Points `words` at enough room for a key and its padding. */
  private reserve(bytes: number): Int32Array {
    const words = bytes < TEXT_BYTES ? this.hasher.scratch.textWords : allocateLong(bytes);
    if (this.words !== words) this.words = words;
    return words;
  }

  private digest(kind: number, bytes: number, seed: number): number {
    this.tag = makeTag(kind, bytes);
    if (bytes < TEXT_BYTES) return this.hasher.kernel.hashKey(bytes, seed, 0);
    return this.hasher.hash(new Uint8Array(this.words.buffer, 0, bytes), seed, 0);
  }
}

function allocateLong(bytes: number): Int32Array {
  if (bytes > MAX_KEY_BYTES) throw new RangeError(`key must take at most ${MAX_KEY_BYTES} bytes, got ${bytes}`);
  return new Int32Array((bytes >> 2) + 1);
}

let wasm: ExactHasher | undefined;
let js: ExactHasher | undefined;

/** Ask for it at each use. A structure that kept it would expose the last key of other structures. */
export function exactHasher(backend: Backend): ExactHasher {
  return backend === 'js' ? (js ??= new ExactHasher(xxh32Hasher('js'))) : (wasm ??= new ExactHasher(xxh32Hasher()));
}
