import { describe, expect, it } from 'vitest';
import { useFolder } from '../node/support';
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
