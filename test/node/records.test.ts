import { shardOf } from 'bitloom';
import { buildFilter, checkLines, splitLines } from 'bitloom/node';
import fc from 'fast-check';
import { readFileSync } from 'fs';
import { describe, expect, it } from 'vitest';
import { gzipSync } from 'zlib';
import { range } from '../support';
import { collect, expectFileOf, filterOf, inPieces, MIB, textOf, useFolder } from './support';

const { path, file } = useFolder();

async function expectKeysOf(input, options, keys) {
  const shape = { capacity: 100, errorRate: 1e-9 };
  const result = await buildFilter(input, path('out'), { ...options, ...shape, threads: 1, force: true });
  expectFileOf(path('out'), filterOf(keys, shape));
  expect(result.keys).toBe(keys.length);
}

async function expectKeys(text, options, keys) {
  await expectKeysOf(file('in', text), options, keys);
  await expectKeysOf(inPieces(Buffer.from(text), 3), options, keys);
}

const expectRefusal = (text, options, message, name = 'in') =>
  expect(buildFilter(file(name, text), path('out'), options)).rejects.toThrow(`${name}: ${message}`);

describe('field', () => {
  it.each([
    ['  a \t b c\n\n \nd e\r\n', { field: 2 }, ['b', 'e']],
    ['\tb\tc\nd\t\tf\ng\t h \n', { field: 2, delimiter: '\t' }, ['b', 'h']],
    ['a, b \n', { field: 2, delimiter: ',', trim: false }, [' b ']],
    ['a:b::c:d::e\n', { field: 2, delimiter: '::' }, ['c:d']],
    ['é→ü→x\n', { field: 2, delimiter: '→' }, ['ü']],
    ['# title\n  # more\na b#c\n', { field: 2, comment: '#' }, ['b#c']],
    ['// title\n/a\n', { comment: '//' }, ['/a']],
    [`a ${'x'.repeat(1e5)} c\nd e\n`, { field: 2 }, ['x'.repeat(1e5), 'e']],
  ])('%#', (text, options, keys) => expectKeysOf(file('in', text), options, keys));

  it('agrees with splitting strings', async () => {
    const line = fc.stringOf(fc.constantFrom('a', 'bcdef', '!', '\v', ' ', '\t', ',', 'é'), {
      maxLength: 20,
      size: 'max',
    });
    const property = fc.asyncProperty(fc.array(line), fc.constantFrom(undefined, ','), (starts, delimiter) => {
      const lines = starts.map((start) => `${start} , x`);
      const wordsOf = (text) => (delimiter ? text.split(delimiter) : text.match(/[^ \t]+/g));
      const keys = lines.map((text) => wordsOf(text)[1]).filter(Boolean);
      return expectKeysOf(file('in', textOf(lines)), { field: 2, delimiter, trim: false }, keys);
    });
    await fc.assert(property, { numRuns: 40 });
  });

  it('names a line that lacks it', () =>
    expectRefusal(
      `${'a b\n\n'.repeat(50_000)}a\n`,
      { field: 2, threads: 2, memory: MIB },
      'line 100001 has no field 2'
    ));
});

