import { FormatError } from 'bitloom';
import { checkLines, openFilter } from 'bitloom/node';
import { truncateSync, writeFileSync } from 'fs';
import { PassThrough } from 'stream';
import { describe, expect, it } from 'vitest';
import { utf8 } from '../support';
import { payloadOf } from '../support/reference';
import { collect, filterOf, KIB, MIB, textOf, urls, useFolder, withPageZeroed } from './support';

const { file } = useFolder();
const members = urls(20_000);
const queries = urls(30_000, 8000);

const SHAPES = {
  paged: { capacity: 4e6, errorRate: 0.01, seed: 7 },
  textbook: { bits: 40_000_003, hashes: 5 },
  'crowded paged': { capacity: 10_000, errorRate: 0.1, overfill: true },
  'crowded textbook': { bits: 50_001, hashes: 2 },
};
const MEMORIES = { fits: 256 * MIB, 'does not fit': 256 * KIB };
const CASES = Object.keys(SHAPES).flatMap((shape) => Object.keys(MEMORIES).map((fit) => [shape, fit]));

describe.each(CASES)('a %s filter file that %s', (shape, fit) => {
  const filter = filterOf(members, SHAPES[shape]);
  const saved = filter.toBytes();
  const memory = MEMORIES[fit];

  it('answers as the filter in memory does', async () => {
    const opened = await openFilter(file('f', saved), { memory });
    const singles = [...members.slice(0, 1500), ...queries.slice(-200), 5, 5n, utf8(members[0])];
    expect(singles.map((key) => opened.has(key))).toEqual(singles.map((key) => filter.has(key)));
    for (const count of [0, 3, 40, queries.length]) {
      const batch = queries.slice(0, count);
      expect(opened.hasMany(batch).join()).toBe(filter.hasMany(batch).join());
    }
    const lines = utf8(`\ufeff${members[0]}\r\n\n ${members[1]}\nabsent\n\n`);
    expect(opened.hasLines(lines)).toEqual(filter.hasLines(lines));
    opened.close();
    expect(() => opened.has('a')).toThrow('closed');
  });

  it.each([false, true])('selects lines in order, with invert %s', async (invert) => {
    const input = file('in.txt', queries.map((key, i) => (i % 7 ? `${key}\n` : ` ${key}\t\r\n\n`)).join(''));
    const expected = queries.filter((key) => filter.has(key) !== invert);
    const counts = { keys: queries.length, selected: expected.length };
    const path = file('f', saved);
    const result = await collect((output) => checkLines(path, input, { output, invert, memory }));
    expect(result).toEqual({ ...counts, text: textOf(expected) });
    expect(await checkLines(path, input, { invert, memory })).toEqual(counts);
  });

  it('fails at a damaged page, each time, and never says absent', async () => {
    const path = file('f', withPageZeroed(saved, 0));
    const opened = await openFilter(path, { memory });
    const outcome = (key) => {
      try {
        return opened.has(key);
      } catch (error) {
        return error instanceof FormatError && error.message;
      }
    };
    const outcomes = new Set(members.slice(0, saved.length > MIB && shape === 'paged' ? 8000 : 2000).map(outcome));
    outcomes.delete(true);
    expect([...outcomes]).toEqual([`${path}: page 0 is damaged, or comes from another file`]);
    expect(() => opened.hasMany(members)).toThrow(FormatError);
    opened.close();
    await expect(checkLines(path, file('in.txt', textOf(members)), { memory })).rejects.toThrow('page 0 is damaged');
  });
});

describe.each(Object.keys(MEMORIES))('a large filter file that %s', (fit) => {
  const filter = filterOf([members[0]], SHAPES.paged);
  const saved = filter.toBytes();
  const memory = MEMORIES[fit];

  it('needs only its start and one more page for a key', async () => {
    const page = payloadOf(saved).findIndex(Boolean) >> 12;
    const onePage = saved.slice();
    payloadOf(onePage)
      .fill(0xff, 256 * 4096, page * 4096)
      .fill(0xff, (page + 1) * 4096);
    const opened = await openFilter(file('f', onePage), { memory });
    expect(opened.has(members[0])).toBe(true);
    opened.close();
  });

  it.each([
    ['cut short', (path) => truncateSync(path, 100)],
    ['overwritten by another', (path) => writeFileSync(path, filterOf([], { ...SHAPES.paged, seed: 8 }).toBytes())],
  ])('fails if it is %s while open', async (_, change) => {
    const path = file('f', saved);
    const opened = await openFilter(path, { memory });
    change(path);
    expect(() => opened.has(members[0])).toThrow(FormatError);
    opened.close();
  });

  it('answers a line without waiting for the next', async () => {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const done = checkLines(file('f', saved), input, { output, memory });
    input.write(`${members[0]}\n`);
    expect(String(await new Promise((resolve) => output.once('data', resolve)))).toBe(`${members[0]}\n`);
    input.end();
    expect(await done).toEqual({ keys: 1, selected: 1 });
  });
});
