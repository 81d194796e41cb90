import { BloomFilter } from 'bitloom';
import { RedisBloomFilter } from 'bitloom/redis';
import { beforeEach, describe, expect, it } from 'vitest';
import { keysOf, useRedis } from './support';

for (const kind of ['server', 'cluster'] as const) {
  describe(`four processes on a ${kind}`, () => {
    const redis = useRedis(kind);
    const open = () => RedisBloomFilter.open(redis.client, 'shared');
    let run;
    beforeEach(async () => void (run ??= await redis.startWriters(4)));

    for (const [count, batch] of [
      [600, 1],
      [8000, 400],
      [100_000, 20_000],
    ]) {
      it(`each key is new to exactly one of them, in batches of ${batch}`, async () => {
        // At this rate no key is mistaken for another, so the counts are exact.
        const target = { capacity: 200_000, errorRate: 1e-9 };
        // The batches overlap without being equal.
        const shift = batch >> 2;
        const reports = await run((i) => ({ target, from: i * shift, count, batch }));
        const claimed = reports.flatMap((report) => report.claimed);
        const total = count + 3 * shift;
        expect(reports.filter(({ error }) => error)).toEqual([]);
        expect([claimed.length, new Set(claimed).size]).toEqual([total, total]);
        const local = BloomFilter.from(keysOf(total), target);
        const filter = await open();
        expect((await filter.download()).equals(local)).toBe(true);
        expect(await filter.estimateSize()).toBe(local.estimateSize());
      });
    }

    it('all stop when the filter is full, and know which keys they added', async () => {
      const target = { capacity: 150_000, errorRate: 1e-9 };
      const reports = await run((i) => ({ target, from: i * 1e6, count: 1e6, batch: [500, 5000, 20_000, 100_000][i] }));
      for (const { error } of reports) expect(error).toMatch(/^RangeError: the filter is full/);
      const claimed = reports.flatMap((report) => report.claimed.map((key) => `key-${key}`));
      expect(claimed.length / target.capacity).toBeCloseTo(1.51, 1);
      // The bits are exactly those of the reported keys, so no key was stored and reported to nobody.
      const model = await RedisBloomFilter.create(redis.client, 'model', { ...target, overfill: true });
      await model.addMany(claimed);
      expect((await (await open()).download()).equals(await model.download())).toBe(true);
    });
  });
}
