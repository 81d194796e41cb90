import { BitArray, BloomFilter } from 'bitloom';
import { expect, test } from 'vitest';
import { inFreshNode, sameBytes } from '../support';

/** Node on x64 runs out of WASM memories near 100, and on Arm never does. This brings the limit to any machine. */
const limitMemories = (limit) => `
  const { Memory } = WebAssembly;
  let made = 0;
  WebAssembly.Memory = function (size) {
    if (made >= ${limit}) throw new RangeError('could not allocate memory');
    made++;
    return new Memory(size);
  };
  const { BitArray, BloomFilter, backendInfo } = require('bitloom');
  const print = (value) => console.log(JSON.stringify(value));`;

test('100,000 small filters share one memory', () => {
  const { made, correct, megabytes } = inFreshNode(`${limitMemories(102)}
    const filters = Array.from({ length: 1e5 }, (_, i) => BloomFilter.from([i], { capacity: 100 }));
    const correct = filters.every((filter, i) => filter.has(i) && !filter.has(-1 - i) && filter.backend === 'wasm');
    print({ made, correct, megabytes: process.memoryUsage().rss / 1e6 });`);
  expect([made, correct]).toEqual([1, true]);
  expect(megabytes).toBeLessThan(300);
});

test('300 large structures carry on when memories run out', () => {
  const correct = inFreshNode(`${limitMemories(102)}
    const filters = Array.from({ length: 300 }, (_, i) => BloomFilter.from([i], { capacity: 3.3e6 }));
    const bits = BitArray.from([5, 3e7]).or(BitArray.from([6, 3e7]));
    const merged = filters[0].union(filters[299]).merge(filters[298].union(filters[1]));
    print([filters.every((filter, i) => filter.has(i) && !filter.has(i + 1)), bits.count(), merged.estimateSize()]);`);
  expect(correct).toEqual([true, 3, 4]);
});

test('large structures leave some memories for other libraries', () => {
  // Here a memory counts for as long as a filter holds it, as it would once the rest were collected.
  const owned = inFreshNode(`
    const { Memory, Instance } = WebAssembly;
    const used = new Set();
    let pending = 0;
    WebAssembly.Memory = function (size) {
      if (used.size + ++pending > 102) throw new RangeError('could not allocate memory');
      return new Memory(size);
    };
    WebAssembly.Instance = function (module, imports) {
      used.add(imports.env.memory);
      return new Instance(module, imports);
    };
    const { BloomFilter } = require('bitloom');
    for (let i = 0; i < 300; i++, pending = 0) new BloomFilter({ capacity: 3e5 });
    console.log(used.size);`);
  expect(owned).toBeGreaterThan(64);
  expect(owned).toBeLessThanOrEqual(102 - 8);
});

test('structures made and dropped in one loop are freed', () => {
  const megabytes = inFreshNode(`
    const { BloomFilter } = require('bitloom');
    for (let i = 0; i < 1e5; i++) new BloomFilter({ capacity: 10_000 }).add(i);
    for (let i = 0; i < 500; i++) new BloomFilter({ capacity: 3.3e6 }).clear();
    console.log(process.resourceUsage().maxRSS / 1000);`);
  // Together they are over 3,000 MB.
  expect(megabytes).toBeLessThan(700);
});

test('falls back to JS when not even one memory can be had', () => {
  const info = inFreshNode(`${limitMemories(0)} print({ ...backendInfo(), has: BloomFilter.from(['a']).has('a') });`);
  expect(info).toMatchObject({ backend: 'js', has: true });
  expect(info.reason).toContain('could not allocate memory');
});

test('saved bytes stay intact whatever happens next', () => {
  const filter = BloomFilter.from(['a'], { capacity: 1e6 });
  const saved = filter.toBytes();
  const copy = saved.slice();
  new BitArray(2 ** 32).set(2 ** 32 - 1);
  filter.add('x'.repeat(1e7));
  expect(sameBytes(saved, copy)).toBe(true);
});
