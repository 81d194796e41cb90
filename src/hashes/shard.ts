import { checkInteger, checkSeed } from '../check';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import type { Key } from '../kernel/keys/keys';

/**
 * The high half of the hash seed: "SHRD". Filters use 0. If shards and filters used the same hash, the keys of one
 * shard would all land in a small part of that shard's filter.
 * @internal
 */
export const SHARD_SEED_HIGH = 0x53485244;

const digest = /* @__PURE__ */ new Int32Array(2);

/** @internal The shard of the XXH64 digest with these halves. */
export function shardOfHash(low: number, high: number, shards: number): number {
  return Math.floor(((high >>> 0) * 2 ** 21 + (low >>> 11)) * (shards / 2 ** 53));
}

/**
 * The shard that a key belongs to, from 0 to `shards - 1`. Changing the count moves most keys; `HashRing` avoids that.
 *
 * @example
 * servers[shardOf('user:42', servers.length)];
 */
export function shardOf(key: Key, shards: number, seed = 0): number {
  checkInteger('shards', shards, 1, 2 ** 32);
  xxh64Hasher().hashInto(key, checkSeed(seed) | 0, SHARD_SEED_HIGH, digest);
  return shardOfHash(digest[0], digest[1], shards);
}
