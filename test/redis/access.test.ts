import { RedisBloomFilter } from 'bitloom/redis';
import { describe, expect, it } from 'vitest';
import { documentedRules, exerciseEveryCall, failure, MEDIUM, useRedis } from './support';

/** What the manual of release 0.1.0 listed. */
const OLD_COMMANDS = 'eval evalsha get set del unlink exists getrange setrange bitcount'.split(' ');

describe('access rules on a single server', () => {
  const redis = useRedis('server');
  const connectWith = async (commands) => {
    const rules = commands.map((command) => `+${command}`);
    await redis.client.call('acl', 'setuser', 'old', 'reset', 'on', '>password', '~bitloom:*', ...rules);
    return redis.connect({ username: 'old', password: 'password', enableReadyCheck: false });
  };

  it('as the manual gives them deny no command', async () => {
    await redis.client.call(...documentedRules()[0]);
    await exerciseEveryCall(redis.connect({ username: 'app', password: 'password' }));
    expect(await redis.client.call('acl', 'log')).toEqual([]);
  });

  it('of release 0.1.0 still suffice, even to destroy a filter when memory has run out', async () => {
    const client = await connectWith(OLD_COMMANDS);
    await exerciseEveryCall(client);
    expect(await redis.client.call('acl', 'log')).toEqual([]);
    const filter = await RedisBloomFilter.create(client, 'f', MEDIUM);
    await redis.client.config('SET', 'maxmemory', 1);
    await filter.destroy().finally(() => redis.client.config('SET', 'maxmemory', 0));
    expect(await redis.keys()).toEqual([]);
  });

  it('that deny a step of destroying leave the filter whole', async () => {
    await (await RedisBloomFilter.create(redis.client, 'f', MEDIUM)).add('kept');
    const client = await connectWith(OLD_COMMANDS.filter((command) => command !== 'set'));
    expect((await failure(RedisBloomFilter.destroy(client, 'f'))).message).toMatch(/can't run this command|NOPERM/);
    expect(await (await RedisBloomFilter.open(client, 'f')).has('kept')).toBe(true);
  });
});
