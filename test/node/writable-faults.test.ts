// What can go wrong around a writer: kills, writes that are cut short, a full disk, and other writers.
import { BloomFilter } from 'bitloom';
import { addToFilter, buildFilter, loadFilter, mergeFilters, openFilter, saveFilter } from 'bitloom/node';
import { spawn, spawnSync } from 'child_process';
import { once } from 'events';
import { linkSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, utimesSync } from 'fs';
import { relative } from 'path';
import { afterEach, describe, expect, test } from 'vitest';
import { Worker } from 'worker_threads';
import { canRun } from '../cli/shell';
import { randomSource, range, sum } from '../support';
import { loadReference } from '../support/reference';
import { expectFileOf, filterOf, KIB, urls, useFolder } from './support';

const { path, file } = useFolder();
const reference = await loadReference();
const LINUX = process.platform === 'linux';
const CONTAINER = 'unshare --map-root-user --pid --fork --kill-child --net --uts --mount-proc';
const containers = canRun(`${CONTAINER} true`);

const OPTIONS = { capacity: 2000, errorRate: 1e-6 };
const EARLIER_KEYS = urls(100);
const saved = (options = OPTIONS, name = 'f') => file(name, filterOf(EARLIER_KEYS, options).toBytes());
const writer = (name = path('f')) => openFilter(name, { writable: true });
const onDisk = (name = path('f')) => BloomFilter.fromBytes(readFileSync(name));
const hasAll = (filter, keys) => !filter.hasMany(keys).includes(0);
const BUSY = { code: 'EBUSY', message: expect.stringContaining('another writer has the file open') };

/** A program in which `open()` opens the file for writing, and `say` prints a line at once. */
const program = (name, body) => `
  const fs = require('fs');
  const open = (memory) => require('bitloom/node').openFilter(${JSON.stringify(name)}, { writable: true, memory });
  const say = (value) => fs.writeSync(1, JSON.stringify(value) + '\\n');
  const range = (first, count) => Array.from({ length: count }, (_, i) => first + i);
  (async () => { ${body} })();`;

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** Returns once the program has said something. */
async function start(source, prefix = []) {
  const [command, ...words] = [...prefix, process.execPath, '-e', source];
  const child = spawn(command, words, { stdio: ['pipe', 'pipe', 'inherit'] });
  children.push(child);
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  const closed = once(child, 'close');
  await Promise.race([once(child.stdout, 'data'), closed]);
  const said = () =>
    output
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { child, said, closed, kill: () => child.kill('SIGKILL') && closed };
}

