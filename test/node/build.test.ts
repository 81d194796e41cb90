import { BloomFilter } from 'bitloom';
import { buildFilter, checkLines } from 'bitloom/node';
import { execFileSync } from 'child_process';
import fc from 'fast-check';
import { chmodSync, linkSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'fs';
import { PassThrough, Readable } from 'stream';
import { describe, expect, it } from 'vitest';
import { gzipSync } from 'zlib';
import { EARLIER, expectFileOf, filterOf, inPieces, KIB, MIB, textOf, urls, useFolder } from './support';

const { path, file } = useFolder();
const keys = urls(60_000);
const text = Buffer.from(textOf(keys));
const few = keys.slice(0, 50);

describe('buildFilter gives the bytes of the filter in memory', () => {
  it.each([
    [{ threads: 1 }],
    [{ threads: 3 }],
    [{ threads: 1, memory: 64 * KIB }],
    [{ threads: 2, memory: 200_001 }],
    [{ threads: 3, memory: MIB, capacity: 1_000_000, seed: 0xffffffff }],
  ])('with %j', async ({ threads, memory, ...shape }) => {
    const result = await buildFilter(file('in.txt', text), path('out'), { threads, memory, ...shape });
    const filter = filterOf(keys, shape);
    expectFileOf(path('out'), filter);
    expect(result).toMatchObject({ keys: keys.length, bits: filter.bits, estimatedSize: filter.estimateSize() });
    expect(readdirSync(path()).sort()).toEqual(['in.txt', 'out']);
  });

  it('when parts have several zones, in memory and not', async () => {
    await buildFilter(file('in.txt', text), path('out'), {
      capacity: 3e8,
      errorRate: 0.1,
      memory: 160 * MIB,
      threads: 1,
    });
    expectFileOf(path('out'), filterOf(keys, { capacity: 3e8, errorRate: 0.1 }));
  });

  it('with more threads than pages', async () => {
    await buildFilter(file('in.txt', textOf(few)), path('out'), { threads: 2 });
    expectFileOf(path('out'), filterOf(few));
  });

  it('from several inputs, compressed or not, each with its own BOM and no last newline', async () => {
    const part = (from, to) => Buffer.from(`\ufeff${keys.slice(from, to).join('\r\n')}`);
    const inputs = [
      file('a.txt', part(0, 10)),
      file('b.txt.gz', gzipSync(part(10, 59_000))),
      file('empty.txt', ''),
      inPieces(gzipSync(part(59_000, 59_990)), 2),
      inPieces(part(59_990), 1),
    ];
    await buildFilter(inputs, path('out'));
    expectFileOf(path('out'), filterOf(keys));
  });

  it('from files that were joined with their BOMs, which check drops too', async () => {
    const joined = Buffer.from('\ufeffa\r\n\ufeff b\r\n\ufeff\r\nc\ufeff\n');
    for (const input of [file('in.txt', joined), inPieces(joined, 1)]) {
      await buildFilter(input, path('out'));
      expectFileOf(path('out'), filterOf(['a', 'b', 'c\ufeff']));
    }
    expect(await checkLines(path('out'), Readable.from([joined]))).toEqual({ keys: 3, selected: 3 });
    expect(joined.toString()).toContain('\ufeff b');
    await buildFilter(path('in.txt'), path('out'), { trim: false });
    expectFileOf(path('out'), filterOf(['a', '\ufeff b', '\ufeff', 'c\ufeff']));
  });

  it('for any text, however it is cut into pieces', async () => {
    const anyText = fc.stringOf(fc.constantFrom('a', 'é', ' ', '\t', '\n', '\r\n', '\r'), {
      maxLength: 60,
      size: 'max',
    });
    const property = fc.asyncProperty(
      anyText,
      fc.integer({ min: 1, max: 9 }),
      fc.boolean(),
      async (body, size, trim) => {
        const lines = body.split(/[\r\n]/).map((line) => (trim ? line.trim() : line));
        await buildFilter(inPieces(Buffer.from(body), size), path('out'), { capacity: 60, trim, force: true });
        expectFileOf(path('out'), filterOf(lines.filter(Boolean), { capacity: 60 }));
      }
    );
    await fc.assert(property, { numRuns: 25 });
  });

  it.each([1, 2])('with the shortest lines and the longest, on %i threads', async (threads) => {
    const lines = [...Array(100_000).fill('a'), 'b'.repeat(4 * MIB), 'c', 'd'.repeat(100 * KIB), 'e'];
    await buildFilter(file('in.txt', textOf(lines)), path('out'), { threads, memory: MIB });
    expectFileOf(path('out'), filterOf([...new Set(lines)]));
  });

  it('for no keys at all', async () => {
    await buildFilter(file('in.txt', '\n\n'), path('out'));
    expectFileOf(path('out'), filterOf([], { capacity: 1 }));
  });
});

describe('with no capacity, the filter is sized for the distinct keys', () => {
  it.each([[{ threads: 1 }], [{ threads: 1, memory: 64 * KIB }], [{ threads: 3, memory: MIB }]])(
    'with %j',
    async (options) => {
      const result = await buildFilter(Array(5).fill(file('in.txt', text)), path('out'), options);
      expect(result).toMatchObject({ keys: 5 * keys.length, capacity: keys.length });
      expectFileOf(path('out'), BloomFilter.from(keys, { errorRate: 1e-4 }));
    }
  );
});

describe('a stated capacity', () => {
  it('that is too small fails, and names one that does', async () => {
    const input = file('in.txt', text);
    await expect(buildFilter(input, path('out'), { capacity: 55_000 })).rejects.toThrow('a capacity of 60000 would do');
    expect(readdirSync(path())).toEqual(['in.txt']);
  });

  it('is not overfilled by repeats', async () => {
    await buildFilter(file('in.txt', textOf(few).repeat(100)), path('out'), { capacity: few.length });
    expectFileOf(path('out'), filterOf(few));
  });
});

describe('the output', () => {
  it('may not be the input under any name', async () => {
    const input = file('in.txt', 'a\n');
    symlinkSync(input, path('soft'));
    linkSync(input, path('hard'));
    for (const output of [input, path('soft'), path('hard')]) {
      await expect(buildFilter(input, output)).rejects.toThrow('would overwrite the input');
    }
    expect(readFileSync(input, 'utf8')).toBe('a\n');
  });

  it('keeps the permissions of an earlier file, and a link to it', async () => {
    chmodSync(file('real', EARLIER.toBytes()), 0o600);
    symlinkSync(path('real'), path('link'));
    await buildFilter(file('in.txt', textOf(few)), path('link'));
    expectFileOf(path('real'), filterOf(few));
    expect(statSync(path('real')).mode & 0o777).toBe(0o600);
    expect(lstatSync(path('link')).isSymbolicLink()).toBe(true);
  });

  it.each(['reading', 'adding', 'writing'])('stays as it was after an abort while %s', async (stage) => {
    const controller = new AbortController();
    const onProgress = (progress) => progress.stage === stage && controller.abort();
    const options = { threads: 2, memory: 64 * KIB, signal: controller.signal, onProgress };
    const build = buildFilter(file('in.txt', text), file('out', EARLIER.toBytes()), options);
    await expect(build).rejects.toMatchObject({ name: 'AbortError' });
    expectFileOf(path('out'), EARLIER);
    expect(readdirSync(path()).sort()).toEqual(['in.txt', 'out']);
  });

  it('is given up on an abort while the input is silent', async () => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 20);
    const build = buildFilter(new PassThrough(), path('out'), { threads: 1, signal: controller.signal });
    await expect(build).rejects.toMatchObject({ name: 'AbortError' });
  });
});

