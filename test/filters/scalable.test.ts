import { BloomFilter, ScalableBloomFilter } from 'bitloom';
import fc from 'fast-check';
import { readFileSync } from 'fs';
import { describe, expect, test } from 'vitest';
import { anyKey, BACKENDS, range, sum } from '../support';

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

  test('answers batches as it does single keys, whichever large stages have them', () => {
    const [single, many] = range(2, () => new ScalableBloomFilter({ initialCapacity: 50_000, backend }));
    const keys = integers(0, 300_000).map((key) => (key % 5 ? key : key >> 2));
    expect(many.addMany(keys)).toBe(sum(keys.map((key) => +single.add(key))));
    expect([many.capacity, many.equals(single)]).toEqual([650_000, true]);
    const queries = integers(0, 60_000).map((i) => (i < 30_000 ? 20 * i : Math.imul(i, 0x9e3779b9) >>> 13));
    expect(Buffer.from(many.hasMany(queries)).equals(Uint8Array.from(queries, (key) => +single.has(key)))).toBe(true);
  });

  test.each([100, 400, 3000])('does not grow on duplicates of %i keys', (size) => {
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
  filter.addMany(integers(0, 88_000));
  expect(rateOf(ScalableBloomFilter.fromBytes(filter.toBytes()))).toBeLessThan(errorRate);
});

test('needs no options, and shrinks when cleared', () => {
  const filter = new ScalableBloomFilter();
  filter.addMany(range(2000));
  expect([filter.capacity, filter.bits]).toEqual([4000, 8 * filter.byteLength]);
  filter.clear();
  expect(filter.equals(new ScalableBloomFilter({ errorRate: 0.01, initialCapacity: 1000 }))).toBe(true);
});

test('refuses to grow past what 64-bit hashes can promise, and keeps what it has', () => {
  const filter = new ScalableBloomFilter({ errorRate: 1e-12, initialCapacity: 500_000 });
  filter.addMany(integers(0, 500_000));
  expect(() => filter.add(-1)).toThrow(/no room for 1500000 more keys at errorRate 1e-12/);
  expect([filter.add(5), filter.has(-1), filter.estimateSize()]).toEqual([false, false, 500_000]);
});

test.each(BACKENDS)('loads a file of format version 1 on %s: a header, and then plain filters', (backend) => {
  const saved = readFileSync('test/filters/golden/v1-scalable.bloom');
  const filter = ScalableBloomFilter.fromBytes(saved, { backend });
  expect([filter.seed, filter.capacity, ScalableBloomFilter.fromBytes(filter.toBytes()).equals(filter)]).toEqual([
    7,
    1300,
    true,
  ]);
  expect(sum(filter.hasMany(range(1000, (i) => `key-${i}`)))).toBe(1000);
  const firstEnd = 64 + 64 + saved.readUInt32LE(64 + 8) + 4;
  expect(BloomFilter.fromBytes(saved.subarray(64, firstEnd)).has('key-99')).toBe(true);
  expect(() => ScalableBloomFilter.fromBytes(saved.subarray(0, firstEnd))).toThrow(/stage 1/);
});
