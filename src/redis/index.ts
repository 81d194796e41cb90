export type { RedisClient } from './connection';
export { RedisFilterError } from './error';
export type { RedisFilterErrorCode } from './error';
export { RedisBloomFilter } from './redis-bloom-filter';
export type { RedisBloomOptions } from './redis-bloom-filter';
