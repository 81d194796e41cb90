import { exactHasher } from '../kernel/hashing/exact-hasher';
import { xxh32Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import { wordCountOf } from '../kernel/keys/exact-form';

const double = /* @__PURE__ */ new Float64Array(1);
const doubleHalves = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ (() => double.buffer)());

/** A random 32-bit integer, signed. */
export function randomWord(): number {
  return (Math.random() * 2 ** 32) | 0;
}

/** The constant keeps the multiplier useful where a test has pinned `Math.random` to 0. */
function randomMultiplier(): number {
  return (randomWord() ^ 0x9e3779b1) | 1;
}

/**
 * Hashes the keys of one table or pool. Its seed and multipliers are random, so no set of keys is slow in every table.
 */
export class KeyHasher {
  readonly backend: Backend;
  readonly seed = randomWord();
  private readonly highMultiplier = randomMultiplier();
  private readonly firstMultiplier = randomMultiplier();
  private readonly secondMultiplier = randomMultiplier();

  constructor(backend: Backend | undefined) {
    this.backend = xxh32Hasher(backend).backend;
  }

  /** No two keys get the same hash, and the top bits are the best mixed. It is quicker than a call into WASM. */
  hashInt32(key: number): number {
    const seeded = key ^ this.seed;
    const mixed = Math.imul(seeded ^ (seeded >>> 16), this.firstMultiplier);
    return Math.imul(mixed ^ (mixed >>> 15), this.secondMultiplier);
  }

  /** Equals `hashInt32(low)` for a number that fits in 32 bits. */
  hashHalves(low: number, high: number): number {
    return this.hashInt32((low + Math.imul(high - (low >> 31), this.highMultiplier)) | 0);
  }

  hashDouble(key: number): number {
    double[0] = key;
    return this.hashInt32(this.hashInt32(doubleHalves[0]) ^ doubleHalves[1]);
  }

  /** Hashes a string, a bigint or bytes, and leaves its exact form in the backend's `ExactHasher`. */
  hashExact(key: unknown): number {
    return exactHasher(this.backend).hash(key, this.seed);
  }

  /**
   * A second hash of a key in its exact form. An attacker can build keys that collide in XXH32 under
   * every seed. This hash is slower, but each of its steps depends on the random multipliers.
   */
  rehash(tag: number, words: Int32Array, at: number): number {
    let hash = this.hashInt32(tag);
    for (let i = 0, count = wordCountOf(tag); i < count; i++) hash = this.hashInt32(hash ^ words[at + i]);
    return hash;
  }
}
