import { shardOf } from 'bitloom';
import { findDuplicates, splitLines } from 'bitloom/node';
import fc from 'fast-check';
import { readdirSync, readFileSync } from 'fs';
import { describe, expect, it } from 'vitest';
import { randomBytes, range } from '../support';
import { collect, inPieces, KIB, linesOf, MIB, textOf, urls, useFolder } from './support';

const { path, file } = useFolder();
const bytesOf = (text) => Buffer.from(text, 'latin1');

function countsOf(lines) {
  const counts = new Map();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

async function expectDuplicates(input, lines, memory) {
  const counts = countsOf(lines);
  const expected = [...counts].filter(([, count]) => count > 1).map(([line, count]) => `${count}\t${line}`);
  const { text, ...result } = await collect((output) =>
    findDuplicates(input, { output, count: true, memory, tempDir: path() })
  );
  expect(result).toEqual({ lines: lines.length, distinct: counts.size, repeated: expected.length });
  expect(text.split(/\r?\n/).slice(0, -1).sort().join('\n') === expected.sort().join('\n')).toBe(true);
}

/** Lines of every length and byte, many of which hold the bit patterns of NaNs. */
const binaryLines = range(1500, (i) =>
  Buffer.from(randomBytes(1 + (i % 600), i + 1).map((byte) => (byte === 10 || (i % 2 && byte > 99) ? 0xff : byte)))
    .toString('latin1')
    .concat(i % 5 ? '' : '\r')
);

describe.each([64 * KIB, 256 * MIB])('findDuplicates in %i bytes agrees with a Map', (memory) => {
  it.each([
    ['all distinct', () => urls(40_000)],
    ['all doubled', () => [...urls(20_000), ...urls(20_000)]],
    ['one line over and over, after many others', () => [...urls(5000), ...Array(200_000).fill('same')]],
    ['the longest lines', () => [...urls(999), ...['a', 'b', 'a'].map((end) => end.padStart(4 * MIB, 'x')), 'a']],
    ['invalid UTF-8 and stray CRs', () => ['first', ...binaryLines, ...binaryLines.slice(300)]],
  ])('for %s', async (_, makeLines) => {
    const lines = makeLines();
    await expectDuplicates(file('in', bytesOf(lines.join('\r\n') + '\r\n')), lines, memory);
    expect(readdirSync(path())).toEqual(['in']);
  });
});

describe('findDuplicates', () => {
  it('does not take equal hashes for equal lines', async () => {
    // Among this many, some thirty pairs share the 32 bits that the table keeps.
    const lines = range(500_000, (i) => String(1e6 + i));
    expect(await findDuplicates(file('in', textOf(lines)))).toEqual({ lines: 5e5, distinct: 5e5, repeated: 0 });
  });

  it('keeps blanks, and drops only endings, empty lines and a leading BOM', async () => {
    const anyText = fc.stringOf(fc.constantFrom('a', ' ', '\xe9', '\n', '\r\n'), { maxLength: 60, size: 'max' });
    const property = fc.asyncProperty(anyText, fc.integer({ min: 1, max: 9 }), (text, size) =>
      expectDuplicates(inPieces(bytesOf(`\xef\xbb\xbf${text}`), size), text.split(/\r?\n/).filter(Boolean), MIB)
    );
    await fc.assert(property, { numRuns: 60 });
  });

  it('names a temporary folder that it cannot use', async () => {
    const job = findDuplicates(file('in', textOf(urls(5000))), { memory: 64 * KIB, tempDir: path('none') });
    await expect(job).rejects.toThrow(/temporary file in .*none: no such file/);
  });
});

describe('splitLines', () => {
  const lines = [...urls(5000), ...urls(500), ' padded ', 'x'.repeat(300 * KIB)];

  it.each([
    [1, 0],
    [7, 0xffffffff],
    [300, 0],
  ])('puts each line, in order, in its one of %i shards', async (shards, seed) => {
    const result = await splitLines(file('in', textOf(lines)), path('a/b'), { shards, seed, memory: 64 * KIB });
    const expected = range(shards, () => []);
    for (const line of lines) expected[shardOf(line, shards, seed)].push(line);
    expect(result.files.map((shard) => linesOf(readFileSync(shard, 'utf8')))).toEqual(expected);
    expect(result.lines).toBe(lines.length);
    expect(readdirSync(path('a'))).toEqual(['b']);
  });

  it('writes shards that read back as their lines, however those begin and end', async () => {
    const odd = ['\xef\xbb\xbfbom', '\xff\xfeutf16', '\x1f\x8b\x08gzip', 'a\0b\0', 'end\r', '\r'];
    const all = ['first', 'inner\rcr', ...odd, ...odd];
    const { files } = await splitLines(file('in', bytesOf(`${all.join('\r\n')}\r\n`)), path('out'), { shards: 100 });
    await expectDuplicates(files, all, MIB);
  });

  it('replaces all earlier shards, and nothing else', async () => {
    await splitLines(file('in', 'a\n'), path(), { shards: 4 });
    await splitLines(file('in', 'b\n'), path(), { shards: 1 });
    expect(readdirSync(path()).sort()).toEqual(['in', 'shard-00000.txt']);
    await expect(splitLines(path('shard-00000.txt'), path(), { shards: 2 })).rejects.toThrow('overwrite the input');
    await expect(splitLines(file('in', 'c\rd\r'), path(), { shards: 2 })).rejects.toThrow('CR alone');
    expect(readdirSync(path()).sort()).toEqual(['in', 'shard-00000.txt']);
    expect(readFileSync(path('shard-00000.txt'), 'utf8')).toBe('b\n');
  });
});
