import { BloomFilter } from 'bitloom';
import { RedisBloomFilter } from 'bitloom/redis';
import { describe, expect, it } from 'vitest';
import { sum } from '../support';
import { failure, keysOf, MEDIUM, migrate, useRedis } from './support';

const LARGE = { capacity: 10_000_000, errorRate: 0.001 };

describe('a cluster', () => {
  const redis = useRedis('cluster');

  it('holds a share of the strings on every node, even for a name with braces', async () => {
    await RedisBloomFilter.create(redis.client, '{tag}', LARGE);
    for (const keys of await redis.keysByServer()) expect(keys.length).toBeGreaterThanOrEqual(4);
  });

  for (const enableAutoPipelining of [false, true]) {
    it(`loses nothing while slots migrate, with auto-pipelining ${enableAutoPipelining ? 'on' : 'off'}`, async () => {
      const name = `moving-${enableAutoPipelining}`;
      const client = redis.connect({ enableAutoPipelining });
      const filter = await RedisBloomFilter.create(client, name, MEDIUM);
      const local = new BloomFilter(MEDIUM);
      let stage = 0;
      const exercise = async () => {
        for (const count of [300, 20_000]) {
          const keys = keysOf(count, `stage${stage++}`);
          await filter.addMany(keys);
          local.addMany(keys);
          expect(sum(await (await RedisBloomFilter.open(client, name)).hasMany(keys))).toBe(count);
        }
      };
      let migrating = true;
      const background = (async () => {
        for (let key = 0; migrating; key++) await filter.add(key).then(() => local.add(key));
      })();
      for (const suffix of [0, 3, 'meta']) await migrate(redis, `bitloom:${name}:${suffix}`, exercise);
      migrating = false;
      await background;
      expect((await filter.download()).equals(local)).toBe(true);
      const errors = (await Promise.all(redis.servers.map(({ admin }) => admin.info('errorstats')))).join();
      expect(errors).toContain('errorstat_ASK');
      expect(errors).toContain('errorstat_MOVED');
    });
  }
});

describe('a cluster with a killed node', () => {
  const redis = useRedis('cluster');

  it('rejects for the keys of that node, and never says "absent"', async () => {
    const filter = await RedisBloomFilter.create(redis.client, 'f', LARGE);
    const keys = keysOf(60);
    await filter.addMany(keys);
    await redis.servers[1].stop();
    const answers = await Promise.all(keys.map((key) => filter.has(key).catch(() => 'error')));
    expect(new Set(answers)).toEqual(new Set([true, 'error']));
    const calls = [
      filter.hasMany(keys),
      filter.addMany(keys),
      filter.download(),
      RedisBloomFilter.open(redis.client, 'f'),
    ];
    for (const error of await Promise.all(calls.map(failure))) expect(error).toBeInstanceOf(Error);
  });
});
