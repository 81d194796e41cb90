import { BloomFilter, CountingBloomFilter, GuavaBloomFilter, ParquetBloomFilter } from 'bitloom';
import { describe, expect, test, vi } from 'vitest';
import { BACKENDS, range, sum, utf8 } from '../support';
import { loadReference } from '../support/reference';

const { asFormat1 } = await loadReference();

const integers = (from, to) => new Int32Array(to - from).map((_, i) => from + i);
const FULL =
  /^the filter is full: it holds about \d+ keys, .*capacity \d+ at errorRate .*larger capacity.*overfill: true/;

/** Adds 0, 1, 2… until one is refused, and returns that one. */
function fillUp(filter, limit) {
  let key = 0;
  expect(() => {
    for (; key < limit; key++) filter.add(key);
  }).toThrow(FULL);
  return key;
}

describe.each(
  [BloomFilter, CountingBloomFilter].flatMap((Type) => BACKENDS.map((backend) => [Type.name, backend, Type]))
)('%s on %s', (_, backend, Type) => {
  test.each([
    [5000, 0.01],
    [20_000, 0.3],
    [20_000, 1e-9],
    [300_000, 1e-4],
  ])('for %i keys at %f refuses at 1.5 times that, and keeps what it has', (capacity, errorRate) => {
    const filter = new Type({ capacity, errorRate, backend });
    const held = fillUp(filter, 2 * capacity);
    expect(held / capacity).toBeGreaterThan(1.45);
    expect(held / capacity).toBeLessThan(1.65);
    const before = filter.clone();
    expect(() => filter.add(held)).toThrow(RangeError);
    expect([filter.equals(before), filter.hasMany(integers(0, held)).includes(0)]).toEqual([true, false]);
    expect([filter.add(0), filter.addMany(integers(0, held))]).toEqual([false, 0]);

    for (const full of [before, Type.fromBytes(filter.toBytes(), { backend })]) {
      expect(() => full.addMany(integers(-2000, 0))).toThrow(FULL);
      expect(() => full.addEach(integers(-2000, 0))).toThrow(FULL);
      expect(() => full.addLines(utf8(range(2000).join('\n')))).toThrow(FULL);
    }
    filter.clear();
    expect(() => filter.addMany(integers(0, 2 * capacity))).toThrow(FULL);
    expect(filter.estimateSize() / held).toBeCloseTo(1, 1);
  });

  test('tells which keys a batch added before it was stopped', () => {
    const keys = [...range(700, (i) => i % 600), ...range(3000, String)];
    for (const batch of [keys, keys.values(), [...keys.slice(0, 1000), null], ['a', 'a', 1.5]]) {
      const [filter, single] = range(2, () => new Type({ capacity: 1000, backend }));
      let added;
      try {
        filter.addEach(batch);
      } catch (error) {
        added = error.added;
      }
      const claimed = (Array.isArray(batch) ? batch : keys).filter((_, i) => added[i]);
      expect(claimed.length).toBeGreaterThan(0);
      expect(claimed.every((key) => single.add(key))).toBe(true);
      expect(single.estimateSize()).toBe(filter.estimateSize());
    }
  });

  test('tells where a batch was stopped, so that it can be resumed', () => {
    const refused = fillUp(new Type({ capacity: 1000, backend }), 3000);
    for (const batch of [integers(0, 3000), integers(0, 3000).values()]) {
      let added;
      try {
        new Type({ capacity: 1000, backend }).addEach(batch);
      } catch (error) {
        added = error.added;
      }
      expect([added.length, added.every((answer) => answer <= 1)]).toEqual([refused, true]);
    }
  });

  test('finds out in the middle of a text without losing a line', () => {
    const filter = new Type({ capacity: 1000, backend });
    const keys = range(1400, (i) => `line ${i}`);
    filter.addLines(utf8(keys.join('\n')));
    expect(filter.equals(Type.from(keys, { capacity: 1000 }))).toBe(true);
  });

  test('does not count repeats, nor the room that rounding gave it', () => {
    const filter = new Type({ capacity: 1000, backend });
    for (let round = 0; round < 10; round++) filter.addMany(integers(0, 1400));
    expect(filter.estimateSize()).toBeLessThan(1500);
    expect(fillUp(new Type({ capacity: 1, backend }), 1000)).toBeGreaterThan(50);
  });

  test('refuses a merge that would overfill it, and changes nothing', () => {
    const part = (i) => Type.from(integers(6000 * i, 6000 * (i + 1)), { capacity: 10_000, backend });
    const filter = part(0).merge(part(1));
    const before = filter.clone();
    expect(() => filter.merge(part(2))).toThrow(/would hold about 1[78]\d{3} keys.*capacity 10000/);
    expect(() => filter.union(part(2))).toThrow(RangeError);
    expect([filter.equals(before), filter.merge(part(1)).estimateSize()]).toEqual([true, before.estimateSize()]);
    expect(() => filter.addMany(integers(-5000, 0))).toThrow(FULL);
  });

  test('never refuses with overfill, also once saved, nor if it came from format 1', () => {
    const options = { capacity: 1000, errorRate: 0.001, backend };
    const lifted = new Type({ ...options, overfill: true });
    const old = Type.fromBytes(asFormat1(new Type(options).toBytes()), { backend });
    expect([lifted.capacity, lifted.errorRate, old.capacity, old.errorRate]).toEqual([
      1000,
      0.001,
      undefined,
      undefined,
    ]);
    for (const filter of [lifted, old].flatMap((each) => [each, each.clone(), Type.fromJSON(each.toJSON())])) {
      filter.addMany(integers(0, 10_000));
      expect(filter.merge(Type.from(['a'], options)).estimateErrorRate()).toBeGreaterThan(0.5);
    }
    expect(() => new Type({ ...options, overfill: 1 })).toThrow(/overfill must be a boolean/);
  });
});

test.each(BACKENDS)('a full counting filter has room again after deletions on %s', (backend) => {
  const filter = new CountingBloomFilter({ capacity: 10_000, backend });
  const held = fillUp(filter, 20_000);
  filter.deleteMany(integers(0, 5000));
  filter.addMany(integers(-4000, 0));
  expect(filter.hasMany(integers(5000, held)).includes(0)).toBe(false);
  expect(() => filter.addMany(integers(-8000, -4000))).toThrow(FULL);
});

test('a full counting filter is not counted again after every deletion, yet finds its room at once', () => {
  const filter = new CountingBloomFilter({ capacity: 100_000 });
  const held = fillUp(filter, 200_000);
  const store = filter[Object.getOwnPropertySymbols(filter)[0]];
  const share = vi.spyOn(store, 'share');
  const takes = (each) => {
    try {
      return each.add(held);
    } catch {
      return false;
    }
  };
  let deleted = 0;
  let before;
  do {
    before = filter.clone();
    filter.delete(deleted++);
  } while (!takes(filter));
  expect([deleted > 50, takes(before)]).toEqual([true, false]);
  expect(share.mock.calls.filter(([, maxBytes]) => maxBytes === Infinity).length).toBeLessThan(deleted / 4);
});

test('textbook, Guava and Parquet filters take any number of keys', () => {
  const filters = [GuavaBloomFilter, ParquetBloomFilter].map((Type) => new Type({ capacity: 100 }));
  for (const filter of [...filters, new BloomFilter({ bits: 1000, hashes: 7 })]) {
    filter.addMany(range(5000, String));
    expect(sum(filter.merge(filter.clone()).hasMany(range(5000, String)))).toBe(5000);
  }
});
