import { planBloom } from 'bitloom';
import { spawn } from 'child_process';
import { once } from 'events';
import { mkdirSync, readdirSync, readFileSync } from 'fs';
import { describe, expect, it } from 'vitest';
import { formatBytes, formatSeconds, parseCapacity, parseRate, parseSize } from '../../src/cli/values';
import { EARLIER, expectFileOf, filterOf, MIB, textOf, urls, useFolder, withPageZeroed } from '../node/support';
import { CLI, shellIn } from './shell';

const { path, file } = useFolder();
const keys = urls(20_000);

const sh = shellIn(path);

const printed = (stdout, status = 0) => ({ status, stdout, stderr: '' });

describe('bitloom', () => {
  it('shows its help when given nothing', () => {
    expect(sh('bitloom')).toEqual(printed(expect.stringMatching(/^Usage: bitloom[^]*split[^]*Examples/)));
  });

  it('plans what the library plans', () => {
    const plan = JSON.parse(sh('bitloom plan --capacity 1e10 --error-rate 1e-4 --json').stdout);
    expect(plan).toMatchObject(planBloom({ capacity: 1e10, errorRate: 1e-4 }));
    expect(plan.fileBytes).toBeLessThan(30e9);
    expect(sh('bitloom plan --capacity 10B').stdout).toContain(`${formatBytes(plan.fileBytes)} (`);
  });

  it('builds from a pipe, merges and verifies', () => {
    file('a.txt', textOf(keys.slice(0, 5000)));
    const script = `bitloom build -o b -n 20k -p 1% -m 64K -t 2 && bitloom build a.txt -o a -n 20,000 -p 0.01 &&
      bitloom merge a b -o all && cat all | bitloom info --verify --json`;
    const { stdout, stderr } = sh(script, textOf(keys.slice(5000)));
    const filter = filterOf(keys, { errorRate: 0.01 });
    expect(stderr).toBe('');
    expectFileOf(path('all'), filter);
    expect(JSON.parse(stdout)).toMatchObject({
      bits: filter.bits,
      estimatedSize: filter.estimateSize(),
      verified: true,
    });
  });

  it('checks, and exits as grep does', () => {
    file('f', filterOf(['a', 'b']).toBytes());
    expect(sh('bitloom check f', 'b\r\nc\n\n a')).toEqual(printed('b\na\n'));
    expect(sh('bitloom check f - --invert --no-trim', 'b\nc\n\n a')).toEqual(printed('c\n a\n'));
    expect(sh('bitloom check f --count', 'c\n')).toEqual(printed('0\n', 1));
  });

  it('finds duplicates', () => {
    expect(sh('bitloom dups --count', 'a\nb\na\r\nc\n\n\na')).toEqual(printed('3\ta\n'));
  });

  it('splits into more files than it may open', () => {
    expect(sh('ulimit -n 64; bitloom split --shards 300 -o out', textOf(keys))).toEqual(printed(''));
    expect(readdirSync(path('out'))).toHaveLength(300);
    expect(sh('cat out/* | wc -l').stdout.trim()).toBe(String(keys.length));
  });

  it('ends quietly when its pipe is closed', () => {
    file('in', textOf([...keys, ...keys]));
    expect(sh('{ bitloom dups in; echo $? > status; } | head -n 1; cat status')).toEqual(printed(`${keys[0]}\n0\n`));
  });

  it('builds and checks a filter of several times its memory within that memory', () => {
    file('in', textOf(keys));
    file('peak.js', `process.on('exit', () => console.error(process.resourceUsage().maxRSS * 1024))`);
    const run = (words) => sh(`"$node" -r ./peak.js "$cli" ${words} --memory 100M`);
    const [built, checked] = [run('build in -o f --capacity 120M'), run('check f in --count')];
    expect(checked.stdout).toBe(`${keys.length}\n`);
    for (const { stderr } of [built, checked]) expect(Number(stderr)).toBeLessThan(100 * MIB);
  });
});

