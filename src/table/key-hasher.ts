import { isBytes } from '../check';
import type { Hasher } from '../kernel/hashing/hasher';
import { xxh32Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import { keyError, writeKey } from '../kernel/keys/keys';
import { TEXT_BYTES } from '../kernel/abi/memory-map';
import { packUnits } from '../kernel/keys/utf8';
import { BIGINT, BYTES, LATIN1, makeTag, MAX_KEY_BYTES, NEGATIVE_BIGINT, UTF16 } from './key-form';
import { packUtf16, wordCountOf } from './key-form';

const double = /* @__PURE__ */ new Float64Array(1);
const doubleHalves = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ (() => double.buffer)());

/** Differs from run to run. */
export function randomWord(): number {
  return (Math.random() * 2 ** 32) | 0;
}

/** The constant keeps the multiplier useful where a test has pinned `Math.random` to 0. */
function randomMultiplier(): number {
  return (randomWord() ^ 0x9e3779b1) | 1;
}

/**
 * Hashes keys under secrets of its own, so that no set of keys is bad for every table.
 * It leaves the exact form of the last key in `tag` and `words`, until anything else is hashed.
 */
export class KeyHasher {
  readonly backend: Backend;
  tag = 0;
  words: Int32Array;

  private readonly hasher: Hasher;
  private readonly scratchWords: Int32Array;
  private readonly seed = randomWord();
  private readonly highMultiplier = randomMultiplier();
  private readonly firstMultiplier = randomMultiplier();
  private readonly secondMultiplier = randomMultiplier();

  constructor(backend: Backend | undefined) {
    this.hasher = xxh32Hasher(backend);
    this.backend = this.hasher.scratch.backend;
    this.words = this.scratchWords = this.hasher.scratch.textWords;
  }

  /** A bijection, whose top bits are the best. It takes less time than a call into the kernel. */
  hashInt32(key: number): number {
    const seeded = key ^ this.seed;
    const mixed = Math.imul(seeded ^ (seeded >>> 16), this.firstMultiplier);
    return Math.imul(mixed ^ (mixed >>> 15), this.secondMultiplier);
  }

  /** Equals `hashInt32(low)` for a number that has 32 bits. */
  hashHalves(low: number, high: number): number {
    return this.hashInt32((low + Math.imul(high - (low >> 31), this.highMultiplier)) | 0);
  }

  hashDouble(key: number): number {
    double[0] = key;
    return this.hashInt32(this.hashInt32(doubleHalves[0]) ^ doubleHalves[1]);
  }

  hashString(key: string): number {
    if (packUnits(key, this.reserve(key.length), 0) <= 0xff) return this.digest(LATIN1, key.length);
    packUtf16(key, this.reserve(2 * key.length));
    return this.digest(UTF16, 2 * key.length);
  }

  /** Throws unless the key is a bigint within 64 bits or a Uint8Array. */
  hashOther(key: unknown): number {
    if (typeof key === 'bigint') {
      this.reserve(8);
      return this.digest(key < 0n ? NEGATIVE_BIGINT : BIGINT, writeKey(this.hasher.scratch, key, 0));
    }
    if (!isBytes(key)) throw keyError(key);
    const words = this.reserve(key.length);
    words[key.length >> 2] = 0;
    if (words === this.scratchWords) writeKey(this.hasher.scratch, key, 0);
    else new Uint8Array(words.buffer).set(key);
    return this.digest(BYTES, key.length);
  }

  /**
   * Another hash of the last key. Keys can be built that collide in XXH32 whatever its seed;
   * this is slower, but every step of it depends on the secrets.
   */
  rehash(): number {
    let hash = this.hashInt32(this.tag);
    for (let i = 0, count = wordCountOf(this.tag); i < count; i++) hash = this.hashInt32(hash ^ this.words[i]);
    return hash;
  }

  /** Points `words` at room for a key and its padding. */
  private reserve(bytes: number): Int32Array {
    const words = bytes < TEXT_BYTES ? this.scratchWords : allocateLong(bytes);
    if (this.words !== words) this.words = words;
    return words;
  }

  private digest(kind: number, bytes: number): number {
    this.tag = makeTag(kind, bytes);
    if (bytes < TEXT_BYTES) return this.hasher.kernel.hashKey(bytes, this.seed ^ kind, 0);
    return this.hasher.hash(new Uint8Array(this.words.buffer, 0, bytes), this.seed ^ kind, 0);
  }
}

function allocateLong(bytes: number): Int32Array {
  if (bytes > MAX_KEY_BYTES) throw new RangeError(`key must take at most ${MAX_KEY_BYTES} bytes, got ${bytes}`);
  return new Int32Array((bytes >> 2) + 1);
}
