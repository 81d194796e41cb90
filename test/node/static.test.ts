import { BinaryFuseFilter } from 'bitloom';
import { existsSync, readdirSync } from 'fs';
import { createRequire } from 'module';
import { describe, expect, test } from 'vitest';
import { shellIn } from '../cli/shell';
import { range, sameBytes } from '../support';
import { answersOf, lopsidedKeys, savedFuse } from '../support/fuse-reference';
import { expectFileOf, MIB, textOf, urls, useFolder } from './support';

// Vite refuses the way in which the ES module finds its worker.
const { buildFilter, loadFilter, mergeFilters, openFilter, verifyFilter } = createRequire(import.meta.url)(
  'bitloom/node'
);

const { path, file } = useFolder();
const fuseOf = (keys, options = {}) => BinaryFuseFilter.from(keys, { errorRate: 1e-4, ...options });
const build = (keys, options) => buildFilter(file('keys.txt', textOf(keys)), path('out'), { static: true, ...options });

describe('buildFilter with static', () => {
  test.each([0, 1, 2, 5000])('writes the filter of %i keys, each given twice', async (count) => {
    const result = await build([...urls(count), ...urls(count)], { seed: 9 });
    expectFileOf(path('out'), fuseOf(urls(count), { seed: 9 }));
    expect(result).toMatchObject({ kind: 'BinaryFuseFilter', capacity: count, estimatedSize: count });
    expect(result).toEqual({ ...(await verifyFilter(path('out'))), keys: 2 * count });
    expect(readdirSync(path())).toEqual(['keys.txt', 'out']);
  });

  test.each([
    ['four shards', () => range(1_700_000, (i) => (i % 1_600_000).toString(36))],
    ['keys that need another salt', lopsidedKeys],
  ])(
    'writes the same bytes with any threads and memory, for %s',
    async (_, makeKeys) => {
      const keys = makeKeys();
      const expected = fuseOf(keys);
      for (const options of [{ threads: 1, memory: MIB }, { threads: 3 }]) {
        await build(keys, options);
        expectFileOf(path('out'), expected);
      }
    },
    60_000
  );

  test('keeps an earlier filter if the input has no keys', async () => {
    await build(['a']);
    await expect(build([])).rejects.toThrow('the input has no keys');
    expectFileOf(path('out'), fuseOf(['a']));
    await build([], { force: true });
    await build([]);
    expectFileOf(path('out'), fuseOf([]));
  });

  test('leaves nothing behind if it is stopped while it writes', async () => {
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === 'writing' && controller.abort();
    await expect(build(urls(100), { signal: controller.signal, onProgress, threads: 2 })).rejects.toThrow('aborted');
    expect(readdirSync(path())).toEqual(['keys.txt']);
  });

  test.each([
    [{ capacity: 10 }, 'takes no capacity'],
    [{ errorRate: 1e-12 }, 'from 1e-9 to 0.5'],
    [{ static: 'yes' }, 'static must be a boolean'],
  ])('refuses %j', async (options, message) => {
    await expect(build(['a'], options)).rejects.toThrow(message);
    expect(existsSync(path('out'))).toBe(false);
  });
});

describe('a static file', () => {
  // Nine shards of 74 pages, with slots of 13 bits that now and then span two pages.
  const geometry = { shards: 9, segments: 87, segmentLength: 2048, slotBits: 13, salt: 2, seed: 5, errorRate: 0.001 };
  const keys = urls(6000);
  const queries = urls(9000);
  const saved = savedFuse(keys, geometry);
  const expected = answersOf(saved, queries);

  test.each([64 * 1024, 1024 * MIB])('answers as specified within %i bytes of memory', async (memory) => {
    for (const ask of [
      (opened) => opened.hasMany(queries),
      (opened) => Uint8Array.from(queries, (key) => +opened.has(key)),
    ]) {
      const opened = await openFilter(file('f', saved), { memory });
      expect(sameBytes(ask(opened), expected)).toBe(true);
      opened.close();
    }
  });

  test("needs only a key's own pages, and never answers from a damaged one", async () => {
    const opened = await openFilter(file('f', Buffer.from(saved).fill(0xff, 76 + 100 * 4096, 76 + 101 * 4096)), {
      memory: MIB,
    });
    const outcomes = keys.slice(0, 2000).map((key) => {
      try {
        return opened.has(key);
      } catch (error) {
        return error.name;
      }
    });
    opened.close();
    expect(new Set(outcomes)).toEqual(new Set([true, 'FormatError']));
    expect(outcomes.filter((outcome) => outcome !== true).length).toBeLessThan(40);
  });

  test('loads as its class, and is not merged', async () => {
    const loaded = await loadFilter(file('f', saved));
    expect([loaded.size, sameBytes(loaded.toBytes(), saved)]).toEqual([keys.length, true]);
    await expect(mergeFilters([path('f'), path('f')], path('out'))).rejects.toThrow('it is a BinaryFuseFilter');
  });
});

test('the command plans, builds, describes and checks a static filter', () => {
  const shell = shellIn(path);
  expect(shell('bitloom build --static -o out', 'a\nb\na\n').status).toBe(0);
  expectFileOf(path('out'), fuseOf(['a', 'b']));
  expect(shell('bitloom check out', 'b\nc\n').stdout).toBe('b\n');
  const { fileBytes } = JSON.parse(shell('bitloom plan --static -n 2 --json').stdout);
  const info = JSON.parse(shell('bitloom info out --json').stdout);
  expect(info).toMatchObject({ kind: 'BinaryFuseFilter', capacity: 2, errorRate: 1e-4, fileBytes });
});
