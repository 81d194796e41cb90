import { BloomFilter, HashFamily, shardOf } from 'bitloom';
import { shardOf as jsShardOf } from 'bitloom/js';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { anyKey, BACKENDS, keyBytes, range, sum } from '../support';
import { loadReference, spread } from '../support/reference';

let reference;
beforeAll(async () => {
  reference = await loadReference();
});

/** How many deviations a chi-square test puts these cells from a uniform spread. */
function deviations(cells, cellCount) {
  const counts = Array(cellCount).fill(0);
  for (const cell of cells) counts[cell]++;
  const expected = cells.length / cellCount;
  const chiSquare = sum(counts.map((count) => (count - expected) ** 2 / expected));
  return Math.abs(chiSquare - (cellCount - 1)) / Math.sqrt(2 * (cellCount - 1));
}

describe.each(BACKENDS)('HashFamily on %s', (backend) => {
  test('gives the specified values', () => {
    const ranges = fc.constantFrom(1, 2, 1000, 2 ** 32, 2e11, 2 ** 48);
    const check = (key, size, seed) => {
      const hash = reference.xxh64(keyBytes(key), seed);
      expect(new HashFamily({ count: 20, range: size, seed, backend }).indexes(key)).toEqual(
        range(20, (i) => spread(hash, i, size))
      );
    };
    fc.assert(fc.property(anyKey, ranges, fc.nat(0xffffffff), check));
  });

  test('has 1,000 functions that are independent, even in threes', () => {
    const family = new HashFamily({ count: 1000, range: 8, backend });
    const rows = range(10_000, (key) => family.indexes(key));
    for (const [a, b, c] of [
      [0, 1, 2],
      [0, 256, 512],
      [997, 998, 999],
      [3, 500, 997],
    ]) {
      expect(
        deviations(
          rows.map((row) => row[a] * 64 + row[b] * 8 + row[c]),
          512
        )
      ).toBeLessThan(4);
    }
  });

  test('reaches every residue of a range past 2^32', () => {
    const values = new HashFamily({ count: 20_000, range: 2 ** 40, backend }).indexes('key');
    expect(
      deviations(
        values.map((value) => value % 256),
        256
      )
    ).toBeLessThan(4);
  });

  test('refuses bad options', () => {
    expect(() => new HashFamily({ count: 0, range: 5, backend })).toThrow(/count .* got 0/);
    expect(() => new HashFamily({ count: 5, backend })).toThrow(/range .* got undefined/);
  });
});

describe('shardOf', () => {
  test('gives the specified shard on both backends', () => {
    const check = (key, shards, seed) => {
      const hash = reference.xxh64(keyBytes(key), (0x53485244n << 32n) | BigInt(seed));
      const expected = Math.floor(Number(hash >> 11n) * (shards / 2 ** 53));
      expect([shardOf(key, shards, seed), jsShardOf(key, shards, seed)]).toEqual([expected, expected]);
    };
    fc.assert(fc.property(anyKey, fc.integer({ min: 1, max: 2 ** 32 }), fc.nat(0xffffffff), check));
  });

  test('spreads keys evenly, and anew with another seed', () => {
    expect(
      deviations(
        range(50_000, (key) => shardOf(key, 10) * 10 + shardOf(key, 10, 1)),
        100
      )
    ).toBeLessThan(4);
  });

  test('leaves a filter of one shard as accurate as any', () => {
    const shard = range(400_000).filter((key) => shardOf(key, 8) === 3);
    const filter = BloomFilter.from(shard.slice(0, 25_000));
    expect(sum(filter.hasMany(shard.slice(25_000))) / (shard.length - 25_000)).toBeLessThan(0.0125);
  });

  test('refuses a bad count', () => {
    for (const shards of [0, 1.5, undefined]) expect(() => shardOf('a', shards)).toThrow(/shards must be/);
  });
});
