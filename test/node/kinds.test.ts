import { BitArray, BloomFilter, CountingBloomFilter, FormatError, ScalableBloomFilter } from 'bitloom';
import { filterFromStream, filterToStream, GuavaBloomFilter } from 'bitloom';
import { checkLines, filterInfo, loadFilter, mergeFilters, openFilter, saveFilter, verifyFilter } from 'bitloom/node';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { afterAll, describe, expect, test } from 'vitest';
import { range, sameBytes, sum } from '../support';
import { loadReference } from '../support/reference';

const { asFormat1 } = await loadReference();

const folder = mkdtempSync(join(tmpdir(), 'bitloom-kinds-'));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;
const newPath = () => join(folder, `${files++}.bloom`);
function fileOf(bytes) {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
}

const keysOf = (prefix, count = 30_000) => range(count, (i) => `${prefix}-${i}`);
const [KEYS, OTHERS] = [keysOf('key'), keysOf('other')];
const SMALL_MEMORY = { memory: 2 ** 16 };

function filled(filter, keys) {
  filter.addMany(keys);
  return filter;
}

/** Each is several pieces long, so that a small memory makes lookups sweep it. */
const MAKERS = {
  BloomFilter: (keys) => BloomFilter.from(keys, { capacity: 2e6, seed: 7 }),
  textbook: (keys) => filled(new BloomFilter({ bits: 2e7 + 3, hashes: 3 }), keys),
  CountingBloomFilter: (keys) => CountingBloomFilter.from(keys, { capacity: 400_001, errorRate: 1e-3 }),
  ScalableBloomFilter: (keys) =>
    filled(
      ScalableBloomFilter.from(keys, { initialCapacity: 9000 }),
      new Int32Array(400_000).map((_, i) => i)
    ),
};

async function withOpen(path, options, work) {
  const file = await openFilter(path, options);
  try {
    return work(file);
  } finally {
    file.close();
  }
}

describe.each(Object.entries(MAKERS))('%s', (_, make) => {
  const filter = make(KEYS);
  const saved = filter.toBytes();

  test('has the same bytes in an array, a stream and a file, and loads from each as its own class', async () => {
    const path = newPath();
    await saveFilter(filter, path);
    expect(
      [readFileSync(path), Buffer.concat([...filterToStream(filter)])].map((bytes) => sameBytes(bytes, saved))
    ).toEqual([true, true]);
    for (const loaded of [await loadFilter(path), await filterFromStream(filterToStream(filter), { backend: 'js' })]) {
      expect([loaded.constructor, loaded.equals(filter)]).toEqual([filter.constructor, true]);
    }
    const { bits, seed, capacity, errorRate, byteLength: bytes } = filter;
    const info = await filterInfo(path);
    expect(info).toMatchObject({
      kind: filter.constructor.name,
      format: 2,
      bits,
      seed,
      bytes,
      fileBytes: saved.length,
    });
    expect([info.capacity, info.errorRate]).toEqual([capacity, errorRate]);
    const estimates = { estimatedSize: filter.estimateSize(), estimatedErrorRate: filter.estimateErrorRate() };
    expect(await verifyFilter(path)).toMatchObject(estimates);
  });

  test.each([{}, SMALL_MEMORY])('answers from its file as from memory with %j', async (options) => {
    const path = fileOf(saved);
    const queries = KEYS.flatMap((key, i) => [key, OTHERS[i]]);
    const expected = filter.hasMany(queries);
    await withOpen(path, options, (file) => {
      expect(queries.slice(0, 40).map((key) => +file.has(key))).toEqual([...expected.subarray(0, 40)]);
      expect(sameBytes(file.hasMany(queries.slice(0, 20)), expected.subarray(0, 20))).toBe(true);
      expect(sameBytes(file.hasMany(queries), expected)).toBe(true);
    });
    expect((await checkLines(path, fileOf(queries.join('\n')), options)).selected).toBe(sum(expected));
  });

  test('is saved with every key that it had at the call, though cleared meanwhile', async () => {
    const copy = filter.clone();
    const path = newPath();
    const stream = filterToStream(copy);
    const pieces = [stream.next().value, stream.next().value];
    const saving = saveFilter(copy, path);
    copy.deleteMany?.(KEYS);
    copy.clear();
    await saving;
    expect([sameBytes(readFileSync(path), saved), sameBytes(Buffer.concat([...pieces, ...stream]), saved)]).toEqual([
      true,
      true,
    ]);
  });

  test('is saved whole while keys are being added', async () => {
    const copy = filter.clone();
    const pieces = [];
    for (const piece of filterToStream(copy)) copy.addMany(keysOf(`late ${pieces.push(piece)}`, 500));
    const loaded = await filterFromStream(pieces);
    expect(loaded.hasMany(KEYS).includes(0)).toBe(false);
  });

  test.each([0.01, 0.5, 0.99])('mixed with another of its shape at %f is refused by every reader', async (share) => {
    const other = make(OTHERS).toBytes();
    const cut = Math.floor(share * saved.length);
    const mixed = Buffer.concat([saved.subarray(0, cut), other.subarray(cut)]);
    const path = fileOf(mixed);
    expect(() => filter.constructor.fromBytes(mixed)).toThrow(FormatError);
    for (const read of [
      () => filterFromStream([mixed]),
      () => loadFilter(path),
      () => verifyFilter(path),
      () => mergeFilters([path, path], newPath()),
      () => checkLines(path, fileOf(KEYS[0])),
      () => withOpen(path, {}, (file) => file.has(KEYS[1])),
      () => withOpen(path, SMALL_MEMORY, (file) => file.has(KEYS[2])),
    ]) {
      await expect(read()).rejects.toThrow(FormatError);
    }
  });
});

