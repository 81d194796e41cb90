// Files that Guava and Parquet's own implementation wrote. They are kept outside the repository.
import { GuavaBloomFilter, ParquetBloomFilter } from 'bitloom';
import { existsSync, readdirSync, readFileSync } from 'fs';
import { join } from 'path';
import { describe, expect, test } from 'vitest';
import { BACKENDS, range, sum } from '../support';

const VECTORS = process.env.VECTORS ?? '../shared/vectors';
const HAS_VECTORS = existsSync(VECTORS);
if (!HAS_VECTORS) console.warn(`Skipping the files that Guava and Parquet wrote: there is no ${VECTORS}`);

const KEYS = {
  'minus500-to-499': range(1000, (i) => i - 500),
  unicode: ['café', '日本語', '😀', 'The quick brown fox jumps over the lazy dog'],
  'empty-string': [''],
  hello: ['hello'],
  'lone-surrogate': ['\ud800'],
  'question-mark': ['?'],
  nothing: [],
};

function expectMatch(saved, loaded, empty, keys) {
  expect(keys.filter((key) => !loaded.has(key))).toEqual([]);
  expect(saved.equals(loaded.toBytes())).toBe(true);
  const single = empty.clone();
  keys.forEach((key) => single.add(key));
  empty.addMany(keys);
  expect([saved.equals(single.toBytes()), saved.equals(empty.toBytes())]).toEqual([true, true]);
}

describe.each(BACKENDS)('on %s', (backend) => {
  test.each(HAS_VECTORS ? readdirSync(join(VECTORS, 'guava')) : [])("reads and rebuilds Guava's %s", (name) => {
    const [, funnel, keys, capacity, errorRate] = /^(\w+)-(.+)-n(\d+)-p([\d.]+)\.bin$/.exec(name);
    const saved = readFileSync(join(VECTORS, 'guava', name));
    const empty = new GuavaBloomFilter({ capacity: +capacity, errorRate: +errorRate, funnel, backend });
    expectMatch(saved, GuavaBloomFilter.fromBytes(saved, { funnel, backend }), empty, KEYS[keys]);
  });

  test.each([
    ['utf8', 29_763],
    ['utf16le', 30_104],
  ])("has the false positives of Guava's own test with the funnel %s", (funnel, expected) => {
    const filter = new GuavaBloomFilter({ capacity: 1e6, errorRate: 0.03, funnel, backend });
    filter.addMany(range(1e6, (i) => `${2 * i}`));
    expect(sum(filter.hasMany(range(1e6, (i) => `${2 * i + 1}`)))).toBe(expected);
  });

  test.runIf(HAS_VECTORS)("reads and rebuilds Parquet's filter", () => {
    const saved = readFileSync(join(VECTORS, 'parquet/bloom_filter.xxhash.bin'));
    const loaded = ParquetBloomFilter.fromBytes(saved, { type: 'BYTE_ARRAY', backend });
    expectMatch(saved, loaded, new ParquetBloomFilter({ bytes: 1024, backend }), [
      'hello',
      'parquet',
      'bloom',
      'filter',
    ]);
    expect(loaded.has('Hello')).toBe(false);
  });
});
