import { FormatError, ParquetBloomFilter } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anyKey, anyString, BACKENDS, keyBytes, randomBytes, range, sum, utf8 } from '../support';
import { hex, littleEndian, parquetModel } from './models';

const TYPES = {
  any: [anyKey, keyBytes],
  BYTE_ARRAY: [fc.oneof(anyString, fc.uint8Array()), keyBytes],
  FIXED_LEN_BYTE_ARRAY: [fc.uint8Array({ minLength: 16, maxLength: 16 }), keyBytes],
  INT32: [fc.oneof(fc.integer(), fc.constant(2 ** 32 - 1)), (key) => littleEndian(Int32Array, key)],
  INT64: [fc.oneof(fc.integer(), fc.bigIntN(64)), keyBytes],
  FLOAT: [fc.float({ noNaN: true }), (key) => littleEndian(Float32Array, key)],
  DOUBLE: [fc.double({ noNaN: true }), (key) => littleEndian(Float64Array, key)],
};

/** The algorithm, the hash and the compression. */
const UNIONS = '1c1c0000'.repeat(3);

describe.each(BACKENDS)('on %s', (backend) => {
  test.each(Object.keys(TYPES))('sets the bits that Parquet specifies for the type %s', (type) => {
    const [key, encode] = TYPES[type];
    const property = fc.property(fc.constantFrom(32, 96, 1024, 320_032), fc.array(key), (bytes, keys) => {
      const [single, many] = range(2, () => new ParquetBloomFilter({ bytes, type, backend }));
      keys.forEach((each) => single.add(each));
      many.addMany(keys);
      const expected = parquetModel(bytes, keys.map(encode));
      expect([single, many].map((filter) => expected.equals(filter.toBytes().subarray(-bytes)))).toEqual([true, true]);
      const loaded = ParquetBloomFilter.fromJSON(single.toJSON(), { backend });
      expect([loaded.type, sum(loaded.hasMany(keys))]).toEqual([type, keys.length]);
    });
    fc.assert(property, { numRuns: 20 });
  });
});

test.each([
  [32, '1540'],
  [1024, '158010'],
  [2 ** 20, '1580808001'],
])('writes the Thrift header of %i bytes, and tells the length from it', (bytes, size) => {
  const saved = new ParquetBloomFilter({ bytes }).toBytes();
  expect(hex(saved.subarray(0, -bytes))).toBe(`${size}${UNIONS}00`);
  expect(ParquetBloomFilter.savedLength(saved.subarray(0, 64))).toBe(saved.length);
});

test('reads fields in any order', () => {
  const header = Buffer.from('2c1c00001c1c00001c1c000005024000', 'hex');
  expect(ParquetBloomFilter.fromBytes(Buffer.concat([header, Buffer.alloc(32)]), { type: 'any' }).byteLength).toBe(32);
});

test('takes the smallest power of two that really meets the rate', () => {
  // The usual formula gives 128 KiB for up to 108,000 keys, where the rate is 1.5%.
  const sizes = [1, 99_000, 108_000].map((capacity) => new ParquetBloomFilter({ capacity, errorRate: 0.01 }));
  expect(sizes.map((filter) => filter.byteLength)).toEqual([32, 2 ** 17, 2 ** 18]);
  sizes[1].addMany(range(99_000));
  expect(sum(sizes[1].hasMany(range(500_000, (i) => -1 - i)))).toBeLessThan(5200);
});

test('refuses sizes and keys that do not fit', () => {
  const make = (type) => new ParquetBloomFilter({ bytes: 32, type });
  expect(() => new ParquetBloomFilter({ bytes: 100 })).toThrow('bytes must be a multiple of 32, got 100');
  expect(() => new ParquetBloomFilter({ bytes: 2 ** 31 })).toThrow(RangeError);
  expect(() => new ParquetBloomFilter({ bytes: 32, capacity: 1 })).toThrow(/"capacity"/);
  expect(() => make('int32')).toThrow(/type must be one of .*INT32.* got "int32"/);
  expect(() => make('INT32').has('5')).toThrow(/"INT32" .* got "5"/);
  expect(() => make('INT32').has(2 ** 32)).toThrow(RangeError);
  expect(() => make('BYTE_ARRAY').has(5)).toThrow(TypeError);
  expect(() => make('DOUBLE').has(5n)).toThrow(TypeError);
  expect(() => make('INT64').addLines(utf8('5\n'))).toThrow(/line of UTF-8 text/);
});

test.each([
  ['15401c2c00001c1c00001c1c000000', /not supported: its algorithm is number 2/],
  ['15401c1c00001c2c00001c1c000000', /not supported: its hash is number 2/],
  ['15401c1c00001c1c00001c2c000000', /not supported: its compression is number 2/],
  [`1540${UNIONS}150200`, /not supported: it has a field 5/],
  ['15401c1c000000', /lacks/],
  [`1542${UNIONS}00`, /has 33 bytes/],
  [`153f${UNIONS}00`, /has -32 bytes/],
  [`15c0ffffff0f${UNIONS}00`, /cut short/],
  [`1540${UNIONS}0000`, /too long/],
  [hex(utf8('PAR1')), /whole Parquet file/],
])('says what is wrong with the header %s', (header, message) => {
  const load = () =>
    ParquetBloomFilter.fromBytes(Buffer.concat([Buffer.from(header, 'hex'), Buffer.alloc(32)]), { type: 'any' });
  expect(load).toThrow(FormatError);
  expect(load).toThrow(message);
});

test('a loaded filter must be told the type of its keys', () => {
  const saved = ParquetBloomFilter.from([7], { type: 'INT32' }).toBytes();
  for (const options of [undefined, {}, { backend: 'js' }]) {
    expect(() => ParquetBloomFilter.fromBytes(saved, options)).toThrow(/type is required.*INT32/);
  }
  expect(ParquetBloomFilter.fromBytes(saved, { type: 'INT32' }).has(7)).toBe(true);
});

test.each(BACKENDS)('finds UUIDs as text in a column of their bytes on %s', (backend) => {
  const uuids = range(100, (i) => randomBytes(16, 1000 * i));
  const texts = uuids.map((bytes) => hex(bytes).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'));
  const column = ParquetBloomFilter.from(uuids, { type: 'FIXED_LEN_BYTE_ARRAY' });
  const filter = ParquetBloomFilter.fromBytes(column.toBytes(), { type: 'UUID', backend });
  for (const keys of [uuids, texts, uuids.map(hex), texts.map((text) => text.toUpperCase())]) {
    expect([filter.hasMany(keys).includes(0), keys.every((key) => filter.has(key))]).toEqual([false, true]);
  }
  expect(ParquetBloomFilter.fromJSON(filter.toJSON()).type).toBe('UUID');
  for (const key of ['not a UUID', texts[0].slice(1), uuids[0].subarray(1), 7])
    expect(() => filter.has(key)).toThrow(/UUID/);
});

test("makes no filter that Arrow's reader refuses, but loads one", () => {
  for (const size of [{ capacity: 1.1e8 }, { bytes: 2 ** 27 + 32 }]) {
    expect(() => new ParquetBloomFilter(size)).toThrow(/128 MiB.*Arrow/);
  }
  const large = Buffer.alloc(19 + 2 ** 28);
  large.write('1580808080021c1c00001c1c00001c1c000000', 'hex');
  expect(ParquetBloomFilter.fromBytes(large, { type: 'INT64' }).byteLength).toBe(2 ** 28);
});
