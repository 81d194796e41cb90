// Hashes the keys of tables and pools, which need each key's exact form and not just its digest.
import { isBytes } from '../../check';
import { RUN, TEXT_BYTES } from '../abi/memory-map';
import type { Backend } from '../interfaces';
import {
  BIGINT,
  byteLengthOf,
  BYTES,
  makeTag,
  MAX_KEY_BYTES,
  NEGATIVE_BIGINT,
  packString,
  wordCountOf,
} from '../keys/exact-form';
import { keyError, writeKey } from '../keys/keys';
import type { Workspace } from '../memory/workspace';
import { copyValues } from '../results';
import type { Hasher } from './hasher';
import { xxh32Hasher } from './hashers';

/** The most bytes that a key's exact form can take. Throws unless it is a string, a bigint or a Uint8Array. */
function mostBytesOf(key: unknown): number {
  if (typeof key === 'string') return 2 * key.length;
  if (typeof key === 'bigint') return 8;
  if (isBytes(key)) return key.length;
  throw keyError(key);
}

/** How many strings are prefetched together. */
const PREFETCH_KEYS = RUN / 4;

/** The hashes and exact forms of some keys. */
export class HashedKeys {
  count = 0;
  readonly digests: Int32Array;
  readonly tags: Int32Array;
  /** Where each key starts in `words`. The entry after the last key's is where the next would. */
  readonly offsets: Int32Array;
  readonly words: Int32Array;

  constructor(keys: number, words: number) {
    this.digests = new Int32Array(keys);
    this.tags = new Int32Array(keys);
    this.offsets = new Int32Array(keys + 1);
    this.words = new Int32Array(words);
  }
}

/**
 * Hashes strings, bigints and byte arrays with XXH32. All structures of a backend share one instance, so `tag` and
 * `words` are valid only until the library hashes something else.
 */
export class ExactHasher {
  /** After `hash`, the key's tag. Its words are at the start of `words`. */
  tag = 0;
  words: Int32Array;
  /** Stored so that the optimiser keeps the reads that fill the cache. */
  touched = 0;
  private readonly scratch: Workspace;

  constructor(private readonly hasher: Hasher) {
    this.scratch = hasher.scratch;
    this.words = this.scratch.textWords;
  }

  /** Throws unless the key is a string, a bigint within 64 bits or a Uint8Array. */
  hash(key: unknown, seed: number): number {
    const { textWords } = this.scratch;
    if (mostBytesOf(key) >= TEXT_BYTES) return this.hashLong(key as string | Uint8Array, seed);
    if (this.words !== textWords) this.words = textWords;
    this.tag = this.write(key, 0);
    return this.hasher.kernel.hashKey(byteLengthOf(this.tag), seed, 0);
  }

  /**
   * Fills `hashed` with the keys from `from` on. It stops at a number, at a very long key, or when `hashed` is full.
   */
  hashMany(keys: ArrayLike<unknown>, from: number, seed: number, hashed: HashedKeys): void {
    const to = Math.min(keys.length, from + hashed.digests.length);
    hashed.count = 0;
    while (from < to && hashed.offsets[hashed.count] + TEXT_BYTES / 4 <= hashed.words.length) {
      const count = this.hashRun(keys, from, Math.min(to, from + PREFETCH_KEYS), seed, hashed);
      if (count === 0) return;
      from += count;
    }
  }

  /** Appends as many keys as fit in TEXT to `hashed`, and returns how many. */
  private hashRun(keys: ArrayLike<unknown>, from: number, to: number, seed: number, hashed: HashedKeys): number {
    const { starts, ends, textWords, hashes } = this.scratch;
    const { tags, offsets, count: first } = hashed;
    const offset = offsets[first];
    const end = this.prefetch(keys, from, to);
    let count = 0;
    let at = 0;
    for (; from + count < end; count++) {
      const key = keys[from + count];
      if (4 * at + mostBytesOf(key) >= TEXT_BYTES) break;
      const tag = (tags[first + count] = this.write(key, at));
      ends[count] = (starts[count] = 4 * at) + byteLengthOf(tag);
      at += wordCountOf(tag);
      offsets[first + count + 1] = offset + at;
    }
    this.hasher.kernel.hashRun(count, seed, 0);
    copyValues(hashes, count, hashed.digests, first);
    copyValues(textWords, at, hashed.words, offset);
    hashed.count += count;
    return count;
  }

  /**
   * Prefetches strings that lie all over the heap. Stops at the first number, and returns the index where it stopped.
   */
  private prefetch(keys: ArrayLike<unknown>, from: number, to: number): number {
    let end = from;
    let touched = 0;
    for (; end < to; end++) {
      const key = keys[end];
      if (typeof key === 'string') touched |= key.length && key.charCodeAt(key.length - 1);
      else if (typeof key === 'number') break;
    }
    this.touched = touched;
    return end;
  }

  /** Writes a key's exact form to TEXT from word `at` on, and returns its tag. */
  private write(key: unknown, at: number): number {
    const { scratch } = this;
    if (typeof key === 'string') return packString(key, scratch.textWords, at);
    if (typeof key === 'bigint')
      return makeTag(key < 0n ? NEGATIVE_BIGINT : BIGINT, writeKey(scratch, key, 4 * at) - 4 * at);
    const { length } = key as Uint8Array;
    scratch.textWords[at + (length >> 2)] = 0;
    writeKey(scratch, key, 4 * at);
    return makeTag(BYTES, length);
  }

  /** For a key that may not fit in TEXT. */
  private hashLong(key: string | Uint8Array, seed: number): number {
    const bytes = typeof key === 'string' && /[\u0100-\uffff]/.test(key) ? 2 * key.length : key.length;
    const words = (this.words = allocateLong(bytes));
    const view = new Uint8Array(words.buffer, 0, bytes);
    if (typeof key !== 'string') view.set(key);
    this.tag = typeof key === 'string' ? packString(key, words, 0) : makeTag(BYTES, bytes);
    return this.hasher.hash(view, seed, 0);
  }
}

function allocateLong(bytes: number): Int32Array {
  if (bytes > MAX_KEY_BYTES) throw new RangeError(`key must take at most ${MAX_KEY_BYTES} bytes, got ${bytes}`);
  return new Int32Array((bytes >> 2) + 1);
}

let wasm: ExactHasher | undefined;
let js: ExactHasher | undefined;

/** Call this at each use and do not keep the result. A structure that kept it would expose other structures' keys. */
export function exactHasher(backend: Backend): ExactHasher {
  return backend === 'js' ? (js ??= new ExactHasher(xxh32Hasher('js'))) : (wasm ??= new ExactHasher(xxh32Hasher()));
}
