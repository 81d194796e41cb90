import { Batch, hashBatch, knownLength } from '../kernel/keys/batch';
import type { Hasher } from '../kernel/hashing/hasher';
import { murmur128Hasher, murmur32Hasher, xxh32Hasher, xxh64Hasher } from '../kernel/hashing/hashers';
import type { Key } from '../kernel/keys/keys';
import { Results } from '../kernel/results';
import { join128, join64, seed32, splitSeed64, words128, words64 } from './wide';

// Cached after the first call. Hashing a short key is so quick that even looking the hasher up would slow it.
let xxh32: Hasher | undefined;
let xxh64: Hasher | undefined;
let murmur32: Hasher | undefined;
let murmur128: Hasher | undefined;

/** The digests of a batch, each `words` words long. */
function digestAll(hasher: Hasher, batch: Batch, seedLow: number, seedHigh: number, words: number): ArrayBuffer {
  const results = new Results(Int32Array, knownLength(batch) * words);
  const total = hashBatch(hasher, batch, seedLow, seedHigh, (count, first, digests) =>
    results.put(digests, count * words, first * words)
  );
  return results.finish(total * words).buffer;
}

/**
 * XXH32 of a key, unsigned.
 *
 * @param key A string, a `Uint8Array`, a safe integer or a bigint.
 * @param seed An integer from 0 to 2^32 − 1.
 * @example
 * xxhash32(''); // 0x02cc5d05
 */
export function xxhash32(key: Key, seed = 0): number {
  return (xxh32 ??= xxh32Hasher()).hash(key, seed32(seed), 0) >>> 0;
}

/**
 * XXH64 of a key, unsigned.
 *
 * @param key A string, a `Uint8Array`, a safe integer or a bigint.
 * @param seed A safe integer from 0, or a bigint from 0 to 2^64 − 1.
 * @example
 * xxhash64(''); // 0xef46db3751d8e999n
 */
export function xxhash64(key: Key, seed: number | bigint = 0): bigint {
  splitSeed64(seed);
  (xxh64 ??= xxh64Hasher()).hashInto(key, words64[0], words64[1], words64);
  return join64();
}

/** MurmurHash3 x86_32 of a key, unsigned. */
export function murmur3_32(key: Key, seed = 0): number {
  return (murmur32 ??= murmur32Hasher()).hash(key, seed32(seed), 0) >>> 0;
}

/** MurmurHash3 x64_128 of a key. The reference implementation's h1 is the low 64 bits. */
export function murmur3_128(key: Key, seed = 0): bigint {
  (murmur128 ??= murmur128Hasher()).hashInto(key, seed32(seed), 0, words128);
  return join128();
}

/** `xxhash32` of each key, in order. */
export function xxhash32Many(batch: Batch, seed = 0): Uint32Array {
  return new Uint32Array(digestAll(xxh32Hasher(), batch, seed32(seed), 0, 1));
}

/** `xxhash64` of each key, in order. */
export function xxhash64Many(batch: Batch, seed: number | bigint = 0): BigUint64Array {
  splitSeed64(seed);
  return new BigUint64Array(digestAll(xxh64Hasher(), batch, words64[0], words64[1], 2));
}

/** `murmur3_32` of each key, in order. */
export function murmur3_32Many(batch: Batch, seed = 0): Uint32Array {
  return new Uint32Array(digestAll(murmur32Hasher(), batch, seed32(seed), 0, 1));
}
