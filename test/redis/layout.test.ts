// What docs/redis.md promises about the keys in Redis.
import { BloomFilter, FormatError, planBloom } from 'bitloom';
import { RedisBloomFilter, RedisFilterError } from 'bitloom/redis';
import { describe, expect, it } from 'vitest';
import { randomSource, range, sum } from '../support';
import { beforeCommand, failure, keysOf, MEDIUM, sameBytes, useRedis } from './support';

const PAGE = 4096;

/** A saved filter's payload, without its header and checksums. */
function payloadOf(saved) {
  const pages = range(Math.ceil((saved.length - 64) / (PAGE + 4)), (page) => 64 + page * (PAGE + 4));
  return Buffer.concat(pages.map((at) => saved.subarray(at, Math.min(at + PAGE, saved.length - 4))));
}

describe('the layout', () => {
  const redis = useRedis('server');

  it('is a descriptor, and runs of pages that each end with a stamp', async () => {
    const { client } = redis;
    await (await RedisBloomFilter.create(client, 'a:{b}%', MEDIUM)).addMany(keysOf(1000));
    const saved = Buffer.from(BloomFilter.from(keysOf(1000), MEDIUM).toBytes());
    const { id, ...fields } = JSON.parse(await client.get('bitloom:a:%7Bb%7D%25:meta'));
    expect(id).toMatch(/^[0-9a-f]{16}$/);
    const header = saved.toString('hex', 0, 64);
    expect(fields).toEqual({ version: 1, state: 'ready', progress: 2, header, stringPages: 63, ...MEDIUM });
    for (const index of range(5)) {
      const pages = payloadOf(saved).subarray(index * 63 * PAGE, (index + 1) * 63 * PAGE);
      const expected = Buffer.concat([pages, Buffer.from(`${id}0000000${index}`)]);
      expect(sameBytes(await client.getBuffer(`bitloom:a:%7Bb%7D%25:${index}`), expected)).toBe(true);
    }
  });

  it('of version 1 still opens', async () => {
    const header =
      '89424c4d010002014000000000000000000000000000f03f0000000000008040000000000000f03f0000000000001840000000000000000007000000e9baf995';
    const descriptor = { version: 1, id: '0123456789abcdef', state: 'ready', progress: 2, header, stringPages: 63 };
    const line =
      '00201800000000002080000000000004000400000000000000000020000080000000000008000000200000800001000010000008100000000000020000080000';
    await redis.client.set('bitloom:old:meta', JSON.stringify(descriptor));
    await redis.client.set(
      'bitloom:old:0',
      Buffer.concat([Buffer.from(line, 'hex'), Buffer.from('0123456789abcdef00000000')])
    );
    const filter = await RedisBloomFilter.open(redis.client, 'old');
    expect([...(await filter.hasMany(['alpha', 'beta', 42, 'gamma', '42']))]).toEqual([1, 1, 1, 0, 0]);
  });

  it('needs only the commands that the manual lists', async () => {
    const commands = 'eval evalsha get set del unlink exists getrange setrange bitcount'.split(' ');
    await redis.client.call(
      'acl',
      'setuser',
      'limited',
      'on',
      '>test',
      '~bitloom:*',
      ...commands.map((name) => `+${name}`)
    );
    const client = redis.connect({ username: 'limited', password: 'test', enableReadyCheck: false });
    const filter = await RedisBloomFilter.create(client, 'f', MEDIUM);
    expect([await filter.addMany(keysOf(50_000)), await filter.add('one'), await filter.has('one')]).toEqual([
      50_000,
      true,
      true,
    ]);
    await filter.destroy();
    expect(await redis.keys()).toEqual([]);
  });

  it('takes little more memory than the bits', async () => {
    const { byteLength } = await RedisBloomFilter.create(redis.client, 'f', { capacity: 50_000_000 });
    const usage = await Promise.all((await redis.keys()).map((key) => redis.client.memory('USAGE', key)));
    expect(sum(usage) / byteLength).toBeLessThan(1.03);
  });

  it('cuts 100 billion keys into strings of under 16 MiB', async () => {
    const target = { capacity: 1e11, errorRate: 0.001 };
    const client = redis.connect();
    let descriptor;
    beforeCommand(client, 'bitloom:f:0', async () => {
      descriptor = JSON.parse(await redis.client.get('bitloom:f:meta'));
      await RedisBloomFilter.destroy(redis.client, 'f');
    });
    await failure(RedisBloomFilter.create(client, 'f', target));
    expect(descriptor.stringPages).toBe(4095);
    expect(Buffer.from(descriptor.header, 'hex').readBigUInt64LE(8)).toBe(BigInt(planBloom(target).bytes));
    expect(await redis.keys()).toEqual([]);
  });

  it('of a later version is refused by name', async () => {
    await redis.client.set('bitloom:f:meta', '{"version":2}');
    expect((await failure(RedisBloomFilter.open(redis.client, 'f'))).message).toContain('version 2 is unknown');
  });

  it('loads correctly or not at all when the descriptor is damaged, and can be destroyed', async () => {
    const { client } = redis;
    await (await RedisBloomFilter.create(client, 'f', MEDIUM)).addMany(keysOf(50));
    const valid = await client.getBuffer('bitloom:f:meta');
    const random = randomSource(6);
    for (let run = 0; run < 1500; run++) {
      const at = random() % valid.length;
      const inserted = [[], [random() & 255], [48 + (random() % 10)]][random() % 3];
      const rest = valid.subarray(at + [0, 1, 1, 1, 1000][random() % 5]);
      await client.set('bitloom:f:meta', Buffer.concat([valid.subarray(0, at), Buffer.from(inserted), rest]));
      const outcome = await RedisBloomFilter.open(client, 'f').catch((error) => error);
      if (outcome instanceof RedisBloomFilter) expect(sum(await outcome.hasMany(keysOf(50)))).toBe(50);
      else expect(outcome instanceof FormatError || outcome instanceof RedisFilterError, outcome).toBe(true);
    }
    await client.set('bitloom:f:meta', Buffer.of(0xff, 0));
    expect(await failure(RedisBloomFilter.create(client, 'f', MEDIUM))).toBeInstanceOf(FormatError);
    await RedisBloomFilter.destroy(client, 'f');
    expect(await redis.keys()).toEqual([]);
  });
});
