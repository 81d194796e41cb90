// golden/layout-1.json is what release 0.1.0 stored in Redis: each descriptor as it was, and each string
// gzipped and in base 64. It must never be written again.
import { BloomFilter } from 'bitloom';
import { RedisBloomFilter } from 'bitloom/redis';
import { readFileSync } from 'fs';
import { beforeEach, describe, expect, it } from 'vitest';
import { gunzipSync } from 'zlib';
import { sum } from '../support';
import { codeOf, keysOf, useRedis } from './support';

const GOLDEN: Record<string, string> = JSON.parse(readFileSync('test/redis/golden/layout-1.json', 'utf8'));
const FILTERS = [
  { name: 'created', count: 200, options: { capacity: 300_000, errorRate: 0.01, seed: 7 } },
  { name: 'overfull', count: 300, options: { capacity: 100, errorRate: 0.001 } },
  { name: 'uploaded', count: 200, options: { capacity: 1000, errorRate: 1e-6 } },
];

const valueOf = (key) => (key.endsWith(':meta') ? GOLDEN[key] : gunzipSync(Buffer.from(GOLDEN[key], 'base64')));

describe('a filter that release 0.1.0 stored', () => {
  const redis = useRedis('server');
  beforeEach(async () => {
    for (const key in GOLDEN) await redis.client.set(key, valueOf(key));
  });

  for (const { name, count, options } of FILTERS) {
    it(`opens whole: ${name}`, async () => {
      const filter = await RedisBloomFilter.open(redis.client, name);
      expect(sum(await filter.hasMany(keysOf(count)))).toBe(count);
      const copy = await filter.download();
      expect(sum(copy.hasMany(keysOf(count)))).toBe(count);
      if (name !== 'overfull') expect(copy.equals(BloomFilter.from(keysOf(count), options))).toBe(true);
      expect(await filter.estimateSize()).toBe(copy.estimateSize());
      expect(filter.capacity).toBe(name === 'uploaded' ? undefined : options.capacity);
    });

    it(`is opened by create with the same options, never refuses, and keeps its layout: ${name}`, async () => {
      const create = (change?) => RedisBloomFilter.create(redis.client, name, { ...options, ...change });
      expect(await codeOf(create({ capacity: 5 }))).toBe('EXISTS');
      await create({ overfill: true });
      const filter = await create();
      const keys = keysOf(3 * options.capacity, 'more');
      await filter.addMany(keys);
      for (const key of keysOf(20, 'single')) await filter.add(key);
      expect(sum(await filter.hasMany([...keysOf(count), ...keys]))).toBe(count + keys.length);
      for (const key of Object.keys(GOLDEN).filter((key) => key.includes(name))) {
        const [before, after] = [Buffer.from(valueOf(key)), await redis.client.getBuffer(key)];
        expect([after.length, after.subarray(-24)]).toEqual([before.length, before.subarray(-24)]);
      }
    });
  }

  it('can be destroyed', async () => {
    await (await RedisBloomFilter.open(redis.client, 'created')).destroy();
    for (const name of ['overfull', 'uploaded']) await RedisBloomFilter.destroy(redis.client, name);
    expect(await redis.keys()).toEqual([]);
  });
});
