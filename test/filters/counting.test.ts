import { BloomFilter, CountingBloomFilter } from 'bitloom';
import fc from 'fast-check';
import { readFileSync } from 'fs';
import { describe, expect, test } from 'vitest';
import { anyKey, BACKENDS, range, sum, utf8 } from '../support';
import { payloadOf } from '../support/reference';
import { countersOf, hex } from './models';

const SETTINGS = BACKENDS.flatMap((backend) => [200, 100_000].map((capacity) => ({ backend, capacity })));

describe.each(SETTINGS.map((options) => [options.backend, options.capacity, options]))(
  'on %s for %i keys',
  (_, __, options) => {
    const make = (more = {}) => new CountingBloomFilter({ ...options, ...more });

    test('holds every key that was added more often than deleted', () => {
      const steps = fc.array(fc.tuple(fc.nat(7), fc.boolean()), { maxLength: 300, size: 'max' });
      const property = fc.property(fc.array(anyKey, { minLength: 8, maxLength: 8 }), steps, (keys, actions) => {
        const filter = make();
        const counts = keys.map(() => 0);
        for (const [i, deleting] of actions) {
          if (deleting && counts[i] > 0) expect(filter.delete(keys[i])).toBe(true);
          else filter.add(keys[i]);
          counts[i] += deleting && counts[i] > 0 ? -1 : 1;
          if (keys.some((key, j) => counts[j] > 0 && !filter.has(key))) return false;
        }
      });
      fc.assert(property, { numRuns: 30 });
    });

    test.each([0.5, 0.1, 0.01, 1e-3, 1e-6])(
      'counts each probe on the bit that a plain filter sets, at %f',
      (errorRate) => {
        const keys = range(options.capacity / 100, (i) => i * 7919);
        const [filter, plain] = [make({ errorRate, seed: 5 }), new BloomFilter({ ...options, errorRate, seed: 5 })];
        for (const each of [filter, plain]) each.addMany([...keys, ...keys]);
        const counters = countersOf(filter);
        const bits = payloadOf(plain.toBytes());
        expect(counters.every((counter, i) => counter > 0 === ((bits[i >> 3] >> (i & 7)) & 1) > 0)).toBe(true);
        expect(sum(counters)).toBe(2 * keys.length * filter.hashes);
      }
    );

    test('is empty again after deleting all, also keys that probe one counter twice', () => {
      // One key in 25 has such a pair of probes.
      const keys = range(200, (i) => `key-${i}`);
      const filter = make();
      for (const remove of [
        () => sum(keys.map((key) => +filter.delete(key))),
        () => filter.deleteMany(keys),
        () => filter.deleteLines(utf8(keys.join('\r\n'))),
      ]) {
        filter.addMany(keys);
        expect(remove()).toBe(200);
        expect(filter.equals(make())).toBe(true);
      }
    });

    test('counts an add that was not new', () => {
      const filter = make();
      expect([filter.add('a'), filter.add('a'), filter.addMany(['a', 'b', 'b'])]).toEqual([true, false, 1]);
      expect(range(4, () => filter.delete('a'))).toEqual([true, true, true, false]);
      expect(filter.deleteMany(['b', 'b', 'b'])).toBe(2);
    });

    test('changes nothing when it deletes absent keys', () => {
      const filter = make();
      filter.addMany(range(options.capacity));
      const before = filter.clone();
      const absent = range(2000, (i) => `absent-${i}`).filter((key) => !filter.has(key));
      expect([absent.some((key) => filter.delete(key)), filter.deleteMany(absent)]).toEqual([false, 0]);
      expect(filter.equals(before)).toBe(true);
    });

    test('keeps a key that was added 300 times and deleted 299 times', () => {
      const filter = make();
      for (let i = 0; i < 300; i++) filter.add('hot');
      expect(filter.deleteMany(range(299, () => 'hot'))).toBe(299);
      expect(filter.has('hot')).toBe(true);
      expect(new Set(countersOf(filter))).toEqual(new Set([0, 15]));
    });

    test('never takes a counter below zero when false positives are deleted', () => {
      const filter = make({ overfill: true });
      filter.addMany(range(2 * options.capacity));
      const before = countersOf(filter);
      expect(filter.deleteMany(range(50_000, (i) => -1 - i))).toBeGreaterThan(10);
      expect(countersOf(filter).every((counter, i) => counter <= before[i])).toBe(true);
    });
  }
);

test('adds counters up to 15 in a union, and takes the smaller in an intersection', () => {
  const [a, b] = [0, 1e6].map((first) => {
    const filter = new CountingBloomFilter({ capacity: 1000, overfill: true });
    filter.addMany(range(12_000, (i) => first + (i % 3000)));
    return filter;
  });
  const [left, right] = [countersOf(a), countersOf(b)];
  expect(hex(countersOf(a.union(b)))).toBe(hex(left.map((counter, i) => Math.min(15, counter + right[i]))));
  expect(hex(countersOf(a.intersection(b)))).toBe(hex(left.map((counter, i) => Math.min(counter, right[i]))));
  expect(() => a.merge(new CountingBloomFilter({ capacity: 1000, seed: 1 }))).toThrow(/seed 0.*seed 1/);
});

test.each(BACKENDS)('works past 2^32 counters on %s', (backend) => {
  // Untouched pages take no memory.
  const filter = new CountingBloomFilter({ capacity: 500e6, backend });
  expect(filter.bits).toBeGreaterThan(2 ** 32);
  const keys = range(2000);
  expect(filter.addMany(keys)).toBe(2000);
  expect([keys.every((key) => filter.has(key)), sum(filter.hasMany(range(4000)))]).toEqual([true, 2000]);
  expect(filter.deleteMany(range(1000)) + sum(keys.map((key) => +filter.delete(key)))).toBe(2000);
  expect(sum(filter.hasMany(keys))).toBe(0);
});

test.each([1, 10, 100])('meets the rate 1e-4 on average at capacity %i', (capacity) => {
  const absent = Int32Array.from(range(5000, (i) => -1 - i));
  const hits = range(200, (seed) => {
    const filter = new CountingBloomFilter({ capacity, errorRate: 1e-4, seed });
    filter.addMany(range(capacity));
    return sum(filter.hasMany(absent));
  });
  expect(sum(hits)).toBeLessThanOrEqual(100);
});

test.each(BACKENDS)('loads a file of format version 1 on %s, and deletes exactly what is in it', (backend) => {
  const saved = readFileSync('test/filters/golden/v1-counting.bloom');
  const filter = CountingBloomFilter.fromBytes(saved, { backend });
  expect([filter.seed, filter.capacity]).toEqual([0xffffffff, undefined]);
  expect(filter.deleteMany(range(900, (i) => `key-${i % 600}`))).toBe(900);
  expect(sum(countersOf(filter))).toBe(0);
  expect(() => BloomFilter.fromBytes(saved)).toThrow('it is a CountingBloomFilter');
});
