import { BloomFilter } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BACKENDS, range, utf8 } from '../support';

/** The key of each line, or '' where it has none. */
function keysOfLines(text, trim) {
  const lines = text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
  if (lines[lines.length - 1] === '') lines.pop();
  return lines.map((line) => (trim ? line.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '') : line));
}

describe.each(BACKENDS)('%s', (backend) => {
  const empty = () => new BloomFilter({ capacity: 20_000, errorRate: 1e-6, backend });

  function expectSameAsKeys(text, trim = true) {
    const keys = keysOfLines(text, trim);
    const [fromLines, fromKeys, some] = [empty(), empty(), empty()];
    expect(fromLines.addLines(utf8(text), { trim })).toBe(fromKeys.addMany(keys.filter(Boolean)));
    expect(fromLines.equals(fromKeys)).toBe(true);
    some.addMany(['', ...keys.filter((_, i) => i % 3 === 0)]);
    expect([...some.hasLines(utf8(text), { trim })]).toEqual(keys.map((key) => +(key !== '' && some.has(key))));
  }

  test('splits any text as the model does', () => {
    const pieces = fc.constantFrom(
      '\n',
      '\n',
      '\r\n',
      '\r',
      ' ',
      '\t',
      '\v',
      'a',
      'b',
      'Ċ',
      '\ufeff',
      'https://example.com/'
    );
    const texts = fc.stringOf(pieces, { maxLength: 60, size: 'max' });
    fc.assert(fc.property(texts, fc.boolean(), expectSameAsKeys), { numRuns: 400 });
  });

  test('gives a file the same keys however it was saved', () => {
    const clean = empty();
    clean.addMany(['one', 'two words', 'größe']);
    for (const text of [
      'one\ntwo words\ngröße',
      'one\rtwo words\rgröße\r',
      'one\ntwo words\rgröße',
      '\ufeffone\r\ntwo words\r\ngröße\r\n',
      '\n one\t\n\n\ntwo words \r\n \ngröße\n\n',
    ]) {
      const filter = empty();
      filter.addLines(utf8(text).buffer);
      expect(filter.equals(clean)).toBe(true);
    }
  });

  test('carries lines across the edges of its window', () => {
    expectSameAsKeys(range(9000, (i) => (i % 7 ? `key ${i} ${'x'.repeat(i % 40)}` : '')).join('\r\n'));
    expectSameAsKeys(`a${'\n'.repeat(70_000)}b\n${'\n'.repeat(2000)}`);
    for (let length = 32_764; length < 32_772; length++) {
      expectSameAsKeys(`${'x'.repeat(length)}\r\nb\n${'y'.repeat(length)}`);
      expectSameAsKeys(`a\r${'x'.repeat(length - 2)}\r\nb\r${'y'.repeat(length)}\r`);
    }
  });

  test('takes lines of megabytes, blank ones too', () => {
    const text = `a\n  ${'x'.repeat(3e6)} \r\n${' '.repeat(1e5)}\nb\nc\n${'y'.repeat(1e5)}`;
    expectSameAsKeys(text);
    expectSameAsKeys(text, false);
  });

  test('refuses just what TextDecoder refuses, and NUL, and names the line', () => {
    const edges = [
      0, 0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5,
    ];
    const tails = [[], [0x41], [0x80], [0xbf, 0x80], [0x80, 0xc2], [0x80, 0x80, 0x80]];
    const filter = empty();
    let padding = 0;
    for (const bytes of edges.flatMap((a) => edges.flatMap((b) => tails.map((tail) => Buffer.of(a, b, ...tail))))) {
      const isText = !bytes.includes(0) && Buffer.from(bytes.toString()).equals(bytes);
      const text = Buffer.concat([
        utf8(`é\r\n\n${'x'.repeat(padding++ % 131)}`),
        bytes,
        utf8('x'.repeat(padding % 97)),
      ]);
      if (isText) expect(filter.hasLines(text)).toHaveLength(3);
      else expect(() => filter.hasLines(text)).toThrow('line 3 is not UTF-8');
    }
    const late = Buffer.from(`${'line\n'.repeat(20_000)}${'x'.repeat(1e5)}\xe9\n`, 'latin1');
    expect(() => filter.addLines(late)).toThrow('line 20001 is not UTF-8');
  });

  test.each([
    ['latin1', Buffer.from('café\r\nb', 'latin1')],
    ['utf-16le', Buffer.from('\ufeffcafé\r\nb', 'utf16le')],
    ['utf-16be', Buffer.from('café\r\nb', 'utf16le').swap16()],
  ])('reads %s only when told to', (encoding, text) => {
    const filter = empty();
    expect(() => filter.addLines(text)).toThrow(/line 1 .* encoding/);
    expect(filter.addLines(text, { encoding })).toBe(2);
    expect([filter.has('café'), filter.has('b')]).toEqual([true, true]);
  });

  test('takes any bytes as they are with the encoding "bytes"', () => {
    const filter = empty();
    filter.addLines(Uint8Array.of(0x61, 0xe9, 0, 0x0a), { encoding: 'bytes' });
    expect([filter.has(Uint8Array.of(0x61, 0xe9, 0)), filter.has('a\ufffd\0')]).toEqual([true, false]);
  });

  test('refuses strings and bad options', () => {
    expect(() => empty().addLines('one\ntwo')).toThrow(/lines must be a Uint8Array/);
    expect(() => empty().addLines(utf8('a'), { trim: 'no' })).toThrow(/trim must be a boolean/);
    expect(() => empty().addLines(utf8('a'), { encoding: 'klingon' })).toThrow(/klingon/);
  });
});
