import { BloomFilter as BuiltFilter } from 'bitloom';
import { beforeAll, describe, expect, test } from 'vitest';
import { BloomFilter } from '../../src';
import { FilterBits } from '../../src/filters/filter-bits';
import { scratchFor } from '../../src/kernel/backend';
import { BACKENDS, range, sameBytes, sum } from '../support';
import { loadReference } from '../support/reference';

let reference;
beforeAll(async () => {
  reference = await loadReference();
});

const shapes = (bits) => [
  { layout: 'paged', bits, linesPerKey: 2, probesPerLine: 3, seed: 5 },
  { layout: 'textbook', bits, linesPerKey: 3, probesPerLine: 1, seed: 5 },
];

describe.each(BACKENDS)('%s', (backend) => {
  test.each(shapes(512 * 12_345))('a filter in segments is the filter in one: $layout', (shape) => {
    const whole = new BloomFilter(new FilterBits(shape, scratchFor(backend)));
    const split = new BloomFilter(new FilterBits(shape, scratchFor(backend), undefined, 70));
    const keys = range(3000, (i) => i % 2000);
    expect(split.addMany(keys)).toBe(whole.addMany(keys));
    expect(range(300, (i) => split.add(`${i % 200}`))).toEqual(range(300, (i) => whole.add(`${i % 200}`)));
    expect(split.hasMany(range(4000))).toEqual(whole.hasMany(range(4000)));
    expect(range(4000, (i) => split.has(i))).toEqual(range(4000, (i) => i < 2000));
    expect(split.estimateSize()).toBe(whole.estimateSize());
    expect(sameBytes(split.clone().merge(split).toBytes(), whole.toBytes())).toBe(true);
  });

  test.each(shapes(2 ** 41 - 512))('the last pages of the largest filter get the specified bits: $layout', (shape) => {
    const pages = { first: 2 ** 26 - 2 ** 15, end: 2 ** 26 };
    const store = new FilterBits(shape, scratchFor(backend), pages);
    const keys = range(20_000);
    new BloomFilter(store).addMany(keys);
    const bits = keys.flatMap((key) => reference.bitsOf(key, shape).map((bit) => bit - pages.first * 32768));
    const inside = new Set(bits.filter((bit) => bit >= 0));
    expect(inside.size).toBeGreaterThan(10);
    expect([...inside].every((bit) => store.parts[0][bit >>> 3] & (1 << (bit & 7)))).toBe(true);
    expect(store.popcount()).toBe(inside.size);
  });

  test('500 million keys of capacity pass 2^32 bits without aliasing', () => {
    const filter = new BuiltFilter({ capacity: 5e8, backend });
    expect(filter.bits).toBeGreaterThan(2 ** 32);
    filter.addMany(range(20_000));
    expect([sum(filter.hasMany(range(20_000))), sum(filter.hasMany(range(40_000)))]).toEqual([20_000, 20_000]);
    expect(filter.estimateSize() / 20_000).toBeCloseTo(1, 2);
    expect(filter.estimateErrorRate()).toBeLessThan(1e-9);
  });
});
