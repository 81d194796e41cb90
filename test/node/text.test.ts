import { buildFilter, checkLines } from 'bitloom/node';
import fc from 'fast-check';
import { PassThrough } from 'stream';
import { describe, expect, it } from 'vitest';
import { gzipSync } from 'zlib';
import { collect, expectFileOf, filterOf, inPieces, MIB, textOf, urls, useFolder } from './support';

const { path, file } = useFolder();
const latin1 = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('a CR ends a line', () => {
  const keys = urls(120_000);

  it.each([
    ['alone, for more than the longest line', `${keys.join('\r')}\r`],
    ['before a last LF', `${keys.join('\r')}\n`],
    ['after one LF line', `${keys[0]}\n${keys.slice(1).join('\r')}`],
    ['among the other endings', keys.map((key, i) => key + ['\r', '\n', '\r\n'][i % 3]).join('')],
  ])('%s', async (_, text) => {
    await buildFilter(file('in', text), path('out'), { threads: 2, memory: MIB });
    expectFileOf(path('out'), filterOf(keys));
    const checked = await collect((output) => checkLines(path('out'), path('in'), { output }));
    expect(checked.text === textOf(keys)).toBe(true);
  });
});

describe('text that is not UTF-8', () => {
  it.each([1, 2])('is refused with its file and line, on %i threads', async (threads) => {
    const inputs = [file('good', 'a\nb\n'), file('bad', latin1(`${urls(30_000).join('\r\n')}\n\n\rcafé\ncafé\n`))];
    const message = /bad: line 30003 is not UTF-8.*--encoding/;
    await expect(buildFilter(inputs, path('out'), { threads, memory: MIB })).rejects.toThrow(message);
    await expect(checkLines(file('f', filterOf(['a']).toBytes()), inputs)).rejects.toThrow(message);
  });

  it('has its line counted right however it is cut into pieces', async () => {
    const endings = fc.stringOf(fc.constantFrom('a', '\n', '\r', '\r\n'), { maxLength: 20 });
    const property = fc.asyncProperty(endings, fc.integer({ min: 1, max: 5 }), async (before, size) => {
      const line = before.split(/\r\n?|\n/).length;
      await expect(buildFilter(inPieces(latin1(`${before}é\n`), size), path('out'))).rejects.toThrow(`line ${line} is`);
    });
    await fc.assert(property, { numRuns: 40 });
  });

  it('is refused while the input is still open', async () => {
    const input = new PassThrough();
    input.write(latin1('a\ncafé\n'));
    await expect(buildFilter(input, path('out'))).rejects.toThrow('line 2 is not UTF-8');
  });

  it('is refused where UTF-16 was appended to UTF-8', async () => {
    const input = file('in', Buffer.concat([Buffer.from('a\n'), utf16('b\r\nc\r\n')]));
    await expect(buildFilter(input, path('out'))).rejects.toThrow(/line 2 .*--encoding/);
  });

  it('is refused with the option to use, if it is from PowerShell', async () => {
    await expect(buildFilter(file('in', utf16('\ufeffa\r\n')), path('out'))).rejects.toThrow('--encoding utf-16le');
    await expect(buildFilter(path('in'), path('out'), { encoding: 'latin1' })).rejects.toThrow('line 1 is not latin1');
  });

  it.each([
    ['latin1', latin1('café\r\nb'), 'café'],
    ['utf-16le', utf16('\ufeffcafé😀\r\nb\r\n'), 'café😀'],
    ['utf-16be', gzipSync(utf16('café😀\nb').swap16()), 'café😀'],
    ['bytes', latin1('\xff\xfe\0\r\nb'), latin1('\xff\xfe\0')],
  ])('is read with the encoding %s', async (encoding, bytes, key) => {
    for (const input of [file('in', bytes), inPieces(bytes, 1)]) {
      await buildFilter(input, path('out'), { encoding });
      expectFileOf(path('out'), filterOf([key, 'b']));
    }
  });

  it('is refused if it is not in the encoding that was named', async () => {
    const build = (encoding) => buildFilter(file('in', utf16('ab').subarray(0, 3)), path('out'), { encoding });
    await expect(build('utf-16le')).rejects.toThrow('in: the text is not valid utf-16le');
    await expect(build('klingon')).rejects.toThrow(/encoding must be .*"klingon"/);
  });
});
