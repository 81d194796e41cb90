import { BloomFilter, ScalableBloomFilter } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anyKey, BACKENDS, range, sum } from '../support';
import { xxh64 } from './models';

const integers = (from, to) => new Int32Array(to - from).map((_, i) => from + i);
const rateOf = (filter, tries = 200_000) => sum(filter.hasMany(integers(-tries, 0))) / tries;

describe.each(BACKENDS)('on %s', (backend) => {
  test('stays under 1% from 100 keys to a million, and forgets none', () => {
    const filter = new ScalableBloomFilter({ errorRate: 0.01, initialCapacity: 100, backend });
    // It errs most when its last stage is full.
    for (let size = 0; size < 1e6; ) {
      filter.addMany(integers(size, (size += Math.max(1, filter.capacity - filter.estimateSize()))));
      if (filter.capacity === filter.estimateSize()) expect(rateOf(filter, 50_000)).toBeLessThan(0.01);
    }
    expect(filter.hasMany(integers(0, 1e6)).includes(0)).toBe(false);
    expect(filter.estimateErrorRate()).toBeLessThan(0.01);
  });

  test('grows the same way however the keys are split into batches', () => {
    const batches = fc.array(fc.array(fc.oneof(anyKey, fc.nat(50)), { maxLength: 60, size: 'max' }));
    const property = fc.property(fc.integer({ min: 1, max: 40 }), batches, (initialCapacity, all) => {
      const [single, many] = range(2, () => new ScalableBloomFilter({ initialCapacity, errorRate: 0.3, backend }));
      for (const batch of all) expect(many.addMany(batch)).toBe(sum(batch.map((key) => +single.add(key))));
      expect([many.equals(single), many.hasMany(all.flat()).includes(0)]).toEqual([true, false]);
    });
    fc.assert(property, { numRuns: 40 });
  });

  test.each([100, 500, 3000])('does not grow on duplicates of %i keys', (size) => {
    const filter = new ScalableBloomFilter({ initialCapacity: 100, errorRate: 1e-6, backend });
    filter.addMany(range(size));
    const before = filter.clone();
    for (let round = 0; round < 10; round++) expect(filter.addMany(range(size))).toBe(0);
    expect(range(size).some((key) => filter.add(key))).toBe(false);
    expect([filter.equals(before), filter.estimateSize()]).toEqual([true, size]);
  });

  test('grows after every save and load as if it had stayed in memory', () => {
    const options = { initialCapacity: 10, errorRate: 0.001, seed: 0xffffffff, backend };
    const kept = new ScalableBloomFilter(options);
    let loaded = new ScalableBloomFilter(options);
    for (let size = 0; size < 50_000; ) {
      const batch = integers(size, (size = 2 * size + 10));
      for (const filter of [kept, loaded]) filter.addMany(batch);
      loaded = ScalableBloomFilter.fromBytes(loaded.toBytes(), { backend });
    }
    expect(loaded.equals(kept)).toBe(true);
    expect(rateOf(loaded)).toBeLessThan(0.001);
  });
});

test.each([0.9, 0.5, 0.1, 1e-4])('keeps the rate %f from a capacity of one', (errorRate) => {
  const filter = new ScalableBloomFilter({ errorRate, initialCapacity: 1 });
  filter.addMany(integers(0, 87_000));
  expect(rateOf(ScalableBloomFilter.fromBytes(filter.toBytes()))).toBeLessThan(errorRate);
});

test('needs no options, and shrinks when cleared', () => {
  const filter = new ScalableBloomFilter();
  filter.addMany(range(2000));
  expect([filter.capacity, filter.bits]).toEqual([5000, 8 * filter.byteLength]);
  filter.clear();
  expect(filter.equals(new ScalableBloomFilter({ errorRate: 0.01, initialCapacity: 1000 }))).toBe(true);
});

test('refuses to grow past what 64-bit hashes can promise, and keeps what it has', () => {
  const filter = new ScalableBloomFilter({ errorRate: 1e-12, initialCapacity: 400_000 });
  filter.addMany(integers(0, 400_000));
  expect(() => filter.add(-1)).toThrow(/no room for 1600000 more keys at errorRate 1e-12/);
  expect([filter.add(5), filter.has(-1), filter.estimateSize()]).toEqual([false, false, 400_000]);
});

test('saves the bytes that it always has: a header, and then plain filters', () => {
  const filter = new ScalableBloomFilter({ initialCapacity: 100, seed: 7 });
  filter.addMany(range(1000, (i) => `key-${i}`));
  const saved = filter.toBytes();
  expect(xxh64(saved)).toBe(8420432573924294014n);
  const firstEnd = 64 + 64 + Buffer.from(saved).readUInt32LE(64 + 8) + 4;
  expect(BloomFilter.fromBytes(saved.subarray(64, firstEnd)).has('key-99')).toBe(true);
  expect(() => ScalableBloomFilter.fromBytes(saved.subarray(0, firstEnd))).toThrow('stage 1: the data is cut short');
});