describe.each([
  ['format 2', (bytes) => bytes],
  ['format 1', asFormat1],
])('a file of %s that is written over while open', (_, convert) => {
  test.each([{}, SMALL_MEMORY])('answers from the first version or throws, with %j', async (options) => {
    const [first, second] = [KEYS, OTHERS].map((keys) => convert(MAKERS.BloomFilter(keys).toBytes()));
    const path = fileOf(first);
    // The file system's clock must move on before the second write.
    await new Promise((resolve) => setTimeout(resolve, 30));
    const outcomes = await withOpen(path, options, (file) => {
      KEYS.slice(0, 5).forEach((key) => file.has(key));
      writeFileSync(path, second);
      return KEYS.slice(0, 300).map((key) => {
        try {
          return file.has(key);
        } catch (error) {
          return error.name;
        }
      });
    });
    expect(outcomes).toContain('FormatError');
    expect(outcomes.filter((outcome) => outcome !== true && outcome !== 'FormatError')).toEqual([]);
  });
});

test.each([
  'format/golden/v1-paged',
  'format/golden/v1-textbook',
  'filters/golden/v1-counting',
  'filters/golden/v1-scalable',
])('%s opens as a file and as a stream', async (name) => {
  const path = `test/${name}.bloom`;
  const filter = await loadFilter(path);
  const saved = readFileSync(path);
  expect(filter.equals(filter.constructor.fromBytes(saved))).toBe(true);
  expect(
    filter.equals(await filterFromStream(range(saved.length / 50 + 1, (i) => saved.subarray(50 * i, 50 * i + 50))))
  ).toBe(true);
  expect(await verifyFilter(path)).toMatchObject({ format: 1, estimatedSize: filter.estimateSize() });
  const queries = range(1000).flatMap((i) => [`key-${i}`, `key ${i}`]);
  expect(await withOpen(path, {}, (file) => file.hasMany(queries))).toEqual(filter.hasMany(queries));
});

test('a BitArray has streams and files, keeps its bits under a save, and is no filter', async () => {
  const array = BitArray.from([0, 9, 20_000_000]);
  const path = newPath();
  const [saving, stream] = [saveFilter(array, path), filterToStream(array)];
  array.fill(false);
  await saving;
  for (const loaded of [await loadFilter(path), await filterFromStream(stream)])
    expect([...loaded]).toEqual([0, 9, 20_000_000]);
  expect(await verifyFilter(path)).toMatchObject({ kind: 'BitArray', bits: 20_000_001, setBits: 3 });
  await expect(openFilter(path)).rejects.toThrow(/not a saved filter: it is a BitArray/);
  await saveFilter(new BitArray(0), path);
  expect([(await loadFilter(path)).length, (await verifyFilter(path)).setBits]).toEqual([0, 0]);
});

test('a Guava filter is saved as it was at the call', async () => {
  const filter = GuavaBloomFilter.from(KEYS);
  const [path, saved] = [newPath(), filter.toBytes()];
  const saving = saveFilter(filter, path);
  filter.clear();
  await saving;
  expect(sameBytes(readFileSync(path), saved)).toBe(true);
});

describe('a merge of files', () => {
  test.each(['BloomFilter', 'CountingBloomFilter'])(
    'takes a %s of either format, and records the target',
    async (name) => {
      const [a, b] = [KEYS, OTHERS].map(MAKERS[name]);
      const path = newPath();
      await mergeFilters([fileOf(asFormat1(a.toBytes())), fileOf(b.toBytes())], path);
      expect(sameBytes(readFileSync(path), a.union(b).toBytes())).toBe(true);
    }
  );

  test('refuses more keys than the error rate allows, unless the filters may overfill', async () => {
    const parts = (count, options) =>
      range(count, (i) => fileOf(BloomFilter.from(keysOf(i, 1000), { capacity: 4000, ...options }).toBytes()));
    const path = newPath();
    await expect(mergeFilters(parts(5), path)).rejects.toThrow(/about \d{4} keys in all, too many for capacity 4000/);
    expect(existsSync(path)).toBe(false);
    expect((await mergeFilters(parts(4), path)).estimatedErrorRate).toBeLessThan(0.01);
    expect((await mergeFilters(parts(40, { overfill: true }), path)).estimatedErrorRate).toBeGreaterThan(0.9);
  });

  test('refuses different kinds', async () => {
    const paths = [BloomFilter, CountingBloomFilter].map((Type) => fileOf(Type.from(KEYS).toBytes()));
    await expect(mergeFilters(paths, newPath())).rejects.toThrow(/it is a CountingBloomFilter/);
  });
});

test('a mixture of two nearly empty filters, whose first pages are alike, is refused too', async () => {
  const [a, b] = ['a', 'b'].map((prefix) => BloomFilter.from(keysOf(prefix, 50), { capacity: 4e6 }).toBytes());
  expect(sameBytes(a.subarray(0, 4172), b.subarray(0, 4172))).toBe(true);
  const path = fileOf(Buffer.concat([a.subarray(0, a.length >> 1), b.subarray(a.length >> 1)]));
  for (const key of keysOf('a', 10))
    await expect(withOpen(path, {}, (file) => file.has(key))).rejects.toThrow(FormatError);
});