describe('a fault gets one line and exit 2', () => {
  it.each([
    ['bitloom build none -o out', 'none: no such file or directory'],
    ['bitloom dups folder', 'folder: is a directory'],
    ['bitloom dups < folder', 'standard input: is a directory'],
    ['bitloom build in -o folder', 'folder: is a directory'],
    ['bitloom build in -o none/out', 'none/out: no such file or directory'],
    ['mkfifo pipe; bitloom build in -o pipe', 'pipe: the output must be a regular file'],
    ['bitloom build -o in < in', 'would overwrite the input'],
    ['bitloom dups in >> in', 'would overwrite the input'],
    ['bitloom dups in --memory lots', "'lots' is invalid. Expected a size"],
    ['bitloom build in', "'-o, --output <filter>' not specified"],
    ['bitloom biuld', 'Did you mean build?'],
    ['bitloom check in in', 'in: not a saved filter'],
    ['bitloom check damaged in --invert', 'damaged: page 1 is damaged'],
    ['ulimit -f 20; bitloom build in -o out -n 1e5 -t 2', 'out: file too large'],
    ['ulimit -f 20; bitloom split in -o folder --shards 2', 'folder: file too large'],
    ['head -n 999 in > few; ulimit -f 20; bitloom dups few few > printed', 'standard output: file too large'],
  ])('%s', (line, message) => {
    file('in', textOf(keys));
    file('out', EARLIER.toBytes());
    file('damaged', withPageZeroed(filterOf(keys).toBytes(), 1));
    mkdirSync(path('folder'));
    const { status, stdout, stderr } = sh(line);
    expect(stderr).toMatch(/^bitloom: .*\n$/);
    expect(stderr).toContain(message);
    expect([status, stdout]).toEqual([2, '']);
    expectFileOf(path('out'), EARLIER);
    expect(readFileSync(path('in'), 'utf8')).toBe(textOf(keys));
    expect([...readdirSync(path()), ...readdirSync(path('folder'))].filter((name) => name[0] === '.')).toEqual([]);
  });
});

describe('a signal in the middle of writing', () => {
  async function interrupt(signal, words) {
    file('in', 'a\n');
    file('out', EARLIER.toBytes());
    const child = spawn(process.execPath, [CLI, ...words.split(' ')], { cwd: path() });
    const ended = once(child, 'exit');
    while (readdirSync(path()).length === 2 && child.exitCode === null) await new Promise((go) => setTimeout(go, 2));
    child.kill(signal);
    expect(await ended).toEqual([null, signal]);
    expectFileOf(path('out'), EARLIER);
  }

  it.each([
    ['SIGINT', 'build in -o out --capacity 1e9 --threads 1'],
    ['SIGTERM', 'build in -o out --capacity 1e9 --threads 2'],
    ['SIGINT', 'split -o shards --shards 2'],
  ])('%s to %s leaves nothing behind', async (signal, words) => {
    await interrupt(signal, words);
    expect(readdirSync(path()).sort()).toEqual(['in', 'out']);
  });

  it('SIGKILL leaves the earlier file', () => interrupt('SIGKILL', 'build in -o out --capacity 1e9'));
});

describe('values', () => {
  it('are read as people type them', () => {
    expect(['4G', '256m', '1.5GiB', '64 KB', '1e9'].map(parseSize)).toEqual([
      2 ** 32,
      2 ** 28,
      1.5 * 2 ** 30,
      65536,
      1e9,
    ]);
    expect(['1e10', '1.1k', '10M', '1,000,000', '1_000'].map(parseCapacity)).toEqual([1e10, 1100, 1e7, 1e6, 1e3]);
    expect(['0.01', '1e-4', '0.07%', '.5'].map(parseRate)).toEqual([0.01, 1e-4, 0.0007, 0.5]);
  });

  it('are refused where they are wrong or unclear', () => {
    for (const text of ['', '256', '-1G', '4X', '1,5G', 'G', '1e99']) expect(() => parseSize(text)).toThrow('size');
    for (const text of ['0', '1.5', '1,5', '0x10', '10abc']) expect(() => parseCapacity(text)).toThrow('whole number');
    for (const text of ['0', '1', '0,001', 'NaN', '100%']) expect(() => parseRate(text)).toThrow('rate');
  });

  it('are shown briefly', () => {
    expect([12, 999_600, 24.94e9].map(formatBytes)).toEqual(['12 B', '1.00 MB', '24.9 GB']);
    expect([0.2, 61, 7300].map(formatSeconds)).toEqual(['1 s', '1 min 1 s', '2 h 1 min']);
  });
});
