export { murmur3_128, murmur3_32, murmur3_32Many, xxhash32, xxhash32Many, xxhash64, xxhash64Many } from './functions';
export { HashFamily } from './hash-family';
export type { HashFamilyOptions } from './hash-family';
export { shardOf } from './shard';
export { createMurmur3_128, createMurmur3_32, createXxhash32, createXxhash64 } from './streaming';
export type { StreamingHash } from './streaming';
