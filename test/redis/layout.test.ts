// What docs/redis.md promises about the keys in Redis.
import { BloomFilter, FormatError, planBloom } from 'bitloom';
import { RedisBloomFilter, RedisFilterError } from 'bitloom/redis';
import { createHash } from 'crypto';
import { describe, expect, it } from 'vitest';
import { randomSource, range, sum } from '../support';
import { payloadOf } from '../support/reference';
import { beforeCommand, failure, keysOf, MEDIUM, sameBytes, useRedis } from './support';

const PAGE = 4096;

const popcount = (bytes) => sum([...bytes].map((byte) => byte.toString(2).replace(/0/g, '').length));

describe('the layout', () => {
  const redis = useRedis('server');

  it('is a descriptor, and strings of pages that each end with two counters and a stamp', async () => {
    const { client } = redis;
    await (await RedisBloomFilter.create(client, 'a:{b}%', MEDIUM)).addMany(keysOf(1000));
    const payload = payloadOf(BloomFilter.from(keysOf(1000), MEDIUM).toBytes());
    const { id, ...fields } = JSON.parse(await client.get('bitloom:a:%7Bb%7D%25:meta'));
    expect(id).toMatch(/^[0-9a-f]{16}$/);
    expect(fields).toEqual({
      ...{ version: 2, state: 'ready', progress: 2, ...MEDIUM, overfill: false },
      ...{ bits: 9972224, visitsPerKey: 1, probesPerVisit: 6, seed: 0, stringPages: 63 },
      checksum: createHash('sha256').update('9972224 1 6 0 63').digest('hex').slice(0, 8),
    });
    for (const index of range(5)) {
      const pages = payload.subarray(index * 63 * PAGE, (index + 1) * 63 * PAGE);
      const string = await client.getBuffer(`bitloom:a:%7Bb%7D%25:${index}`);
      expect(sameBytes(string.subarray(0, -32), pages)).toBe(true);
      expect(string.readUInt32LE(pages.length)).toBe(popcount(pages));
      // One and a half million keys of six bits each set this share of the bits.
      expect(string.readUInt32LE(pages.length + 4) / (8 * pages.length)).toBeCloseTo(1 - Math.exp(-9 / 9.972), 1);
      expect(String(string.subarray(-24))).toBe(`${id}0000000${index}`);
    }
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
    expect(descriptor.bits).toBe(planBloom(target).bits);
    expect(await redis.keys()).toEqual([]);
  });

  it('of a later version is refused by name', async () => {
    await redis.client.set('bitloom:f:meta', '{"version":3}');
    expect((await failure(RedisBloomFilter.open(redis.client, 'f'))).message).toContain('version 3 is unknown');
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