describe('buildFilter refuses', () => {
  const body = textOf(few);
  it.each([
    ['UTF-16', Buffer.from(`\ufeff${body}`, 'utf16le'), 'the text is UTF-16'],
    ['big-endian UTF-16', Buffer.from(`\ufeff${body}`, 'utf16le').swap16(), 'the text is UTF-16'],
    ['UTF-16 without a BOM', Buffer.from(body, 'utf16le'), 'the text is UTF-16'],
    [
      'a line past the limit',
      `a\n${'b'.repeat(4 * MIB + 1)}\n`,
      'the line at byte 2 is longer than the limit of 4 MiB',
    ],
    ['gzip inside gzip', gzipSync(gzipSync(body)), 'this is not text but gzip inside gzip'],
    ['a zip archive', Buffer.from('504b0304140000000800', 'hex'), 'this is not text but a zip archive'],
    ['a saved filter', filterOf(few).toBytes(), 'this is not text but a saved filter'],
    ['a .tar.gz', execFileSync('tar', ['-cz', 'LICENSE']), 'this is not text but a tar archive'],
    ['gzip that is cut short', gzipSync(body).subarray(0, -9), 'damaged gzip data'],
  ])('%s', async (_, content, message) => {
    await expect(buildFilter(file('in.txt', content), path('out'))).rejects.toThrow(`in.txt: ${message}`);
    expect(readdirSync(path())).toEqual(['in.txt']);
  });

  it.each([
    [{ capacity: 0 }, 'capacity must be'],
    [{ errorRate: 1 }, 'errorRate must be'],
    [{ memory: '4G' }, 'memory must be'],
    [{ threads: 0 }, 'threads must be'],
    [{ error_rate: 0.1 }, 'error_rate'],
    [{ capacity: 1e10, memory: 64 * KIB }, 'memory is too small'],
  ])('the options %j', async (options, message) => {
    await expect(buildFilter(file('in.txt', body), path('out'), options)).rejects.toThrow(message);
  });

  it('an empty input in place of a good list, unless forced', async () => {
    const empty = file('empty.txt', '\n');
    expect(await buildFilter(empty, path('out'))).toMatchObject({ keys: 0 });
    expect(await buildFilter(empty, path('out'))).toMatchObject({ keys: 0 });
    await buildFilter(file('in.txt', body), path('out'));
    await expect(buildFilter(empty, path('out'))).rejects.toThrow('out: not replaced, as the input has no keys');
    await expect(buildFilter(empty, path('out'), { capacity: 1 })).rejects.toThrow('the input has no keys');
    expectFileOf(path('out'), filterOf(few));
    await buildFilter(empty, path('out'), { force: true });
    expectFileOf(path('out'), filterOf([], { capacity: 1 }));
  });

  it('a missing input, keeping the code of the error', async () => {
    await expect(buildFilter(path('none'), path('out'))).rejects.toMatchObject({ code: 'ENOENT' });
  });
});
