import { BitArray, CountingBloomFilter, GuavaBloomFilter, ParquetBloomFilter } from 'bitloom';
import { buildFilter, mergeFilters, saveFilter, splitLines } from 'bitloom/node';
import { chmodSync, chownSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'fs';
import { describe, expect, it } from 'vitest';
import { checkNotInput } from '../../src/node/io/input';
import { canRun, shellIn } from '../cli/shell';
import { EARLIER, expectFileOf, filterOf, useFolder } from './support';

const { path, file } = useFolder();
const sh = shellIn(path);
const NEW = filterOf(['a']);
const read = (name) => readFileSync(path(name), 'utf8');

function accessOf(name) {
  const { mode, uid, gid } = statSync(path(name));
  return [mode & 0o777, uid, gid];
}

describe.each([
  ['buildFilter', (output, options) => buildFilter(file('in', 'a\n'), output, options)],
  ['mergeFilters', (output, options) => mergeFilters([file('in', NEW.toBytes())], output, options)],
  ['saveFilter', (output, options) => saveFilter(NEW, output, options)],
])('%s', (_, write) => {
  it('replaces what is not a filter only when forced', async () => {
    await expect(write(file('out', 'a list\n'))).rejects.toThrow(/out: not replaced, as it is not a filter.*--force/);
    expect(read('out')).toBe('a list\n');
    await write(path('out'), { force: true });
    expectFileOf(path('out'), NEW);
  });

  it('replaces an empty file and a filter that is cut short', async () => {
    for (const earlier of ['', EARLIER.toBytes().subarray(0, 10)]) {
      await write(file('out', earlier));
      expectFileOf(path('out'), NEW);
    }
  });

  it('keeps a file that appears while it runs', async () => {
    await expect(write(path('out'), { onProgress: () => file('out', 'a list\n') })).rejects.toThrow('not a filter');
    expect(read('out')).toBe('a list\n');
  });

  it('writes through a chain of links that leads to no file yet', async () => {
    mkdirSync(path('deep/folder'), { recursive: true });
    symlinkSync('deep/folder', path('short'));
    symlinkSync('short/../target', path('second'));
    symlinkSync('second', path('first'));
    await write(path('first'));
    expectFileOf(path('deep/target'), NEW);
    expect(lstatSync(path('first')).isSymbolicLink()).toBe(true);
  });

  it.runIf(process.getuid() === 0)('keeps the owner of a replaced file', async () => {
    chownSync(file('out', EARLIER.toBytes()), 1234, 5678);
    chmodSync(path('out'), 0o640);
    await write(path('out'));
    expect(accessOf('out')).toEqual([0o640, 1234, 5678]);
  });
});

it.each([
  ['Guava filter', () => new GuavaBloomFilter({ capacity: 1000, funnel: 'utf8' })],
  ['Parquet filter', () => new ParquetBloomFilter({ capacity: 1000, type: 'BYTE_ARRAY' })],
  ['counting filter', () => new CountingBloomFilter({ capacity: 1000 })],
  ['BitArray', () => new BitArray(100)],
])('a saved %s counts as a filter', async (_, make) => {
  await saveFilter(make(), path('out'));
  await saveFilter(make(), path('out'));
  expectFileOf(path('out'), make());
});

it.each([
  'bitloom build -o *.txt',
  'cat a.txt | bitloom build -o a.txt',
  'bitloom build a.txt -o a.txt --force',
  'bitloom merge f f -o a.txt',
  'zcat missing.gz | bitloom build -o f',
  'zcat missing.gz | bitloom build -o f --capacity 1000',
  'zcat missing.gz | bitloom split -s 8 -o .',
])('%s costs no file', (line) => {
  const names = ['a.txt', 'b.txt', 'shard-00000.txt'];
  for (const name of names) file(name, name);
  file('f', EARLIER.toBytes());
  expect(sh(line)).toMatchObject({ status: 2, stderr: expect.stringMatching(/not replaced|overwrite the input/) });
  expect(names.map(read)).toEqual(names);
  expectFileOf(path('f'), EARLIER);
  expect(readdirSync(path())).toHaveLength(4);
});

describe('splitLines', () => {
  const SHARD = 'shard-00000.txt';
  const split = (text, options = {}) => splitLines(file('in', text), path('out'), { shards: 1, ...options });

  it('empties shards only when forced, or when they are empty already', async () => {
    for (const text of ['', '', 'a\n']) await split(text);
    await expect(split('\n')).rejects.toThrow('out: not replaced, as the input has no lines');
    await split('', { force: true });
    expect(read(`out/${SHARD}`)).toBe('');
  });

  it.runIf(process.getuid() === 0)('keeps the owner of a replaced shard', async () => {
    await split('a\n');
    chownSync(path(`out/${SHARD}`), 1234, 5678);
    chmodSync(path(`out/${SHARD}`), 0o640);
    await split('b\n');
    expect(accessOf(`out/${SHARD}`)).toEqual([0o640, 1234, 5678]);
  });

  it('writes through links to its folder and to a shard, but not to another file', async () => {
    symlinkSync('real', path('out'));
    await split('a\n');
    expect(read(`real/${SHARD}`)).toBe('a\n');
    sh(`ln -sf ../${SHARD} real/${SHARD}`);
    await split('b\n');
    expect(read(SHARD)).toBe('b\n');
    sh(`echo list > list; ln -sf ../list real/${SHARD}`);
    await expect(split('c\n')).rejects.toThrow('a link to a file of another name');
    expect(read('list')).toBe('list\n');
  });
});

it.runIf(canRun('strace true'))('files are synced before they are renamed, and folders after', () => {
  const steps = (words) => {
    sh(`strace -f -y -o trace -e trace=fsync,/^rename "$node" "$cli" ${words}`, 'a\nb\n');
    const calls = read('trace').matchAll(/ (rename)\w*\(| fsync\(\d+<.*\/([^/]+)>/g);
    const named = ([, rename, name]) => rename ?? name.replace(/^\.bitloom.*/, 'temporary').replace(/^bitloom.*/, '.');
    return Array.from(calls, named).join(' ');
  };
  expect(steps('build -o f -t 1')).toBe('temporary rename .');
  expect(steps('split -s 1 -o new/out')).toBe('. shard-00000.txt temporary rename new');
  expect(steps('split -s 1 -o new/out')).toBe('shard-00000.txt rename out');
});

it('inode numbers past 2^53 tell files apart', () => {
  const stats = (ino) => Object.assign(statSync(file('f', ''), { bigint: true }), { ino });
  const sources = [{ name: 'in', stats: stats(2n ** 53n) }];
  expect(() => checkNotInput('out', stats(2n ** 53n + 1n), sources)).not.toThrow();
  expect(() => checkNotInput('out', stats(2n ** 53n), sources)).toThrow('would overwrite the input');
});
