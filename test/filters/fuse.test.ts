import { BinaryFuseFilter, BloomFilter, filterFromStream, filterToStream, planBloom } from 'bitloom';
import fc from 'fast-check';
import { readFileSync } from 'fs';
import { inspect } from 'util';
import { describe, expect, test } from 'vitest';
import { savedLengthOfFuse } from '../../src/filters/fuse/shape';
import { byteLengthOfFuse, planFuse } from '../../src/filters/fuse/sizing';
import { anyKey, BACKENDS, range, sameBytes, sum, utf8 } from '../support';
import { answersOf, lopsidedKeys, openFuse, savedFuse } from '../support/fuse-reference';

const integers = (count, first = 0) => Int32Array.from({ length: count }, (_, i) => first + i);
const words = (count, first = 0) => range(count, (i) => `key-${first + i}`);

describe.each(BACKENDS)('on %s', (backend) => {
  const from = (keys, options = {}) => BinaryFuseFilter.from(keys, { ...options, backend });

  test('saves what the specification says, whatever the order and the repeats', () => {
    const rates = fc.integer({ min: 1, max: 29 }).map((bits) => 2 ** -bits);
    const property = fc.property(
      fc.array(anyKey, { maxLength: 200, size: 'max' }),
      rates,
      fc.nat(),
      (keys, errorRate, seed) => {
        const saved = from(keys, { errorRate, seed }).toBytes();
        expect(openFuse(saved)).toMatchObject({ errorRate, seed, slotBits: -Math.log2(errorRate) });
        expect(sameBytes(saved, savedFuse(keys, openFuse(saved)))).toBe(true);
        const again = from([...keys, ...keys].reverse().values(), { errorRate, seed });
        expect(sameBytes(again.toBytes(), saved)).toBe(true);
        expect([again.hasMany(keys).includes(0), keys.every((key) => again.has(key))]).toEqual([false, true]);
      }
    );
    fc.assert(property, { numRuns: 60 });
  });

  test('builds as the specification says at a size where the solver has a memory of its own', () => {
    const saved = from(words(15_000), { errorRate: 1e-9, seed: 2 ** 32 - 1 }).toBytes();
    expect(sameBytes(saved, savedFuse(words(15_000), openFuse(saved)))).toBe(true);
  });

  // With 70 shards of a page or more, the filter is large enough to be probed by WASM.
  test.each([1, 2, 7, 8, 13, 25, 26, 31, 32])(
    'reads slots of %i bits in many shards, some of them empty',
    (slotBits) => {
      const geometry = { shards: 70, segments: 5, segmentLength: 8, slotBits, salt: 3, seed: 7, errorRate: 0.5 };
      const saved = savedFuse(words(150), geometry);
      const filter = BinaryFuseFilter.fromBytes(saved, { backend });
      const queries = words(1203);
      const expected = answersOf(saved, queries);
      expect(sum(expected.subarray(0, 150))).toBe(150);
      expect(filter.hasMany(queries)).toEqual(expected);
      expect(Uint8Array.from(queries, (key) => +filter.has(key))).toEqual(expected);
    }
  );

  test('builds from sequential integers at every small size', () => {
    for (const size of [...range(300), ...range(40, (i) => Math.round(300 * 1.15 ** i))]) {
      const filter = from(integers(size));
      expect([filter.size, sum(filter.hasMany(integers(size))), openFuse(filter.toBytes()).salt]).toEqual([
        size,
        size,
        0,
      ]);
    }
  });

  test('is empty without keys, and counts a repeated key once', () => {
    expect(sum(from([], { errorRate: 0.5 }).hasMany(integers(1000)))).toBe(0);
    const repeated = from(new Int32Array(200_000).fill(5));
    expect([repeated.size, repeated.equals(from([5n]))]).toEqual([1, true]);
  });

  test.each([0.5, 0.1, 0.01, 1e-3])('errs at the largest power of two that is not above %f', (errorRate) => {
    const expected = 300_000 * 2 ** Math.floor(Math.log2(errorRate));
    const wrong = sum(from(integers(50_000), { errorRate }).hasMany(integers(300_000, 50_000)));
    expect(Math.abs(wrong - expected)).toBeLessThan(5 * Math.sqrt(expected));
  });

  test('reads lines as the other filters do', () => {
    const filter = BinaryFuseFilter.fromLines(utf8('\ufeffa\r\n\n b \nb\nç'), { backend });
    expect(filter.equals(from(['a', 'b', 'ç']))).toBe(true);
    expect([...filter.hasLines(utf8('a\n\nz\nç\n'))]).toEqual([1, 0, 0, 1]);
    const latin1 = BinaryFuseFilter.fromLines(Uint8Array.of(0x20, 0xe7), { backend, trim: false, encoding: 'latin1' });
    expect(latin1.equals(from([' ç']))).toBe(true);
  });

  test('keeps the golden file, and loads it in every way', async () => {
    const golden = readFileSync('test/filters/golden/v2-fuse.bloom');
    const filter = from(words(3000), { errorRate: 1e-4, seed: 42 });
    expect(sameBytes(filter.toBytes(), golden)).toBe(true);
    const copies = [
      BinaryFuseFilter.fromBytes(golden, { backend }),
      BinaryFuseFilter.fromJSON(JSON.stringify(filter), { backend }),
      await filterFromStream(filterToStream(filter), { backend }),
    ];
    for (const copy of copies) {
      expect([copy.equals(filter), copy.size, copy.errorRate, copy.backend]).toEqual([true, 3000, 1e-4, backend]);
    }
  });
});

