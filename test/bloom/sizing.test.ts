import { BloomFilter, falsePositiveRate, optimalBits, optimalHashes, planBloom } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { range, sum } from '../support';
import { payloadOf, savedShape } from '../support/reference';

function integers(count, first) {
  const keys = new Float64Array(count);
  for (let i = 0; i < count; i++) keys[i] = first + i;
  return keys;
}

const KEY_KINDS = {
  'sequential integers': integers,
  'near-identical URLs': (count, first) => range(count, (i) => `https://example.com/item?id=${first + i}`),
};

/** The most hits that sampling noise explains: four deviations. */
const allowed = (expected) => expected + 4 * Math.sqrt(expected) + 1;

const BITS_IN_BYTE = range(256, (byte) => byte.toString(2).replace(/0/g, '').length);

/** The chance that a random hash passes, from the fill of each line. It reaches rates too low to sample. */
function exactRate(filter) {
  const saved = filter.toBytes();
  const { bits, visitsPerKey, probesPerVisit } = savedShape(saved);
  let total = 0;
  const payload = payloadOf(saved);
  for (let at = 0; at < payload.length; at += 4096) {
    const lines = Math.min(4096, payload.length - at) / 64;
    let passing = 0;
    for (let line = 0; line < lines; line++) {
      let set = 0;
      for (let i = 0; i < 64; i++) set += BITS_IN_BYTE[payload[at + line * 64 + i]];
      passing += (set / 512) ** probesPerVisit;
    }
    total += lines * (passing / lines) ** visitsPerKey;
  }
  return total / (bits / 512);
}

describe('formulas', () => {
  test('give the textbook figures', () => {
    expect(optimalBits(1e10, 1e-4) / 1e11).toBeCloseTo(1.917, 3);
    expect(optimalHashes(optimalBits(1e10, 1e-4), 1e10)).toBeCloseTo(13.3, 1);
    expect(falsePositiveRate(2e11, 14, 1e10) * 1e5).toBeCloseTo(6.7, 1);
    expect(falsePositiveRate(100, 3, 0)).toBe(0);
  });

  test('refuse nonsense', () => {
    expect(() => optimalBits(-1, 0.1)).toThrow(/n must be/);
    expect(() => optimalBits(1, 2)).toThrow(/p must be/);
    expect(() => optimalHashes('8', 1)).toThrow(TypeError);
    expect(() => falsePositiveRate(8, 0, 1)).toThrow(/k must be/);
  });
});

describe('planBloom', () => {
  test('fits ten billion keys at 1e-4 in under 30 GB', () => {
    const plan = planBloom({ capacity: 1e10, errorRate: 1e-4 });
    expect(plan.bytes).toBeLessThan(25.5e9);
    expect(plan.errorRate).toBeLessThanOrEqual(1e-4);
  });

  test('describes what the constructor builds', () => {
    const { bits, bytes, hashes } = planBloom({ capacity: 12_345, errorRate: 0.002 });
    expect(new BloomFilter({ capacity: 12_345, errorRate: 0.002 })).toMatchObject({ bits, hashes, byteLength: bytes });
  });

  test('takes at most 1.06 times the textbook size from 10,000 keys and 1e-6 up', () => {
    const capacities = fc.oneof(
      fc.integer({ min: 10_000, max: 12_000 }),
      fc.integer({ min: 12_000, max: 2e5 }),
      fc.integer({ min: 2e5, max: 2e9 })
    );
    const rates = fc.integer({ min: 100, max: 1993 }).map((exponent) => 2 ** (-exponent / 100));
    const check = (capacity, errorRate) => {
      const plan = planBloom({ capacity, errorRate });
      expect(plan.errorRate).toBeLessThanOrEqual(errorRate);
      // Near a rate of 0.38 the textbook wants 1.4 hashes, and a whole number costs 4%. Rounding such a
      // small filter up to a whole line can then pass the bound, by less than that line.
      const rounding = errorRate > 0.35 && errorRate < 0.41 ? 512 : 0;
      expect(plan.bits - rounding).toBeLessThanOrEqual(1.06 * optimalBits(capacity, errorRate));
    };
    fc.assert(fc.property(capacities, rates, check), { numRuns: 20_000, examples: [[10_000, 1e-6]] });
  });
});

describe.each(Object.keys(KEY_KINDS))('at capacity, with %s', (kind) => {
  const keys = KEY_KINDS[kind];
  const absent = keys(500_000, 1e9);

  test.each([1000, 10_000, 300_000])('%d keys err no more than asked', (capacity) => {
    const members = keys(capacity, 0);
    for (const errorRate of [0.5, 0.1, 0.01, 1e-3, 1e-4]) {
      const filter = BloomFilter.from(members, { errorRate });
      expect(sum(filter.hasMany(members))).toBe(capacity);
      expect(sum(filter.hasMany(absent))).toBeLessThan(allowed(errorRate * absent.length));
    }
  });

  test.each([1, 10, 33, 100, 1000, 50_000])('filters of %d keys meet low rates on average', (capacity) => {
    const members = keys(capacity, 0);
    for (const errorRate of [0.01, 1e-4, 1e-6, 1e-9]) {
      const seeds = range(capacity > 1000 ? 4 : 300);
      const rates = seeds.map((seed) => exactRate(BloomFilter.from(members, { errorRate, seed })));
      expect(sum(rates) / rates.length).toBeLessThanOrEqual(errorRate);
    }
  });
});

test.each([1, 10, 100])('filters of %d keys give about one hit in a million at 1e-6', (capacity) => {
  const absent = integers(50_000, 1e9);
  const hits = range(200, (seed) =>
    BloomFilter.from(integers(capacity, 0), { errorRate: 1e-6, seed }).hasMany(absent).indexOf(1)
  );
  expect(hits.filter((index) => index >= 0).length).toBeLessThan(allowed(10));
});

test('the hash is wide enough for a million keys at 1e-7', () => {
  const filter = BloomFilter.from(integers(1e6, 0), { errorRate: 1e-7 });
  expect(sum(filter.hasMany(integers(1e7, 1e9)))).toBeLessThan(allowed(1));
});

test('the textbook layout errs as its formula says, where double hashing would not', () => {
  const absent = integers(1e6, 1e9);
  const hitsOf = (size, keys, seed) => {
    const filter = new BloomFilter({ ...size, seed });
    filter.addMany(integers(keys, 0));
    return sum(filter.hasMany(absent));
  };
  expect(sum(range(5, (seed) => hitsOf({ bits: 2880, hashes: 20 }, 100, seed)))).toBeLessThan(allowed(5));
  expect(hitsOf({ bits: 3e6, hashes: 4 }, 5e5, 0) / 1e6 / falsePositiveRate(3e6, 4, 5e5)).toBeCloseTo(1, 1.3);
});
