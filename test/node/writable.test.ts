import { BitArray, BloomFilter, CountingBloomFilter, ScalableBloomFilter } from 'bitloom';
import { addToFilter, checkLines, filterInfo, loadFilter, mergeFilters, openFilter, verifyFilter } from 'bitloom/node';
import fc from 'fast-check';
import { chmodSync, copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'fs';
import { inspect } from 'util';
import { describe, expect, test } from 'vitest';
import { shellIn } from '../cli/shell';
import { BACKENDS, range, sameBytes, sum, utf8 } from '../support';
import { loadReference, openEnvelope } from '../support/reference';
import { expectFileOf, filterOf, KIB, textOf, urls, useFolder, withPageZeroed } from './support';

const { path, file } = useFolder();
const reference = await loadReference();

const SMALL_MEMORY = 64 * KIB;
/** Over 1 MiB, below which a filter is always kept in memory. */
const PAGED = { capacity: 600_000, errorRate: 1e-4, seed: 7 };
const TEXTBOOK = { bits: 9_000_001, hashes: 5, seed: 7 };
const CASES = [
  ['a small filter', { capacity: 3000, overfill: true }, undefined],
  ['a paged filter in memory', PAGED, undefined],
  ['a paged filter larger than memory', PAGED, SMALL_MEMORY],
  ['a textbook filter in memory', TEXTBOOK, undefined],
  ['a textbook filter larger than memory', TEXTBOOK, SMALL_MEMORY],
];

const saved = (filter, name = 'f') => file(name, filter.toBytes());
const writer = (memory = undefined, name = 'f') => openFilter(path(name), { writable: true, memory });
const onDisk = (name = 'f') => BloomFilter.fromBytes(readFileSync(path(name)));

describe.each(CASES)('%s', (_, options, memory) => {
  test('answers as a BloomFilter does, whatever is done in whichever order', async () => {
    const keys = fc
      .tuple(fc.nat(200_000), fc.constantFrom(0, 1, 3, 40, 700, 9000, 70_000), fc.constantFrom(1, 2))
      .map(([first, count, repeats]) => range(count, (i) => first + Math.floor(i / repeats)));
    const actions = ['add', 'addMany', 'addEach', 'addLines', 'hasMany', 'flush', 'beginFlush', 'reopen'];
    const steps = fc.array(fc.tuple(fc.constantFrom(...actions), keys), { minLength: 8, maxLength: 14 });
    const run = async (todo) => {
      const model = filterOf(urls(500), options);
      saved(model);
      let handle = await writer(memory);
      const flushes = [];
      for (const [action, batch] of todo) {
        if (action === 'add') {
          const some = batch.slice(0, 300);
          expect(some.map((key) => handle.add(key) && handle.has(key))).toEqual(some.map((key) => model.add(key)));
        } else if (action === 'addMany') expect(handle.addMany(batch.values())).toBe(model.addMany(batch));
        else if (action === 'addLines') {
          expect(handle.addLines(utf8(textOf(batch)))).toBe(model.addLines(utf8(textOf(batch))));
        } else if (action === 'flush') {
          await handle.flush();
          expect(onDisk().equals(model)).toBe(true);
        } else if (action === 'beginFlush') {
          flushes.push(handle.flush());
          for (let turn = 0; turn < batch.length % 7; turn++) await new Promise(setImmediate);
        } else if (action === 'reopen') {
          handle.close();
          handle = await writer(memory);
        } else expect(sameBytes(handle[action](batch), model[action](batch))).toBe(true);
      }
      handle.close();
      expect(onDisk().equals(model)).toBe(true);
      await Promise.all(flushes);
      expect(readdirSync(path())).toEqual(['f']);
    };
    await fc.assert(fc.asyncProperty(steps, run), { numRuns: 6, endOnFailure: true });
  });

  test('has its additions for every reader', async () => {
    const model = filterOf(urls(500), options);
    saved(model);
    const handle = await writer(memory);
    for (const batch of [urls(501).slice(500), urls(1101).slice(501)]) {
      handle.addMany(batch);
      model.addMany(batch);
      await handle.flush();
    }
    expect((await filterInfo(path('f'))).additions).toBeGreaterThan(590);
    expect((await loadFilter(path('f'))).equals(model)).toBe(true);
    expect((await verifyFilter(path('f'))).estimatedSize).toBe(model.estimateSize());
    await mergeFilters([path('f')], path('merged'));
    expectFileOf(path('merged'), model);
    const reader = await openFilter(path('f'), { memory });
    expect(sameBytes(reader.hasMany(urls(3000)), model.hasMany(urls(3000)))).toBe(true);
    expect(urls(1101).every((key) => reader.has(key))).toBe(true);
    expect((await checkLines(path('f'), file('in', textOf(urls(1101))), { memory })).selected).toBe(1101);
    reader.close();
    handle.close();
  });

  test('takes a long input through addToFilter', async () => {
    const keys = range(150_000, (i) => `k${i % 140_000}`);
    const model = filterOf(urls(500), options);
    saved(model);
    const result = await addToFilter(path('f'), file('in', textOf(keys)), { memory });
    expect(result).toEqual({ keys: keys.length, added: model.addMany(keys) });
    expectFileOf(path('f'), model);
  });
});

describe('the file', () => {
  const GOLDEN = 'test/format/golden/v2-additions.bloom';
  const GOLDEN_OPTIONS = { capacity: 500, errorRate: 1e-6, seed: 3 };
  const GOLDEN_ADDITIONS = [urls(1, 100), urls(50, 101)];

  test('has the bytes that the specification gives, as the golden file does', async () => {
    const before = filterOf(urls(100), GOLDEN_OPTIONS);
    const fields = { ...openEnvelope(before.toBytes()), additions: GOLDEN_ADDITIONS };
    saved(before);
    const handle = await writer();
    for (const batch of GOLDEN_ADDITIONS) {
      handle.addMany([...batch, ...urls(5)]);
      await handle.flush();
    }
    expect(sameBytes(readFileSync(path('f')), reference.envelope({ ...fields, lastMark: 0x73 }))).toBe(true);
    handle.close();
    expect(sameBytes(readFileSync(path('f')), reference.envelope(fields))).toBe(true);
    expect(sameBytes(readFileSync(path('f')), readFileSync(GOLDEN))).toBe(true);
  });

  test.each(BACKENDS)('that is golden loads whole with %s', (backend) => {
    const loaded = BloomFilter.fromBytes(readFileSync(GOLDEN), { backend });
    expect(loaded.equals(filterOf([urls(100), ...GOLDEN_ADDITIONS].flat(), GOLDEN_OPTIONS))).toBe(true);
  });

  test('is not written to unless a key is new', async () => {
    saved(filterOf(urls(10)));
    const before = statSync(path('f'), { bigint: true });
    const handle = await writer();
    handle.addMany(urls(10));
    await handle.flush();
    handle.close();
    expect(statSync(path('f'), { bigint: true })).toMatchObject({ ino: before.ino, mtimeNs: before.mtimeNs });
  });

  test('grows by 8 bytes a key, until it is rewritten with its permissions, which an open reader never sees', async () => {
    const model = filterOf(urls(100), PAGED);
    chmodSync(saved(model), 0o640);
    const before = statSync(path('f'));
    const [reader, handle] = [await openFilter(path('f'), { memory: SMALL_MEMORY }), await writer()];
    handle.addMany(range(1000));
    await handle.flush();
    expect(statSync(path('f'))).toMatchObject({ ino: before.ino, size: before.size + 8009 });
    handle.addMany(range(30_000));
    await handle.flush();
    model.addMany(range(30_000));
    expectFileOf(path('f'), model);
    expect(statSync(path('f')).mode).toBe(before.mode);
    expect([sum(reader.hasMany(urls(100))), sum(reader.hasMany(range(30_000)))]).toEqual([100, 0]);
    reader.close();
    handle.close();
  });

  test.each(['paged', 'textbook'])('of format 1 is migrated by the first write: %s', async (layout) => {
    const old = readFileSync(`test/format/golden/v1-${layout}.bloom`);
    const model = BloomFilter.fromBytes(old);
    file('f', old);
    const [reader, handle] = [await openFilter(path('f')), await writer()];
    await handle.flush();
    expect(sameBytes(readFileSync(path('f')), old)).toBe(true);
    expect(handle.addMany(urls(20))).toBe(model.addMany(urls(20)));
    await handle.flush();
    expectFileOf(path('f'), model);
    expect(sameBytes(reader.hasMany(urls(99)), BloomFilter.fromBytes(old).hasMany(urls(99)))).toBe(true);
    reader.close();
    handle.close();
  });

  test('with a damaged page is never rewritten as if it were whole', async () => {
    const damaged = withPageZeroed(filterOf(urls(50_000), PAGED).toBytes(), 300);
    file('f', damaged);
    await expect(addToFilter(path('f'), file('in', 'a\n'))).rejects.toThrow('page 300 is damaged');
    expect([sameBytes(readFileSync(path('f')), damaged), readdirSync(path())]).toEqual([true, ['f', 'in']]);
  });
});

describe('a writable handle', () => {
  test.each([undefined, SMALL_MEMORY])('refuses new keys when the filter is full, with memory %s', async (memory) => {
    const options = { capacity: 300_000, errorRate: 1e-7 };
    const keys = Int32Array.from(range(600_000));
    const model = new BloomFilter(options);
    saved(model);
    const handle = await writer(memory);
    expect(() => model.addMany(keys)).toThrow('the filter is full');
    expect(() => handle.addMany(keys)).toThrow(/the filter is full: it holds about 4\d{5} keys.* capacity 300000/);
    expect(sum(handle.hasMany(keys)) / sum(model.hasMany(keys))).toBeCloseTo(1, 1);
    handle.close();
    const reopened = await writer(memory);
    expect(() => reopened.add('new')).toThrow(RangeError);
    expect([reopened.add(1), reopened.addMany([2, 3])]).toEqual([false, 0]);
    reopened.close();
  });

  test('tells which keys were new when addEach fails', async () => {
    saved(new BloomFilter({ capacity: 1000, errorRate: 1e-9 }));
    const handle = await writer();
    const { added, message } = await (async () => handle.addEach(urls(3000)))().catch((error) => error);
    expect([message.startsWith('the filter is full'), sum(added) > 1000]).toEqual([true, true]);
    expect(sameBytes(added, handle.hasMany(urls(3000)))).toBe(true);
    handle.close();
  });

  test('keeps the keys of a generator that throws', async () => {
    saved(new BloomFilter(PAGED));
    const handle = await writer(SMALL_MEMORY);
    function* failing() {
      yield* urls(700);
      throw new Error('lost the connection');
    }
    expect(() => handle.addMany(failing())).toThrow('lost the connection');
    handle.close();
    expect(sum(onDisk().hasMany(urls(700)))).toBe(700);
  });

  test('has flushed for a job that is called after flush', async () => {
    saved(new BloomFilter({ capacity: 10 }));
    const handle = await writer();
    handle.add('a');
    const [, loaded] = await Promise.all([handle.flush(), loadFilter(path('f'))]);
    expect(loaded.has('a')).toBe(true);
    handle.close();
  });

  test('shows nothing of its inside, and does nothing once closed', async () => {
    saved(new BloomFilter({ capacity: 10 }));
    const handle = await writer();
    expect([Object.keys(handle), inspect(handle).includes('\n')]).toEqual([['info'], false]);
    handle.close();
    handle.close();
    for (const name of ['has', 'add']) expect(() => handle[name]('a')).toThrow('the filter file is closed');
    for (const name of ['addMany', 'addEach']) expect(() => handle[name]([])).toThrow('the filter file is closed');
    await expect(handle.flush()).rejects.toThrow('the filter file is closed');
  });

  test('is refused for whatever is not the file of a BloomFilter', async () => {
    for (const other of [new CountingBloomFilter({ capacity: 9 }), new ScalableBloomFilter(), new BitArray(9)]) {
      saved(other);
      await expect(writer()).rejects.toThrow(/only a BloomFilter can be added to in place, and this is a \w+:/);
    }
    file('f', 'a list\n');
    await expect(writer()).rejects.toThrow('not a saved filter');
    await expect(writer(undefined, 'missing')).rejects.toMatchObject({ code: 'ENOENT' });
    await expect(writer(undefined, '')).rejects.toThrow('is a directory');
    await expect(openFilter(process.stdin, { writable: true })).rejects.toThrow('must be a path');
    await expect(openFilter(path('f'), { writable: 'yes' })).rejects.toThrow(TypeError);
    expect(readdirSync(path())).toEqual(['f']);
  });
});

describe('bitloom add', () => {
  const sh = shellIn(path);
  const OPTIONS = { capacity: 100, errorRate: 1e-4 };

  test('reads files and standard input, with the key options of build', () => {
    saved(filterOf(['a'], OPTIONS));
    file('users.csv', 'id,email\n1,c\n');
    expect(sh('bitloom add f && bitloom add f users.csv --csv email', ' b \n')).toMatchObject({
      status: 0,
      stderr: '',
    });
    expectFileOf(path('f'), filterOf(['a', 'b', 'c'], OPTIONS));
  });

  test('leaves the file as it was if the input is bad or too long', () => {
    const before = filterOf(['a'], OPTIONS);
    saved(before);
    writeFileSync(path('latin1'), Buffer.from('b\ncaf\xe9\n', 'latin1'));
    expect(sh('bitloom add f latin1').stderr).toContain('--encoding');
    expect(sh('bitloom add f', textOf(urls(1000))).stderr).toContain('the filter is full');
    expect(sh('bitloom add f f').status).toBe(2);
    expectFileOf(path('f'), before);
    expect(readdirSync(path())).toEqual(['f', 'latin1']);
  });

  test('appends to a large file, as info tells', () => {
    copyFileSync(saved(new BloomFilter({ capacity: 5_000_000 })), path('before'));
    expect(sh('bitloom add f && bitloom info f', 'a\nb\na\n').stdout).toMatch(/additions +2 keys/);
    expect(statSync(path('f')).size - statSync(path('before')).size).toBe(25);
    expect(sh('bitloom check f', 'a\nb\nc\n').stdout).toBe('a\nb\n');
  });
});