test('both backends make the same shards, and take another salt for keys that crowd one', () => {
  const keys = lopsidedKeys();
  const [filter, other] = BACKENDS.map((backend) => BinaryFuseFilter.from(keys, { backend, errorRate: 1e-7 }));
  const saved = filter.toBytes();
  expect(openFuse(saved)).toMatchObject({ size: keys.length, shards: 2, salt: 1 });
  expect(sameBytes(other.toBytes(), saved)).toBe(true);
  expect([sum(filter.hasMany(keys)), sum(answersOf(saved, keys.slice(-2000)))]).toEqual([keys.length, 2000]);
});

test('repeats that would fill a second shard change nothing', () => {
  const repeated = BinaryFuseFilter.from(integers(600_000).map((key) => key % 1000));
  expect(repeated.equals(BinaryFuseFilter.from(integers(1000)))).toBe(true);
});

describe('the size', () => {
  test.each([1e-2, 1e-4, 1e-6])("is at most 0.82 of a Bloom filter's from a million keys up, at %f", (errorRate) => {
    for (let capacity = 1e6; capacity < 2e10; capacity = Math.ceil(capacity * (capacity < 1e7 ? 1.02 : 2))) {
      expect(byteLengthOfFuse(planFuse(capacity, errorRate)) / planBloom({ capacity, errorRate }).bytes).toBeLessThan(
        0.82
      );
    }
  });

  test('of ten billion keys at 1e-4 is under 20 GB', () => {
    expect(savedLengthOfFuse(planFuse(1e10, 1e-4))).toBeLessThan(20e9);
    expect(savedLengthOfFuse(planFuse(3000, 1e-4))).toBe(readFileSync('test/filters/golden/v2-fuse.bloom').length);
  });

  test('allows for whole hashes that collide', () => {
    expect([1e6, 1e9, 1e10].map((size) => planFuse(size, 1e-9).slotBits)).toEqual([30, 30, 31]);
    expect(() => planFuse(2e10, 1e-9)).toThrow('too many for an error rate of 1e-9');
  });
});

test('equals tells keys, rates and seeds apart', () => {
  const filter = BinaryFuseFilter.from(['a', 'b']);
  const others = [[['b', 'a']], [['a', 'c']], [['a', 'b'], { errorRate: 0.009 }], [['a', 'b'], { seed: 1 }]];
  expect(others.map((args) => filter.equals(BinaryFuseFilter.from(...args)))).toEqual([true, false, false, false]);
});

test('shows no internals', () => {
  const filter = BinaryFuseFilter.from(['a']);
  expect(Object.getOwnPropertyNames(filter)).toEqual([]);
  expect(inspect(filter)).toMatch(/^BinaryFuseFilter \{ size: 1, [^\n]* \}$/);
});

test.each([
  [() => BinaryFuseFilter.from('abc'), /batch must be an array/],
  [() => BinaryFuseFilter.from([null]), /key/],
  [() => BinaryFuseFilter.from([], { errorRate: 0.6 }), /errorRate must be a number from 1e-9 to 0.5, got 0.6/],
  [() => BinaryFuseFilter.from([], { errorRate: 1e-10 }), /errorRate/],
  [() => BinaryFuseFilter.from([], { seed: -1 }), /seed/],
  [() => BinaryFuseFilter.from([], { capacity: 5 }), /got "capacity"/],
  [() => BinaryFuseFilter.from(Array(6e8)), /use buildFilter/],
  [() => new BinaryFuseFilter({ capacity: 5 }), /call BinaryFuseFilter.from/],
  [() => BinaryFuseFilter.from([]).equals(BloomFilter.from([])), /other must be a BinaryFuseFilter/],
  [() => BloomFilter.fromBytes(BinaryFuseFilter.from([]).toBytes()), /it is a BinaryFuseFilter/],
])('refuses %s', (call, message) => expect(call).toThrow(message));
