import { BloomFilter } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BACKENDS, range, utf8 } from '../support';

/** The key of each line, or '' where it has none. */
function keysOfLines(text, trim) {
  const lines = text.replace(/^\ufeff/, '').split('\n');
  if (lines[lines.length - 1] === '') lines.pop();
  return lines
    .map((line) => line.replace(/\r$/, ''))
    .map((line) => (trim ? line.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '') : line));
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
      '\0',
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
    }
  });

  test('takes lines of megabytes, blank ones too', () => {
    const text = `a\n  ${'x'.repeat(3e6)} \r\n${' '.repeat(1e5)}\nb\nc\n${'y'.repeat(1e5)}`;
    expectSameAsKeys(text);
    expectSameAsKeys(text, false);
  });

  test('takes invalid UTF-8 as the bytes that it is', () => {
    const filter = empty();
    filter.addLines(Uint8Array.of(0x61, 0xe9, 0x0a));
    expect([filter.has(Uint8Array.of(0x61, 0xe9)), filter.has('a\ufffd')]).toEqual([true, false]);
  });

  test('refuses UTF-16, strings and bad options', () => {
    const utf16 = Buffer.from('\ufeffone\ntwo', 'utf16le');
    expect(() => empty().addLines(utf16)).toThrow(/UTF-16/);
    expect(() => empty().hasLines(utf16.swap16())).toThrow(/UTF-16/);
    expect(() => empty().addLines('one\ntwo')).toThrow(/lines must be a Uint8Array/);
    expect(() => empty().addLines(utf8('a'), { trim: 'no' })).toThrow(/trim must be a boolean/);
  });
});
