// Valid structures to damage: of every layout, and with no page, a part of one, and several.
import {
  BitArray,
  BloomFilter,
  CountingBloomFilter,
  GuavaBloomFilter,
  ParquetBloomFilter,
  RollingBloomFilter,
  ScalableBloomFilter,
} from 'bitloom';
import { expect } from 'vitest';
import { range } from '../support';

export const KEYS = range(300, (i) => `key-${i}`);

function filters(Type, ...options) {
  const samples = options.map((each) => new Type(each));
  samples.forEach((filter) => filter.addMany(KEYS));
  return [Type, samples];
}

export const SEALED = {
  BitArray: [BitArray, [new BitArray(0), BitArray.from([0, 5, 76]), BitArray.from([9, 40_000, 70_002])]],
  BloomFilter: filters(BloomFilter, { capacity: 300 }, { capacity: 5000, errorRate: 1e-4 }, { bits: 2001, hashes: 3 }),
  CountingBloomFilter: filters(CountingBloomFilter, { capacity: 300 }, { capacity: 1500, errorRate: 1e-3, seed: 9 }),
  RollingBloomFilter: filters(RollingBloomFilter, { capacity: 1000 }, { capacity: 3000, ttl: 2 ** 50, seed: 9 }),
  ScalableBloomFilter: filters(ScalableBloomFilter, { initialCapacity: 10 }, { initialCapacity: 3000, seed: 9 }),
};

export const FOREIGN = {
  GuavaBloomFilter: filters(GuavaBloomFilter, { capacity: 1 }, { capacity: 300, errorRate: 1e-4 }),
  ParquetBloomFilter: filters(ParquetBloomFilter, { bytes: 32 }, { capacity: 300, type: 'BYTE_ARRAY' }),
};

/** Whatever loads must also work. */
export function expectUsable(structure) {
  if (structure instanceof BitArray) {
    expect(structure.count() + structure.clone().not().count()).toBe(structure.length);
    return;
  }
  try {
    structure.add('single');
    structure.addMany(KEYS);
    expect([structure.has('single'), structure.hasMany(KEYS).includes(0)]).toEqual([true, false]);
  } catch (error) {
    // A forged header can make a filter full, which it must then say.
    if (!/^the filter is full/.test(error.message)) throw error;
  }
  const rate = structure.estimateErrorRate();
  expect([rate >= 0 && rate <= 1, Number.isFinite(structure.estimateSize())]).toEqual([true, true]);
}

export function expectSameBytes(structure, bytes) {
  expect(Buffer.compare(structure.toBytes(), bytes)).toBe(0);
}