describe('csv', () => {
  const clean = 'id,Email,note\n1,a@x,hi\n2,é@x,"one, ""two""\nthree"\n3,,none\n4,"c@x",\n';

  it.each([
    ['as it is', clean],
    ['with CRLF, a BOM and no last ending', `\ufeff${clean.trim().replace(/\n/g, '\r\n')}`],
    ['with CR', clean.replace(/\n/g, '\r')],
    ['with semicolons', clean.replace(/,(?! )/g, ';')],
    ['with tabs', clean.replace(/,(?! )/g, '\t')],
    ['with empty rows', `\n,,\n${clean.replace('\n3', '\n\n,,\n3')}\n,,\n`],
    ['under a title', `Users, March\n\n${clean}`],
    ['under a title that is the name', `Email\n${clean}`],
    ['under a padded title', `Users;;\nMade:;today;\n${clean.replace(/,(?! )/g, ';')}`],
    ['with a loose header', clean.replace('Email', '" EMAIL "')],
    ['with comments', `# it's, "odd\n${clean.replace('\n3', '\n#,"\n  # more\n3')}# end\n`],
  ])('finds a column in a file %s', (_, text) =>
    expectKeys(text, { csv: 'email', comment: '#' }, ['a@x', 'é@x', 'c@x'])
  );

  it.each([
    ['a;1,5\nb;2\nc;"x\r\ny"\n', { csv: 2 }, ['1,5', '2', 'x\ny']],
    ['a:b,c\n', { csv: '2', delimiter: ':' }, ['b,c']],
    ['My list\nurl\na\nb,c\nd\n', { csv: 'URL' }, ['a', 'b,c', 'd']],
    ['a,b\n1,2\n\ufeffa,b\n3,4\n', { csv: 'a' }, ['1', '3']],
    ['id,ID\n1,2\n', { csv: 'ID' }, ['2']],
    ['"a", "b"\n"1", "x""y" \n2, z\n', { csv: 'b' }, ['x"y', 'z']],
    ['id,mail\n1,a\n"ID","Mail"\n2,id\n', { csv: 'mail' }, ['a', 'id']],
    ['url\nURL\n', { csv: 'url' }, ['URL']],
    ['country,2020,2021\nFR,5,6\n', { csv: '2021' }, ['6']],
    ['2,1\n3,4\n', { csv: 2 }, ['1', '4']],
    ['1;2,5;3,5\n2;3,5;4,5\n', { csv: 1, delimiter: ';' }, ['1', '2']],
    ['', { csv: 'a' }, []],
  ])('reads %j', expectKeys);

  it('reads back whatever was quoted', async () => {
    const cell = fc.stringOf(fc.constantFrom('a', 'à', ',', ';', '"', '\n', ' '), { maxLength: 6 });
    const quoted = (text) => (/[",\n]/.test(text) ? `"${text.replace(/"/g, '""')}"` : text);
    const property = fc.asyncProperty(fc.array(fc.tuple(cell, cell)), (rows) => {
      const text = textOf(['x,key,y', ...rows.map((row) => [...row.map(quoted), 'z'].join())]);
      return expectKeys(text, { csv: 'key', trim: false }, rows.map((row) => row[1]).filter(Boolean));
    });
    await fc.assert(property, { numRuns: 30 });
  });

  it('finds the column anew in each file, gzip too', () =>
    expectKeysOf([file('a', 'k,v\n1,2\n'), file('b', gzipSync('v;k\n3;4\n'))], { csv: 'k' }, ['1', '4']));

  it.each([
    ['Title\nid,mail,kind\n1,a,email\n', 'there is no column "email"; the columns are "id", "mail", "kind"'],
    ['email,email\n1,2\n', 'columns 1 and 2 are both named "email"'],
    ['id,email\n"1\n1",a\n2\n', 'line 4 has no column 2'],
    ['id,email\n1,a\nemail,id\nb,2\n', 'line 3 is a header with the columns in another order'],
    ['id,email\n1,5,a\n', 'line 2 has 3 columns, but the header has 2'],
    ['id,email\n1,a\n2,"b\n3,c\n', 'line 3 has a quote that is never closed'],
    ['id,email\n1,"a"b\n2,"c"\n', 'line 2 has text after a closing quote'],
    [Buffer.from('id,email\n\n1,é\n', 'latin1'), 'line 3 is not UTF-8'],
  ])('refuses %j', (text, message) => expectRefusal(text, { csv: 'email' }, message));

  it('asks for the delimiter when two fit a file with no header', () =>
    expectRefusal('1;2,5;3,5\n2;3,5;4,5\n', { csv: 1 }, 'the columns could be separated by "," or by ";"'));

  it('prints the records of several files only if they fit one header', async () => {
    const filter = file('f', filterOf(['a', 'b']).toBytes());
    const check = (second) =>
      collect((output) => checkLines(filter, [file('a', 'id,k\n1,a\n'), file('b', second)], { csv: 'k', output }));
    expect((await check('"ID",K\n2,b\n')).text).toBe('id,k\n1,a\n2,b\n');
    await expect(check('k,id\nb,2\n')).rejects.toThrow('b: its columns or its delimiter differ');
    await expect(check('id;k\n2;b\n')).rejects.toThrow('b: its columns or its delimiter differ');
  });

  it('gives up on an open quote at the limit of a line', () =>
    expectRefusal(`id,email\n1,"${'a,b\n'.repeat(2 * MIB)}`, { csv: 'email' }, 'line 2 opens a quote'));
});

describe('json', () => {
  it.each([
    ['\ufeff{"user":{"id":"\\u00e9 "}}\r\n\r\n{"user":{"id":""}}\n{"user":{"id":null}}', 'user.id', ['é ']],
    [
      '{"a":"1\\"2","id":12345678901234567890}\n{"id":1.50}\n{"id":-1e3}',
      'id',
      ['12345678901234567890', '1.50', '-1e3'],
    ],
    ['{"a":{"id":1.0},"id":1}\n{"uid":2.0,"\\u0069d" : 2}', 'id', ['1', '2']],
    ['{"tags":["a","b"]}', 'tags.1', ['b']],
    ['{"user.id":7}', 'user.id', ['7']],
  ])('reads %j', (text, json, keys) => expectKeys(text, { json }, keys));

  it.each([
    ['{"id":1}\n\n{"id":', 'id', 'line 3 is not JSON'],
    ['{"id":1}\n{"a":1,"b":2}', 'id', 'line 2 has no "id"; it has "a", "b"'],
    ['[{"id":1}]', 'id', 'line 1 begins a JSON array'],
    ['[\n  {"id":1}\n]', 'id', 'line 1 begins a JSON array'],
    ['{"id":[1]}', 'id', 'line 1 has neither a string nor a number at "id"'],
    ['{"id":[1]}', 'id.length', 'line 1 has no "id.length"'],
  ])('refuses %j', (text, json, message) => expectRefusal(text, { json }, message));
});

const HOSTS = `# A list
127.0.0.1 localhost localhost.localdomain
255.255.255.255\tbroadcasthost
fe80::1%lo0 localhost
ff02::1 ip6-allnodes
0.0.0.0 0.0.0.0

0.0.0.0 Ads.Example # why
 127.0.0.1\ta.example  b.example#c
`;

describe('hosts', () => {
  it('gives each name', () => expectKeys(HOSTS, { hosts: true }, ['ads.example', 'a.example', 'b.example']));

  it('refuses a line without an address or a name', async () => {
    await expectRefusal(`${HOSTS}<html> oops\n`, { hosts: true }, 'line 10 does not begin with an address');
    await expectRefusal('0.0.0.0\n', { hosts: true }, 'line 1 has an address but no name');
  });
});

describe('with no key option', () => {
  it.each([
    ['list', HOSTS, 'this is a hosts file; take its names as the keys by --hosts'],
    ['a.CSV', 'id,name\n1,a\n', 'this has several columns; name the one with the keys by --csv'],
    ['a.tsv.gz', gzipSync('id\tname\n'), 'this has several columns'],
    ['a.jsonl', '{"id":1,"b":2}\n', 'this is JSON Lines; name the field with the keys by --json'],
  ])('%s is refused, unless whole lines are asked for', async (name, text, message) => {
    await expectRefusal(text, {}, message, name);
    await expect(checkLines(file('f', filterOf(['a']).toBytes()), path(name))).rejects.toThrow(message);
    expect((await buildFilter(path(name), path('out'), { wholeLine: true })).keys).toBeGreaterThan(0);
  });

  it.each([
    ['a.csv', ['a', 'b,c', 'd']],
    ['a.txt', ['a,b']],
    ['addresses', ['10.0.0.1', '10.0.0.2']],
    ['log', ['10.0.0.1 - - [01/Jul/2022] "GET /"']],
  ])('%s is a plain list', (name, lines) => expectKeysOf(file(name, textOf(lines)), {}, lines));

  it.each([
    [{ field: 1, csv: 'a' }, 'field and csv each pick the key'],
    [{ delimiter: ',' }, 'delimiter goes only with'],
    [{ csv: 0 }, 'csv must be'],
    [{ comment: '' }, 'comment must be'],
  ])('the options %j are refused', (options, message) =>
    expect(buildFilter(file('in', 'a'), path('out'), options)).rejects.toThrow(message)
  );
});

describe('whole records are written', () => {
  const check = async (inputs, options) => {
    const filter = file('f', filterOf(['a.example', 'b.example'], { errorRate: 1e-9 }).toBytes());
    return (await collect((output) => checkLines(filter, inputs, { ...options, output }))).text;
  };

  it('by check, with a CSV header once', async () => {
    const csv = file('a', 'Title\nhost;note\na.example;"x\ny"\nc.example;z\n');
    expect(await check([csv, csv], { csv: 'host' })).toBe(`host;note\n${'a.example;"x\ny"\n'.repeat(2)}`);
    expect(await check(file('b', ' 1 a.example\r2 b.example\n3 c'), { field: 2 })).toBe(' 1 a.example\n2 b.example\n');
    expect(await check(file('c', '{"h": "a.example"}\n{"h":1}'), { json: 'h' })).toBe('{"h": "a.example"}\n');
    expect(await check(file('d', HOSTS), { hosts: true })).toBe(' 127.0.0.1\ta.example  b.example#c\n');
  });

  it('by split, with the header in each shard', async () => {
    const rows = range(40, (i) => `${i},k${i % 9}`);
    const { files } = await splitLines(file('in', textOf(['n,key', ...rows])), path('out'), { shards: 12, csv: 'key' });
    const expected = range(12, (shard) => rows.filter((row) => shardOf(row.split(',')[1], 12) === shard));
    expect(files.map((shard) => readFileSync(shard, 'utf8'))).toEqual(expected.map((own) => textOf(['n,key', ...own])));
  });
});
