import { BloomFilter } from 'bitloom';
import { RedisBloomFilter } from 'bitloom/redis';
import { describe, expect, it } from 'vitest';
import { range, sum } from '../support';
import { failure, useRedis } from './support';

const numbers = (from, count) => new Int32Array(count).map((_, i) => from + i);

for (const kind of ['server', 'cluster'] as const) {
  describe(`on a ${kind}`, () => {
    const redis = useRedis(kind);
    const create = (options, client = redis.client) => RedisBloomFilter.create(client, 'f', options);

    /** Checks that every key that is absent is refused, whichever string it falls in, and that nothing changes. */
    async function expectFull(filter) {
      const size = await filter.estimateSize();
      const probes = numbers(-60, 60);
      const present = await filter.hasMany(probes);
      const outcomes = await Promise.all([...probes].map((key) => filter.add(key).catch(({ name }) => name)));
      expect(outcomes).toEqual([...present].map((isPresent) => (isPresent ? false : 'RangeError')));
      expect(await failure(filter.addMany(numbers(-50_000, 50_000)))).toBeInstanceOf(RangeError);
      expect(await filter.estimateSize()).toBe(size);
    }

    it('reports what it was made for', async () => {
      await create({ capacity: 1234 });
      const filter = await RedisBloomFilter.open(redis.client, 'f');
      expect([filter.capacity, filter.errorRate]).toEqual([1234, 0.01]);
      expect([await filter.estimateSize(), await filter.estimateErrorRate()]).toEqual([0, 0]);
    });

    // One string; two, of which the last is a few cache lines; and many.
    for (const capacity of [20_000, 207_000, 1_000_000]) {
      it(`refuses new keys at 1.5 times a capacity of ${capacity}, and keeps what it holds`, async () => {
        const filter = await create({ capacity });
        const idle = await create({ capacity }, redis.connect());
        const error = await failure(filter.addEach(numbers(0, 10 * capacity)));
        const size = await filter.estimateSize();
        expect(size / capacity).toBeGreaterThanOrEqual(1.5);
        expect(size / capacity).toBeLessThan(1.54);
        expect(error).toBeInstanceOf(RangeError);
        expect(error.message).toMatch(new RegExp(`about ${size} keys.*capacity ${capacity}.*overfill: true`));
        // The pages have filled evenly, so the rate is the one that the model gives.
        const rate = sum(await filter.hasMany(numbers(-100_000, 100_000))) / 100_000;
        expect(rate / (await filter.estimateErrorRate())).toBeLessThan(1.15);

        await expectFull(idle);
        const added = numbers(0, error.added.length).filter((key) => error.added[key]);
        expect(added.length / size).toBeGreaterThan(0.97);
        expect(await idle.addMany(added)).toBe(0);
        expect(await idle.addMany(numbers(0, capacity))).toBe(0);
        expect(await idle.add(0)).toBe(false);
      });
    }

    it('fills up through many handles that each add a few keys', async () => {
      const target = { capacity: 2000, errorRate: 0.001 };
      const addFew = async (i) => (await create(target)).addMany(numbers(10 * i, 10)).catch(({ name }) => name);
      const outcomes = [];
      for (let i = 0; i < 400; i += 4) outcomes.push(...(await Promise.all(range(4, (j) => addFew(i + j)))));
      expect(outcomes.indexOf('RangeError')).toBeGreaterThan(295);
      expect(new Set(outcomes.slice(340))).toEqual(new Set(['RangeError']));
      await expectFull(await create(target));
    });

    it('is as full after an upload as its source was, and after a download too', async () => {
      const local = new BloomFilter({ capacity: 300_000 });
      expect(() => local.addMany(numbers(0, 600_000))).toThrow('is full');
      const filter = await RedisBloomFilter.upload(redis.client, 'f', local);
      expect([filter.capacity, filter.errorRate]).toEqual([300_000, 0.01]);
      await expectFull(filter);
      const copy = await filter.download();
      expect(() => copy.addMany(numbers(-1000, 1000))).toThrow('is full');
    });

    it('does not count repeats', async () => {
      const filter = await create({ capacity: 1000 });
      expect(await filter.addMany(numbers(0, 50_000).map((key) => key % 1000))).toBeGreaterThan(990);
      expect(await filter.addMany(numbers(1000, 100))).toBeGreaterThan(90);
    });

    it('never refuses with overfill, which is stored with the filter', async () => {
      await create({ capacity: 1000, overfill: true });
      const filter = await RedisBloomFilter.open(redis.client, 'f');
      await filter.addMany(numbers(0, 5000));
      for (const key of numbers(5000, 50)) await filter.add(key);
      await filter.addMany(numbers(0, 100_000));
      expect(sum(await filter.hasMany(numbers(0, 100_000)))).toBe(100_000);
      expect(await filter.estimateErrorRate()).toBe(1);
    });
  });
}
