// Every call, in the middle of a slot's migration, as a user with the access rules that docs/redis.md gives.
import { BloomFilter } from 'bitloom';
import { RedisBloomFilter } from 'bitloom/redis';
import { beforeEach, describe, expect, it } from 'vitest';
import { sum } from '../support';
import {
  beforeCommand,
  documentedRules,
  exerciseEveryCall,
  failure,
  keysOf,
  MEDIUM,
  migrate,
  useRedis,
} from './support';

describe('a cluster in mid-migration', () => {
  const redis = useRedis('cluster');
  const onEveryNode = (...command) => Promise.all(redis.servers.map(({ admin }) => admin.call(...command)));
  const connect = () => redis.connect({ redisOptions: { username: 'app', password: 'password' } });
  beforeEach(async () => {
    for (const rules of documentedRules()) await onEveryNode(...rules);
  });

  for (const suffix of ['meta', 1]) {
    it(`serves every call while the slot of bitloom:f:${suffix} moves, and denies no command`, async () => {
      await migrate(redis, `bitloom:f:${suffix}`, async () => {
        await onEveryNode('script', 'flush');
        await exerciseEveryCall(connect());
        expect(await redis.keys()).toEqual([]);
      });
      expect(await onEveryNode('acl', 'log')).toEqual([[], [], []]);
    });

    for (const stage of ['begun', 'moved']) {
      it(`destroys a filter when the move of bitloom:f:${suffix} has ${stage}`, async () => {
        const filter = await RedisBloomFilter.create(connect(), 'f', MEDIUM);
        await migrate(redis, `bitloom:f:${suffix}`, async (now) => now === stage && filter.destroy());
        expect(await redis.keys()).toEqual([]);
      });
    }
  }

  const builders = {
    upload: (client) => RedisBloomFilter.upload(client, 'f', BloomFilter.from(keysOf(100), MEDIUM)),
    create: (client) => RedisBloomFilter.create(client, 'f', MEDIUM),
  };
  for (const [method, build] of Object.entries(builders)) {
    it(`completes ${method} if the descriptor's slot starts to move half-way through`, async () => {
      const client = connect();
      let building, resume;
      await new Promise((reached, failed) => {
        beforeCommand(client, 'bitloom:f:3', () => new Promise((resolve) => reached((resume = resolve))));
        building = build(client);
        building.catch(failed);
      });
      await migrate(redis, 'bitloom:f:meta', () => (resume(), building));
      const filter = await RedisBloomFilter.open(client, 'f');
      expect(sum(await filter.hasMany(keysOf(100)))).toBe(method === 'upload' ? 100 : 0);
    });
  }

  it('destroys a filter on nodes that are out of memory', async () => {
    const filter = await RedisBloomFilter.create(connect(), 'f', MEDIUM);
    await migrate(redis, 'bitloom:f:meta', async (stage) => {
      if (stage !== 'begun') return;
      await onEveryNode('config', 'set', 'maxmemory', 1);
      await filter.destroy().finally(() => onEveryNode('config', 'set', 'maxmemory', 0));
    });
    expect(await redis.keys()).toEqual([]);
  });

  it('refuses and removes a filter that leaves any one node without memory', async () => {
    const create = () => RedisBloomFilter.create(redis.client, 'f', { capacity: 10_000_000 });
    for (const { admin } of redis.servers) {
      const filter = await create();
      const used = +(await admin.info('memory')).match(/used_memory:(\d+)/)[1];
      await filter.destroy();
      await admin.config('SET', 'maxmemory', used - 100_000);
      const error = await failure(create()).finally(() => admin.config('SET', 'maxmemory', 0));
      expect(error.message).toContain('OOM');
      expect(await redis.keys()).toEqual([]);
    }
  });
});