/** Runs a program to its end, inside a line of shell in which it is `run`. Returns what it said. */
function runIn(line, source, prefix = []) {
  const script = `node=$0 source=$1; run() { "$node" -e "$source"; }; ${line}`;
  const [command, ...words] = [...prefix, 'sh', '-c', script, process.execPath, source];
  const { stdout, stderr } = spawnSync(command, words, { encoding: 'utf8' });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** Adds consecutive numbers in batches of every size, and says how far it has flushed. Now and then it reopens. */
const endlessWriter = (name, first, memory) =>
  program(
    name,
    `let file = await open(${memory});
    for (let next = ${first}, round = next; ; round++) {
      say(next);
      const count = [1, 30, 5, 2500][round % 4];
      file.addMany(range(next, count));
      next += count;
      if (round % 7 > 0) await file.flush();
      else file.close(), (file = await open(${memory}));
    }`
  );

describe('a writer that is killed', () => {
  test('at 240 random moments loses no key, damages no file and blocks nobody', async () => {
    const random = randomSource(12);
    const kinds = [
      [{ capacity: 100_000, errorRate: 1e-6, overfill: true }, undefined],
      [{ capacity: 400_000, errorRate: 1e-6, overfill: true }, 64 * KIB],
      [{ bits: 4_000_001, hashes: 4 }, undefined],
    ];
    const leftovers = new Set();
    const killOften = async ([options, memory], i) => {
      const name = path(`f${i}`);
      for (let kill = 0, flushed = 0; kill < 80; kill++) {
        // Starting again keeps the filter sparse enough to show a lost key, and brings back format 1.
        if (kill % 8 === 0) {
          const bytes = filterOf(EARLIER_KEYS, options).toBytes();
          file(`f${i}`, kill % 16 ? bytes : reference.asFormat1(bytes));
          flushed = 0;
        }
        const running = await start(endlessWriter(name, flushed, memory));
        await new Promise((go) => setTimeout(go, random() % 40));
        expect(await running.kill()).toEqual([null, 'SIGKILL']);
        flushed = running.said().pop();
        for (const entry of readdirSync(path())) leftovers.add(entry.split('.').pop());
        const reader = await openFilter(name);
        for (const filter of [onDisk(name), reader]) {
          expect([hasAll(filter, EARLIER_KEYS), hasAll(filter, range(flushed))]).toEqual([true, true]);
        }
        reader.close();
      }
    };
    await Promise.all(kinds.map(killOften));
    expect([...leftovers]).toEqual(expect.arrayContaining(['lock', 'tmp']));
    for (const i of range(3)) (await writer(path(`f${i}`))).close();
    expect(readdirSync(path())).toEqual(['f0', 'f1', 'f2']);
  });
});

describe('writes that are cut short', () => {
  test('at any byte, or lost for want of a sync, leave every flushed key', async () => {
    const before = readFileSync(saved());
    const events = runIn(
      'run',
      program(
        path('f'),
        `const events = [];
        const watch = (name, describe) => {
          const original = fs[name];
          fs[name] = (fd, ...rest) => (fd > 2 && events.push(describe(...rest)), original(fd, ...rest));
        };
        // A claim on the lock is written too, but not at a position.
        watch('writeSync', (bytes, _, length, at) => (at ? { at, bytes: [...bytes.subarray(0, length)] } : 'claim'));
        watch('ftruncateSync', (length) => ({ length }));
        for (const name of ['fdatasync', 'fdatasyncSync']) watch(name, () => 'sync');
        for (const [first, flushes] of [[0, true], [3, true], [6, false]]) {
          const file = await open();
          file.addMany(range(first, 3));
          if (flushes) await file.flush(), events.push({ flushed: first + 3 });
          file.close();
        }
        say([...events, { flushed: 9 }, 'sync']);`
      )
    );
    const apply = (image, { at, bytes, length }, count = bytes?.length) => {
      const next = Buffer.alloc(length ?? Math.max(image.length, at + count));
      image.copy(next);
      if (bytes) next.set(bytes.slice(0, count), at);
      return next;
    };
    /** Each write since the last sync may have reached the disk whole, in part, as zeros or not at all. */
    const outcomes = (image, [write, ...later]) => {
      if (!write) return [image];
      const cuts = range(write.bytes?.length ?? 0, (count) => apply(image, write, count));
      const zeros = write.bytes?.length > 1 ? [apply(image, { ...write, bytes: write.bytes.map(() => 0) })] : [];
      return [image, apply(image, write), ...cuts, ...zeros].flatMap((each) => outcomes(each, later));
    };
    let [synced, unsynced, flushed, images] = [before, [], 0, 0];
    for (const event of events) {
      if (event === 'sync') [synced, unsynced] = [unsynced.reduce((image, write) => apply(image, write), synced), []];
      else if (event.flushed) flushed = event.flushed;
      else if (event !== 'claim') unsynced.push(event);
      for (const image of outcomes(synced, unsynced)) {
        const handle = await writer(file('cut', image));
        handle.add('later');
        handle.close();
        const keys = [...EARLIER_KEYS, ...range(flushed)];
        expect(hasAll(BloomFilter.fromBytes(image), keys) && hasAll(onDisk(path('cut')), [...keys, 'later'])).toBe(
          true
        );
        images++;
      }
    }
    expect([synced.equals(readFileSync(path('f'))), images > 100]).toEqual([true, true]);
  });

  /** Adds too many keys for the room that is left, and then, if `makeRoom` is given, tries again. */
  const overflowing = (name, count, makeRoom = '') =>
    program(
      name,
      `const file = await open();
      const outcome = async (work) => { try { await work(); return 'saved'; } catch (error) { return error.code; } };
      const outcomes = [await outcome(() => (file.add('first'), file.flush()))];
      file.addMany(range(0, ${count}));
      outcomes.push(await outcome(() => file.flush()), file.has(${count - 1}));
      ${makeRoom};
      say([...outcomes, await outcome(() => file.close())]);`
    );

  test.runIf(LINUX)('by a limit on file size make flush and close fail, and leave the file whole', () => {
    const blocks = Math.ceil(readFileSync(saved()).length / 512) + 1;
    expect(runIn(`ulimit -f ${blocks}; run`, overflowing(path('f'), 1000))).toEqual(['saved', 'EFBIG', true, 'EFBIG']);
    expect(onDisk().equals(filterOf([...EARLIER_KEYS, 'first'], OPTIONS))).toBe(true);
    expect(readdirSync(path())).toEqual(['f']);
  });

  for (const [step, count] of [
    ['an addition', 4000],
    ['a rewrite', 9000],
  ]) {
    test.runIf(containers)(`by a full disk during ${step} lose nothing once there is room`, () => {
      const options = { capacity: 20_000, errorRate: 1e-6 };
      saved(options);
      mkdirSync(path('disk'));
      const [name, ballast] = [path('disk/f'), path('disk/ballast')];
      const line = `mount -t tmpfs -o size=256k none ${path('disk')} && cp ${path('f')} ${name} &&
        head -c 170000 /dev/zero >${ballast} && run && cp ${name} ${path('f')}`;
      const source = overflowing(name, count, `fs.rmSync(${JSON.stringify(ballast)})`);
      expect(runIn(line, source, CONTAINER.split(' '))).toEqual(['saved', 'ENOSPC', true, 'saved']);
      expect(onDisk().equals(filterOf([...EARLIER_KEYS, 'first', ...range(count)], options))).toBe(true);
    });
  }
});

describe('a second writer', () => {
  const holder = () => program(path('f'), `await open(); say('open'); process.stdin.resume();`);

  test('is refused by any spelling of the path, also after a rewrite, until the first closes', async () => {
    saved({ capacity: 6000 });
    mkdirSync(path('other'));
    symlinkSync('../f', path('other/link'));
    symlinkSync(path(), path('other/folder'));
    const first = await writer();
    for (const count of [1, 5000, 5001]) {
      for (const name of [path('f'), relative('.', path('f')), path('other/link'), path('other/folder/f')]) {
        await expect(writer(name)).rejects.toMatchObject(BUSY);
      }
      await expect(addToFilter(path('f'), file('in', 'a\n'))).rejects.toMatchObject(BUSY);
      first.addMany(range(count));
      await first.flush();
    }
    first.close();
    (await writer(path('other/link'))).close();
  });

  test.runIf(LINUX)('is refused through a hard link, which keeps the contents that it had', async () => {
    mkdirSync(path('other'));
    linkSync(saved(), path('other/link'));
    const first = await writer();
    await expect(writer(path('other/link'))).rejects.toMatchObject(BUSY);
    first.add('new');
    first.close();
    expectFileOf(path('f'), filterOf([...EARLIER_KEYS, 'new'], OPTIONS));
    expectFileOf(path('other/link'), filterOf(EARLIER_KEYS, OPTIONS));
  });

  test.runIf(LINUX)('is refused while another thread has the file, and not once that is terminated', async () => {
    saved();
    const body = `await open(); require('worker_threads').parentPort.on('message', say).postMessage('open');`;
    const worker = new Worker(program(path('f'), body), { eval: true });
    await once(worker, 'message');
    await expect(writer()).rejects.toMatchObject(BUSY);
    await worker.terminate();
    const handle = await writer();
    const [error] = await once(new Worker(program(path('f'), body), { eval: true }), 'error');
    expect(error).toMatchObject(BUSY);
    handle.close();
  });

  for (const contained of [false, true]) {
    const where = contained ? 'another PID namespace' : 'another process';
    test.runIf(!contained || containers)(
      `is refused while one lives in ${where}, and not once it is dead`,
      async () => {
        saved();
        const prefix = contained ? CONTAINER.split(' ') : [];
        const first = await start(holder(), prefix);
        await expect(writer()).rejects.toMatchObject(BUSY);
        // In a namespace the writer is the child of `unshare`, which ends only after it.
        const { pid } = first.child;
        process.kill(contained ? Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')) : pid, 'SIGKILL');
        await first.closed;
        const handle = await writer();
        expect(runIn('run', program(path('f'), 'await open().catch(({ code }) => say(code));'), prefix)).toBe('EBUSY');
        handle.close();
        expect(readdirSync(path())).toEqual(['f']);
      }
    );
  }

  test('is refused by the claim of another host until that expires', async () => {
    saved();
    await (await start(holder())).kill();
    const folder = readdirSync(path()).find((name) => name.endsWith('.lock'));
    for (const name of readdirSync(path(folder))) rmSync(path(`${folder}/${name}`));
    const claim = file(`${folder}/000000000000-1-1-000000000000.claim`, '');
    await expect(writer()).rejects.toMatchObject(BUSY);
    utimesSync(claim, new Date(), new Date(Date.now() - 31_000));
    (await writer()).close();
  });

  test('never overlaps with the first, when several fight for the file after a kill', async () => {
    saved();
    await (await start(holder())).kill();
    const fighter = (first) =>
      program(
        path('f'),
        `say('ready');
        for (let key = ${first}; key < ${first} + 40; ) {
          const file = await open().catch((error) => { if (error.code !== 'EBUSY') throw error; });
          if (!file) continue;
          fs.mkdirSync(${JSON.stringify(path('inside'))});
          file.add(key++);
          await file.flush();
          fs.rmdirSync(${JSON.stringify(path('inside'))});
          file.close();
        }`
      );
    const fighters = await Promise.all([0, 40, 80].map((first) => start(fighter(first))));
    expect(await Promise.all(fighters.map(({ closed }) => closed))).toEqual(Array(3).fill([0, null]));
    expect(sum(onDisk().hasMany(range(120)))).toBe(120);
  });
});

describe('replacing a file that a writer has open', () => {
  test('is refused to every job, even with force', async () => {
    const handle = await writer(saved());
    const jobs = [
      saveFilter(filterOf(['x']), path('f'), { force: true }),
      buildFilter(file('in', 'x\n'), path('f')),
      mergeFilters([saved(OPTIONS, 'g')], path('f')),
    ];
    await Promise.all(jobs.map((job) => expect(job).rejects.toMatchObject(BUSY)));
    handle.close();
  });

  test('is refused to a merge into itself that began before the writer', async () => {
    const other = readFileSync(saved());
    async function* slow() {
      runIn('run', program(path('f'), `const file = await open(); file.add('new'); file.close(); say('done');`));
      yield other;
    }
    await expect(mergeFilters([path('f'), slow()], path('f'))).rejects.toThrow('it changed during the merge');
    expect(onDisk().has('new')).toBe(true);
  });

  test.each([
    ['renames another onto it', () => renameSync(file('g', filterOf(['x'], OPTIONS).toBytes()), path('f'))],
    ['writes over it', () => file('f', filterOf(['x'], OPTIONS).toBytes())],
  ])('makes flush and close fail if a program %s', async (_, replace) => {
    const handle = await writer(saved());
    handle.add('a');
    await handle.flush();
    replace();
    await expect(handle.flush()).rejects.toThrow('the file was replaced');
    handle.add('b');
    expect(() => handle.close()).toThrow('the file was replaced');
    expectFileOf(path('f'), filterOf(['x'], OPTIONS));
  });
});

test('readers never miss a key while a writer in another process appends, rewrites and closes', async () => {
  const running = await start(endlessWriter(saved({ capacity: 400_000, errorRate: 1e-6, overfill: true }), 0));
  const oldest = await openFilter(path('f'), { memory: 64 * KIB });
  for (let round = 0; round < 300 || running.said().length < 100; round++) {
    const flushed = running.said().pop();
    const latest = range(Math.min(flushed, 50), (i) => flushed - 1 - i);
    const reader = round % 5 ? await openFilter(path('f'), { memory: 64 * KIB }) : await loadFilter(path('f'));
    expect([hasAll(reader, latest), oldest.has(EARLIER_KEYS[round % 100])]).toEqual([true, true]);
    reader.close?.();
    await new Promise(setImmediate);
    expect(running.child.exitCode).toBe(null);
  }
  await running.kill();
  oldest.close();
});
