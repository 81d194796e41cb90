import { RollingBloomFilter } from 'bitloom';
import { checkLines, filterInfo, loadFilter, mergeFilters, openFilter, saveFilter, verifyFilter } from 'bitloom/node';
import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { afterAll, describe, expect, test } from 'vitest';
import { shellIn } from '../cli/shell';
import { range, sameBytes, sum } from '../support';

const folder = mkdtempSync(join(tmpdir(), 'bitloom-rolling-'));
afterAll(() => rmSync(folder, { recursive: true }));

const KEYS = range(12_000, (i) => `key-${i}`);
const keysPath = join(folder, 'keys.txt');
writeFileSync(keysPath, KEYS.join('\n'));

// Each is several pieces long, so that a small memory makes lookups sweep it.
describe.each([
  ['count', { capacity: 1_500_001 }, [9000, 9000, 9000, 9000, 9000]],
  ['time', { capacity: 400_001, ttl: 1000 }, [9000, 6000, 3000, 0, 9000]],
])('a file of a filter by %s', (name, options, expectedPresent) => {
  const path = join(folder, `${name}.bloom`);
  let time = 0;
  const now = () => time;
  const filter = new RollingBloomFilter({ ...options, errorRate: 1e-4, ...(options.ttl && { now }) });
  for (let i = 0; i < 3; i++) {
    time = 500 * i;
    filter.addMany(KEYS.slice(3000 * i, 3000 * (i + 1)));
    if (name === 'count') filter.addMany(new Int32Array(400_000));
  }
  writeFileSync(path, filter.toBytes());

  test.each([{}, { memory: 2 ** 16 }])('answers as the filter does while time passes, with %j', async (memory) => {
    const file = await openFilter(path, { ...memory, now });
    const loaded = await loadFilter(path, { now });
    const some = KEYS.filter((_, i) => i % 500 === 0);
    const present = [];
    for (time of [1000, 1500, 2000, 2500, 0]) {
      const expected = filter.hasMany(KEYS);
      expect(some.map((key) => file.has(key))).toEqual(some.map((key) => filter.has(key)));
      expect([file, loaded].map((each) => sameBytes(each.hasMany(KEYS), expected))).toEqual([true, true]);
      present.push((await checkLines(path, keysPath, { ...memory, now })).selected);
      expect(present[present.length - 1]).toBe(sum(expected));
    }
    file.close();
    expect(present).toEqual(expectedPresent);
  });

  test('is described, and is neither merged nor added to', async () => {
    time = 1000;
    const { bits, capacity, errorRate, ttl } = filter;
    const info = await filterInfo(path);
    expect([info, info.ttl]).toMatchObject([{ kind: 'RollingBloomFilter', bits, capacity, errorRate }, ttl]);
    const estimates = { estimatedSize: filter.estimateSize(), estimatedErrorRate: filter.estimateErrorRate() };
    expect(await verifyFilter(path)).toMatchObject(estimates);
    await expect(mergeFilters([path, path], join(folder, 'merged.bloom'))).rejects.toThrow(/RollingBloomFilter/);
    await expect(openFilter(path, { writable: true })).rejects.toThrow(/RollingBloomFilter/);
  });
});

test('the command line shows the ttl, and goes by the time of day', async () => {
  let time = Date.now() - 5_400_000;
  const filter = new RollingBloomFilter({ capacity: 100, ttl: 3_600_000, now: () => time });
  filter.add('old');
  time += 3_000_000;
  filter.add('recent');
  await saveFilter(filter, join(folder, 'hour.bloom'));
  const shell = shellIn(() => folder);
  expect(shell('bitloom info hour.bloom').stdout).toMatch(/kind +RollingBloomFilter[^]*ttl +3,600,000 ms/);
  expect(shell('bitloom check hour.bloom', 'old\nrecent\nother\n').stdout).toBe('recent\n');
});
