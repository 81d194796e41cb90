export { BitArray } from './bit-array/bit-array';
export type { Bit } from './bit-array/bit-array';
export { BloomFilter } from './bloom/bloom-filter';
export type { BloomOptions, FilterOptions, TextbookSize } from './bloom/bloom-filter';
export type { Filter } from './bloom/filter';
export { falsePositiveRate, optimalBits, optimalHashes } from './bloom/formulas';
export { planBloom } from './bloom/plan';
export type { BloomPlan, BloomTarget } from './bloom/plan';
export { FormatError } from './format/format-error';
export type { SavedJSON } from './format/json';
export {
  murmur3_128,
  murmur3_32,
  murmur3_32Many,
  xxhash32,
  xxhash32Many,
  xxhash64,
  xxhash64Many,
} from './hashes/functions';
export { HashFamily } from './hashes/hash-family';
export type { HashFamilyOptions } from './hashes/hash-family';
export { shardOf } from './hashes/shard';
export { backendInfo } from './kernel/backend';
export type { BackendInfo, BackendOptions } from './kernel/backend';
export type { Batch } from './kernel/batch';
export type { Backend } from './kernel/interfaces';
export type { Key } from './kernel/keys';
export type { LineOptions } from './kernel/lines';
export * from './filters';
export * from './ring';
export * from './table';
export { filterFromStream, filterToStream } from './bloom/streams';
export type { ByteStream } from './bloom/streams';
