import { saveFilter, splitLines } from 'bitloom/node';
import { spawn } from 'child_process';
import { once } from 'events';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'fs';
import { afterEach, describe, expect, it } from 'vitest';
import { gzipSync } from 'zlib';
import { EARLIER, expectFileOf, filterOf, textOf, urls, useFolder } from '../node/support';
import { canRun, CLI, shellIn, until } from './shell';

const { path, file } = useFolder();
const sh = shellIn(path);
const LINUX = process.platform === 'linux';
const CONTAINER = 'unshare --map-root-user --pid --fork --kill-child --net --uts --mount-proc';
const containers = canRun(`${CONTAINER} true`);

const hidden = (ending = '') => readdirSync(path()).filter((name) => name[0] === '.' && name.endsWith(ending));
const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** Starts a command that waits for its standard input, and returns once it has made its temporary file. */
async function start(words, contained = false) {
  const before = hidden('.tmp');
  const [program, ...rest] = [...(contained ? CONTAINER.split(' ') : []), process.execPath, CLI, ...words.split(' ')];
  const child = spawn(program, rest, { cwd: path() });
  children.push(child);
  const ended = once(child, 'exit');
  await until(() => hidden('.tmp').some((name) => !before.includes(name)) || child.exitCode !== null);
  const pid = contained ? Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8')) : child.pid;
  return { stdin: child.stdin, pid, ended, kill: (signal) => process.kill(pid, signal) && ended };
}

describe('the temporary files', () => {
  const save = () => saveFilter(EARLIER, path('out'));

  for (const contained of [false, true]) {
    const where = contained ? 'in another PID namespace' : 'on this machine';
    const test = it.runIf(!contained || containers);

    test(`of a killed process ${where} go with the next job`, async () => {
      await (await start('merge - -o out', contained)).kill('SIGKILL');
      expect(hidden('.tmp')).toHaveLength(1);
      await save();
      expect(hidden()).toEqual([]);
      await (await start('split -s 2 -o shards', contained)).kill('SIGKILL');
      await splitLines(file('in', 'a\n'), path('shards'), { shards: 2 });
      expect(hidden()).toEqual([]);
    });

    test(`of a live process ${where} stay, even while it is stopped or has lost its socket`, async () => {
      const { stdin, pid, ended } = await start('merge - -o out', contained);
      process.kill(pid, 'SIGSTOP');
      await save();
      for (const name of hidden('.sock')) rmSync(path(name));
      await save();
      if (containers) expect(sh(`${CONTAINER} "$node" "$cli" build -o out`, 'a\n').status).toBe(0);
      process.kill(pid, 'SIGCONT');
      stdin.end(filterOf(['last']).toBytes());
      expect(await ended).toEqual([0, null]);
      expectFileOf(path('out'), filterOf(['last']));
    });
  }

  it('of a killed process go where the folder cannot hold a socket', async () => {
    await (await start('merge - -o out')).kill('SIGKILL');
    for (const name of hidden('.sock')) rmSync(path(name));
    await save();
    expect(hidden()).toEqual([]);
  });

  it('of another host stay, although its process and socket look dead from here', async () => {
    await (await start('merge - -o out')).kill('SIGKILL');
    for (const name of hidden()) renameSync(path(name), path(name.replace(/-\w+/, '-0123456789ab')));
    const foreign = hidden();
    await save();
    expect(hidden()).toEqual(foreign);
  });
});

describe('the command ends at once', () => {
  it.runIf(containers)('at SIGTERM as PID 1', async () => {
    expect(await (await start('split -s 2 -o shards', true)).kill('SIGTERM')).toEqual([143, null]);
    expect(readdirSync(path())).toEqual([]);
  });

  it.runIf(containers && LINUX)('at SIGTERM as PID 1 while it waits for a FIFO to get a writer', async () => {
    sh('mkfifo pipe');
    expect(await (await start('split pipe -s 2 -o shards', true)).kill('SIGTERM')).toEqual([143, null]);
  });

  it.runIf(LINUX)('at an error while gzip comes from an idle FIFO', () => {
    file('bad.gz', gzipSync(gzipSync(textOf(urls(1000)))));
    // The shell keeps the FIFO open for writing until the command has ended.
    const { status, stderr } = sh('mkfifo pipe; exec 3<>pipe; cat bad.gz >&3; bitloom build pipe -o out');
    expect([status, stderr]).toEqual([2, expect.stringContaining('gzip inside gzip')]);
  });

  it('at SIGTERM while nobody reads its output', async () => {
    file('in', textOf(urls(100_000)));
    const child = spawn(process.execPath, [CLI, 'dups', 'in', 'in'], { cwd: path() });
    await once(child.stdout, 'readable');
    child.kill('SIGTERM');
    expect(await once(child, 'exit')).toEqual([null, 'SIGTERM']);
  });
});

it('a FIFO is read whole, whether its writer comes late or has no data', () => {
  file('in', textOf(urls(20_000)));
  expect(sh('mkfifo a b; { sleep 0.3; cat in > a; : > b; } & bitloom build a b -o out').status).toBe(0);
  expectFileOf(path('out'), filterOf(urls(20_000)));
  expect(sh('cat in | bitloom check out /dev/stdin --count').stdout).toBe('20000\n');
});

describe('within the limits of the process', () => {
  it('merges more files than it may open', () => {
    const keys = urls(200);
    mkdirSync(path('parts'));
    keys.forEach((key, i) => file(`parts/${i}`, filterOf([key], { capacity: 200 }).toBytes()));
    expect(sh('ulimit -n 64; bitloom merge parts/* -o out')).toMatchObject({ status: 0, stderr: '' });
    expectFileOf(path('out'), filterOf(keys));
    file('odd', EARLIER.toBytes());
    expect(sh('bitloom merge parts/* odd -o out').stderr).toMatch(/parts\/0 .* and odd .* differ in shape/);
  });

  it.runIf(LINUX)('builds and checks a filter that its address space cannot hold', () => {
    file('in', textOf(urls(1000)));
    const line = 'ulimit -v 1000000; bitloom build in -o f --capacity 250M --threads 4 && bitloom check f in | wc -l';
    expect(sh(line)).toEqual({ status: 0, stdout: '1000\n', stderr: '' });
  });

  describe.runIf(containers)('takes the memory and cores', () => {
    const PRINT = `const limits = require('./src/node/io/limits'); [limits.availableMemory(), limits.availableCores()].join()`;
    const limitsWith = (setup, runner = '') => {
      file(
        'print.sh',
        `mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && ${setup} && cd "$1" &&
        ${runner} "$2" -r esbuild-register -p "${PRINT}"`
      );
      return sh(`${CONTAINER} sh print.sh "${process.cwd()}" "$node"`).stdout.trim();
    };
    const groups = LINUX ? readFileSync('/proc/self/cgroup', 'utf8') : '';

    it.runIf(/^0::/m.test(groups))('of a control group of version 2', () => {
      expect(limitsWith('echo 300000000 > memory.max; echo 50000 100000 > cpu.max')).toBe('300000000,1');
    });

    it.runIf(/:memory:/.test(groups))('of a control group of version 1', () => {
      const setup = `mkdir memory cpu; echo 300000000 > memory/memory.limit_in_bytes;
        echo 100000 > cpu/cpu.cfs_quota_us; echo 100000 > cpu/cpu.cfs_period_us`;
      expect(limitsWith(setup)).toBe('300000000,1');
    });

    it('that taskset allows', () => {
      expect(limitsWith('echo max > memory.max; echo max 100000 > cpu.max', 'taskset 1')).toMatch(/^\d{9,},1$/);
    });
  });
});
