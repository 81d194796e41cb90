import { describe, expect, it } from 'vitest';
import { range } from '../support';
import { textOf, useFolder } from '../node/support';
import { shellIn } from './shell';

const { path, file } = useFolder();
const sh = shellIn(path);
const printed = (stdout) => ({ status: 0, stdout, stderr: '' });

describe('the line commands', () => {
  it.each([
    ['uniq a', 'b\na\nc\n'],
    ['uniq --count a - < b', '2\tb\n2\ta\n2\tc\n1\td\n'],
    ['count a b', '4\n'],
    ['count /dev/null', '0\n'],
    ['top a -n 2', '2\ta\n2\tb\n'],
    ['intersect a b', 'c\n'],
    ['subtract - b < a', 'b\na\n'],
    ["uniq t --field 2 --delimiter '\\t' --comment '#'", '1\tx y\n3\tx\n'],
  ])('bitloom %s', (words, expected) => {
    file('a', 'b\na\r\nb\n\nc\na');
    file('b', 'd\nc\n');
    file('t', '#\n1\tx y\n2\tx y\n3\tx\n');
    expect(sh(`bitloom ${words}`)).toEqual(printed(expected));
  });
});

describe('keys from records', () => {
  it('let a hosts file screen a CSV and JSON Lines', () => {
    file('hosts', '127.0.0.1 localhost\n0.0.0.0 Ads.Example\n');
    file('visits.csv', Buffer.from('who;Domain\nZoë;ads.example\nAnn;good.example\n', 'latin1'));
    expect(sh('bitloom build hosts -o f')).toMatchObject({ status: 2, stderr: expect.stringContaining('--hosts') });
    expect(sh('bitloom build hosts --hosts -o f')).toEqual(printed(''));
    expect(sh('bitloom check f visits.csv --csv domain --encoding latin1')).toEqual(
      printed('who;Domain\nZoë;ads.example\n')
    );
    expect(sh('bitloom check f --json to.host -c', '{"to":{"host":"ads.example"}}')).toEqual(printed('1\n'));
  });
});

describe('without WebAssembly', () => {
  it.each(['uniq a', 'uniq a --field 2 --count', 'dups a --hosts', 'top a -n 99', 'intersect a b --field 2'])(
    'bitloom %s prints the same',
    (words) => {
      const lines = (count, step) => textOf(range(count, (i) => `0.0.0.${i % 2} a${(i * step) % 3001} b${i % 7}\r\r`));
      file('a', lines(7000, 7));
      file('b', lines(1000, 11));
      const { stdout } = sh(`bitloom ${words}`);
      expect(stdout).not.toBe('');
      expect(sh(`"$node" --no-expose-wasm "$cli" ${words} --memory 64K`)).toEqual(printed(stdout));
    }
  );
});
