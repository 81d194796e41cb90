import { BloomFilter } from 'bitloom';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { anyKey, BACKENDS, randomBytes, range, sameBytes, sum } from '../support';
import { loadReference, savedShape } from '../support/reference';

let reference;
beforeAll(async () => {
  reference = await loadReference();
});

/** Both layouts, on both sides of the size from which a filter owns a WASM memory. */
const anySize = fc.oneof(
  fc.record({
    capacity: fc.oneof(fc.integer({ min: 1, max: 20_000 }), fc.integer({ min: 400_000, max: 500_000 })),
    errorRate: fc.constantFrom(0.6, 0.25, 0.1, 0.05, 0.03, 0.01, 0.007, 1e-3, 1e-4, 1e-6, 1e-9, 1e-13),
    overfill: fc.constant(true),
  }),
  fc.record({
    bits: fc.oneof(fc.integer({ min: 1, max: 300 }), fc.integer({ min: 3e6, max: 4e6 })),
    hashes: fc.integer({ min: 1, max: 20 }),
  })
);

const urls = (count, first = 0) => range(count, (i) => `https://example.com/page/${first + i}`);

describe.each(BACKENDS)('%s', (backend) => {
  const filterOf = (keys, options = {}) => BloomFilter.from(keys, { capacity: 5000, backend, ...options });

  test('sets exactly the bits that the format specifies, key by key and in batches', () => {
    const keyLists = fc.array(anyKey, { maxLength: 60, size: 'max' });
    const seeds = fc.constantFrom(0, 1, 0x80000000, 0xffffffff);
    const check = (size, seed, keys) => {
      const single = new BloomFilter({ ...size, seed, backend });
      const batched = single.clone();
      expect(batched.addMany(keys)).toBe(keys.filter((key) => single.add(key)).length);
      const expected = reference.savedFilter(keys, { ...savedShape(single.toBytes()), seed });
      expect(sameBytes(single.toBytes(), expected)).toBe(true);
      expect(sameBytes(batched.toBytes(), expected)).toBe(true);
      expect(keys.every((key) => single.has(key))).toBe(true);
    };
    fc.assert(fc.property(anySize, seeds, keyLists, check), { numRuns: 120 });
  });

  test.each([
    { capacity: 2000, errorRate: 0.01, overfill: true },
    { capacity: 300_000, errorRate: 0.01, overfill: true },
    { capacity: 150_000, errorRate: 1e-4, overfill: true },
    { bits: 2_200_000, hashes: 3 },
  ])('answers the same through has and hasMany when overfilled: %j', (size) => {
    const filter = new BloomFilter({ ...size, backend });
    const members = Int32Array.from(range(Math.floor(filter.bits / filter.hashes) * 2));
    filter.addMany(members);
    expect(sum(filter.hasMany(members))).toBe(members.length);
    const others = urls(3000);
    const answers = filter.hasMany(others);
    expect([...answers]).toEqual(others.map((key) => +filter.has(key)));
    expect(new Set(answers).size).toBe(2);
    expect(filter.hasMany(new Set(others))).toEqual(answers);
    expect(filter.hasMany(others.slice(0, 9))).toEqual(answers.slice(0, 9));
  });

  test('takes a full run of non-ASCII keys of which one has a line feed', () => {
    const keys = range(512, (i) => (i === 7 ? 'é\né' : `é${i}`));
    const single = filterOf([]);
    for (const key of keys) single.add(key);
    expect(filterOf(keys).equals(single)).toBe(true);
  });

  test('tells whether a key was new, also within one batch', () => {
    const filter = new BloomFilter({ capacity: 1e6, backend });
    expect([filter.has('a'), filter.add('a'), filter.add('a'), filter.has('a')]).toEqual([false, true, false, true]);
    expect(filter.addMany(['a', 'b', 'b', 1, 1n, '1'])).toBe(3);
    expect(filter.backend).toBe(backend);
  });

  test('does not truncate text to bytes, or keys to the scratch space', () => {
    const long = '€'.repeat(1e6);
    const filter = filterOf(['abcŁ', `${long}a`, randomBytes(200_000)]);
    expect([...filter.hasMany(['abcŁ', 'abcA', `${long}a`, `${long}b`, randomBytes(200_000)])]).toEqual([
      1, 0, 1, 0, 1,
    ]);
  });

  test('takes odd sizes', () => {
    for (const size of [
      { bits: 100, hashes: 3 },
      { bits: 5, hashes: 40 },
      { capacity: 10, errorRate: 0.6 },
      { capacity: 1e5, errorRate: 0.999999 },
    ]) {
      const filter = new BloomFilter({ ...size, backend });
      filter.addMany(urls(10));
      expect(filter.hashes).toBeGreaterThanOrEqual(1);
      expect(sum(BloomFilter.fromBytes(filter.toBytes(), { backend }).hasMany(urls(10)))).toBe(10);
    }
    expect(new BloomFilter({ bits: 100, hashes: 3, backend })).toMatchObject({ bits: 100, hashes: 3, byteLength: 13 });
  });

  test('from sizes the filter for its keys', () => {
    const expected = filterOf(urls(700), { capacity: 700, errorRate: 1e-3 });
    expect(BloomFilter.from(urls(700).values(), { errorRate: 1e-3, backend }).equals(expected)).toBe(true);
    expect(BloomFilter.from([], { backend }).has('a')).toBe(false);
  });

  test.each([100, 5000, 1e6])('merges, unites, intersects, clones and clears at capacity %d', (capacity) => {
    const options = { capacity, errorRate: 1e-4 };
    const a = filterOf(urls(60), options);
    const b = filterOf(urls(60, 40), { ...options, backend: BACKENDS.find((other) => other !== backend) });
    const both = filterOf(urls(100), options);
    expect(a.union(b).equals(both)).toBe(true);
    expect([...a.intersection(b).hasMany(urls(100))]).toEqual(range(100, (i) => +(i >= 40 && i < 60)));
    const copy = a.clone();
    expect([a.equals(copy), a.equals(both)]).toEqual([true, false]);
    expect(a.merge(b).merge(a).equals(both)).toBe(true);
    a.clear();
    expect([a.estimateSize(), a.estimateErrorRate(), sum(copy.hasMany(urls(100)))]).toEqual([0, 0, 60]);
  });

  test('refuses to combine different shapes or seeds, and changes neither', () => {
    const filter = filterOf(['a']);
    const textbook = new BloomFilter({ bits: filter.bits, hashes: filter.hashes });
    for (const other of [filterOf(['b'], { seed: 1 }), filterOf(['b'], { capacity: 6000 }), textbook]) {
      const before = [filter.toBytes(), other.toBytes()];
      for (const method of ['merge', 'union', 'intersection'])
        expect(() => filter[method](other)).toThrow(/same shape and seed/);
      expect([filter.toBytes(), other.toBytes()]).toEqual(before);
    }
    expect(filterOf([]).equals(filterOf([], { seed: 1 }))).toBe(false);
    expect(() => filter.merge({})).toThrow(TypeError);
  });

  test.each([
    { capacity: 50_000, overfill: true },
    { capacity: 50_000, errorRate: 1e-4, overfill: true },
    { bits: 500_000, hashes: 5 },
  ])('estimates its size and error rate: %j', (size) => {
    const filter = new BloomFilter({ ...size, backend });
    filter.addMany(Int32Array.from(range(80_000)));
    expect(filter.estimateSize() / 80_000).toBeCloseTo(1, 1.6);
    const measured = sum(filter.hasMany(Int32Array.from(range(1e6, (i) => -1 - i)))) / 1e6;
    expect(filter.estimateErrorRate() / measured).toBeCloseTo(1, 0.8);
  });

  test('shows when it is saturated', () => {
    const filter = filterOf(urls(100_000), { overfill: true });
    expect(filter.estimateErrorRate()).toBeGreaterThan(0.99);
    expect(filter.estimateSize()).toBeGreaterThan(50_000);
    expect(filter.estimateSize()).toBeLessThan(Infinity);
  });

  test('has every key that a generator yielded before it threw', () => {
    function* failing() {
      yield* urls(1000);
      throw new Error('the source failed');
    }
    const filter = filterOf([]);
    expect(() => filter.addMany(failing())).toThrow('the source failed');
    expect(sum(filter.hasMany(urls(1000)))).toBe(1000);
  });

  test('keeps its keys when a batch has a bad one', () => {
    const filter = filterOf(urls(100));
    expect(() => filter.addMany([...urls(600, 100), undefined])).toThrow(/got undefined/);
    expect(() => filter.addMany('abc')).toThrow(TypeError);
    expect(sum(filter.hasMany(urls(100)))).toBe(100);
  });
});

