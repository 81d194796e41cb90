import { FormatError, GuavaBloomFilter } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anyString, BACKENDS, keyBytes, range, sum, utf8 } from '../support';
import { guavaModel, hex, littleEndian } from './models';

const isLoneSurrogate = (character) => character.length === 1 && (character.charCodeAt(0) & 0xf800) === 0xd800;
const javaBytes = (text) => utf8([...text].map((character) => (isLoneSurrogate(character) ? '?' : character)).join(''));

const FUNNELS = {
  utf8: [fc.oneof(anyString, fc.uint8Array()), (key) => (typeof key === 'string' ? javaBytes(key) : key)],
  utf16le: [anyString, (key) => Buffer.from(key, 'utf16le')],
  int32: [fc.integer(), (key) => littleEndian(Int32Array, key)],
  int64: [fc.oneof(fc.maxSafeInteger(), fc.bigIntN(64)), keyBytes],
};

describe.each(BACKENDS)('on %s', (backend) => {
  test.each(Object.keys(FUNNELS))('sets the bits that Guava specifies for the funnel %s', (funnel) => {
    const [key, encode] = FUNNELS[funnel];
    const sizes = fc.oneof({ weight: 5, arbitrary: fc.integer({ min: 1, max: 300 }) }, fc.constant(33_333));
    const keyLists = fc.array(key, { maxLength: 40, size: 'max' });
    const property = fc.property(sizes, fc.integer({ min: 1, max: 255 }), keyLists, (words, hashes, keys) => {
      const load = () => GuavaBloomFilter.fromBytes(guavaModel(words, hashes, []), { funnel, backend });
      const [single, many, lazy] = range(3, load);
      keys.forEach((each) => single.add(each));
      many.addMany(keys);
      lazy.addMany(keys.values());
      const expected = guavaModel(words, hashes, keys.map(encode));
      expect([single, many, lazy].map((filter) => expected.equals(filter.toBytes()))).toEqual([true, true, true]);
      expect(sum(single.hasMany(keys))).toBe(keys.length);
    });
    fc.assert(property, { numRuns: 25 });
  });

  test('encodes batches of many runs, typed arrays, and keys longer than the scratch space', () => {
    const texts = [...range(600, String), 'é'.repeat(70_000), ...range(20, (i) => `${i}`.repeat(9000))];
    const numbers = range(1200, (i) => i - 600);
    for (const [funnel, batch] of [
      ['utf16le', texts],
      ['utf8', [...texts, `${'x'.repeat(70_000)}\ud800`]],
      ['int32', Int32Array.from(numbers)],
      ['int32', BigInt64Array.from(numbers, BigInt)],
      ['int64', Int32Array.from(numbers)],
    ]) {
      const filter = new GuavaBloomFilter({ capacity: 1000, funnel, backend });
      filter.addMany(batch);
      const keys = Array.from(batch, (key) => FUNNELS[funnel][1](typeof key === 'bigint' ? Number(key) : key));
      expect(hex(filter.toBytes())).toBe(hex(guavaModel(150, 7, keys)));
    }
  });

  test('works past 2^32 bits', () => {
    const filter = new GuavaBloomFilter({ capacity: 1.5e9, funnel: 'int64', backend });
    expect([filter.bits > 2 ** 33, filter.addMany(range(500))]).toEqual([true, 500]);
    expect([range(500).every((key) => filter.has(key)), sum(filter.hasMany(range(1000)))]).toEqual([true, 500]);
  });
});

test('has the false positives that Guava counts in its own test', () => {
  const filter = new GuavaBloomFilter({ capacity: 1e6, errorRate: 0.03 });
  filter.addMany(range(1e6, (i) => `${2 * i}`));
  const answers = filter.hasMany(range(1e6, (i) => `${2 * i + 1}`));
  expect(sum(answers)).toBe(29_763);
  expect(range(450, (i) => 2 * i + 1).filter((odd) => answers[odd >> 1])).toEqual([89, 129, 471, 723, 751, 835, 871]);
});

test('refuses a key that its funnel cannot take, rather than call it absent', () => {
  const make = (funnel) => new GuavaBloomFilter({ capacity: 10, funnel });
  expect(() => make().has(5)).toThrow('a key for the funnel "utf8" must be a string or a Uint8Array, got 5');
  expect(() => make().hasMany(Int32Array.of(5))).toThrow(TypeError);
  expect(() => make('int64').hasMany([1, '2'])).toThrow(/"int64" .* got "2"/);
  expect(() => make('int32').add(2 ** 31)).toThrow(/"int32" .* got 2147483648/);
  expect(() => make('utf16le').add(utf8('a'))).toThrow(TypeError);
  expect(() => make('utf16le').hasLines(utf8('a'))).toThrow(/line of UTF-8 text/);
  expect(() => make('toString')).toThrow(/funnel must be one of utf8, utf16le, int32, int64/);
  expect(() => make('int32').merge(make('int64'))).toThrow(/int32.*int64/);
});

test('keeps its funnel in JSON and in a clone', () => {
  const filter = new GuavaBloomFilter({ capacity: 10, funnel: 'int32' });
  expect([GuavaBloomFilter.fromJSON(filter.toJSON()).funnel, filter.clone().funnel]).toEqual(['int32', 'int32']);
  expect(() => GuavaBloomFilter.fromJSON({ ...filter.toJSON(), keys: 'int64' })).toThrow(FormatError);
  expect(filter.toJSON()).toEqual({
    type: 'GuavaBloomFilter',
    data: 'AQcAAAACAAAAAAAAAAAAAAAAAAAAAA==',
    keys: 'int32',
    checksum: 2691192214,
  });
});

test.each([
  ['0007000000010000000000000000', /strategy 0 \(MURMUR128_MITZ_32\) is not supported/],
  ['0207000000010000000000000000', /strategy 2 \(unknown\) is not supported/],
  ['aced000573720033', /object serialization is not supported/],
  ['0100000000010000000000000000', /0 hashes/],
  ['0107ffffffff', /-1 words/],
  ['01077fffffff00', /cut short: 7 bytes/],
  ['010700000001000000000000000000', /too long/],
  ['', /cut short/],
])('says what is wrong with the bytes "%s"', (bytes, message) => {
  const load = () => GuavaBloomFilter.fromBytes(Buffer.from(bytes, 'hex'), { funnel: 'utf8' });
  expect(load).toThrow(FormatError);
  expect(load).toThrow(message);
});

test('a loaded filter must be told its funnel', () => {
  const saved = GuavaBloomFilter.from(['a'], { funnel: 'utf16le' }).toBytes();
  expect(() => GuavaBloomFilter.fromBytes(saved)).toThrow(/funnel is required.*utf16le/);
  expect(GuavaBloomFilter.fromBytes(saved, { funnel: 'utf16le' }).has('a')).toBe(true);
});