test.each([
  [
    undefined,
    TypeError,
    'options must be an object { capacity, errorRate, overfill, shared, seed, backend }, got undefined',
  ],
  [1000, TypeError, 'options must be an object { capacity, errorRate, overfill, shared, seed, backend }, got 1000'],
  [{}, TypeError, /capacity .* got undefined/],
  [{ capacity: '10' }, TypeError, /capacity .* got "10"/],
  [{ capacity: 0 }, RangeError, /capacity .* got 0/],
  [{ capacity: NaN }, RangeError, /capacity .* got NaN/],
  [{ capacity: 10, errorRate: 1 }, RangeError, /errorRate .* got 1/],
  [{ capacity: 10, errorRate: 1e-30 }, RangeError, /errorRate must be at least/],
  [{ capacity: 1e10, errorRate: 1e-12 }, RangeError, /at least .* for capacity 10000000000/],
  [{ capacity: 1e13 }, RangeError, /limit of 256 GiB/],
  [{ capacity: 10, errorrate: 0.5 }, TypeError, /one of .* got "errorrate"/],
  [{ capacity: 10, bits: 100, hashes: 2 }, TypeError, /got "capacity"/],
  [{ capacity: 10, seed: -1 }, RangeError, /seed .* got -1/],
  [{ capacity: 10, backend: 'gpu' }, RangeError, /backend .* got "gpu"/],
  [{ bits: 100 }, TypeError, /hashes .* got undefined/],
  [{ bits: 100, hashes: 1e9 }, RangeError, /hashes .* got 1000000000/],
  [{ bits: 2 ** 50, hashes: 1 }, RangeError, /bits/],
])('refuses the options %j', (options, type, message) => {
  expect(() => new BloomFilter(options)).toThrow(type);
  expect(() => new BloomFilter(options)).toThrow(message);
});
