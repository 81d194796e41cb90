import { checkLines, buildFilter, filterInfo, findDuplicates, loadFilter, mergeFilters } from 'bitloom/node';
import { openFilter, saveFilter, splitLines, verifyFilter } from 'bitloom/node';
import { spawn } from 'child_process';
import { once } from 'events';
import fc from 'fast-check';
import { createReadStream, symlinkSync } from 'fs';
import { PassThrough } from 'stream';
import { describe, expect, it } from 'vitest';
import { expectFileOf, filterOf, useFolder } from './support';

const { path, file } = useFolder();
const SHAPE = { capacity: 100 };
const holding = (...keys) => filterOf(keys, SHAPE);

async function* slowly(text) {
  await new Promise((go) => setTimeout(go, 20));
  yield text;
}

describe('jobs that are not awaited', () => {
  it('act as if each had been', async () => {
    const name = fc.constantFrom('a', 'b', 'c', 'link');
    const call = fc.tuple(fc.constantFrom('save', 'build', 'merge', 'load'), name, name, name);
    symlinkSync('a', path('link'));
    const property = fc.asyncProperty(fc.array(call, { maxLength: 12 }), async (calls) => {
      const model = { a: ['a'], b: ['b'], c: ['c'] };
      for (const each of ['a', 'b', 'c']) file(each, holding(each).toBytes());
      const jobs = calls.map(([job, ...names], i) => {
        const [to, x, y] = names.map((each) => (each === 'link' ? 'a' : each));
        const [output, ...inputs] = names.map(path);
        const expected = holding(...model[to]);
        if (job === 'load') return loadFilter(output).then((loaded) => expect(loaded.equals(expected)).toBe(true));
        model[to] = job === 'merge' ? [...new Set([...model[x], ...model[y]])] : [`key ${i}`];
        if (job === 'merge') return mergeFilters(inputs, output);
        if (job === 'save') return saveFilter(holding(`key ${i}`), output);
        return buildFilter(slowly(`key ${i}`), output, { ...SHAPE, threads: 1 });
      });
      await Promise.all(jobs);
      for (const each of ['a', 'b', 'c']) expectFileOf(path(each), holding(...model[each]));
    });
    await fc.assert(property, { numRuns: 25 });
  });

  it('keep the keys of every merge into one file', async () => {
    const all = file('all', holding().toBytes());
    await Promise.all(['a', 'b'].map((key) => mergeFilters([all, file(key, holding(key).toBytes())], all)));
    expectFileOf(all, holding('a', 'b'));
  });

  it('read a file that an earlier job has yet to make, through a link too', async () => {
    const link = path('link');
    symlinkSync('f', link);
    const [, info, stats, open, checked] = await Promise.all([
      buildFilter(slowly('a'), path('f'), { threads: 1 }),
      filterInfo(link),
      verifyFilter(link),
      openFilter(link),
      checkLines(link, file('in', 'a\n')),
    ]);
    expect([info.seed, stats.estimatedSize, open.has('a'), checked.selected]).toEqual([0, 1, true, 1]);
    open.close();
  });

  it('read the shards of the split before them, and not of the one after', async () => {
    const shards = [0, 1].map((shard) => path(`new/out/shard-0000${shard}.txt`));
    const [, found] = await Promise.all([
      splitLines(slowly('a\nb\na\n'), path('new/out'), { shards: 2 }),
      findDuplicates(shards),
      splitLines(file('in', 'c\n'), path('new/out/'), { shards: 1 }),
    ]);
    expect(found).toEqual({ lines: 3, distinct: 2, repeated: 1 });
  });

  it('go on after one that failed', async () => {
    const jobs = [mergeFilters([path('none')], path('f')), saveFilter(holding('a'), path('f'))];
    expect((await Promise.allSettled(jobs)).map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  });
});

describe('no job waits for ever', () => {
  it('when a check of a filter is still reading its text', async () => {
    const text = new PassThrough();
    const check = checkLines(file('f', holding('old').toBytes()), text);
    await saveFilter(holding('new'), path('f'));
    text.end('old\n');
    expect(await check).toEqual({ keys: 1, selected: 1 });
  });

  it('when the generator that feeds a build loads the filter that it replaces', async () => {
    async function* unseen() {
      yield* slowly('first\n');
      const old = await loadFilter(path('f'));
      yield* ['a\n', 'b\n'].filter((line) => !old.has(line.trim()));
    }
    await buildFilter(unseen(), file('f', holding('a').toBytes()), SHAPE);
    expectFileOf(path('f'), holding('first', 'b'));
  });
});

describe('a stream that has to wait', () => {
  it('loses nothing when its child process exits first', async () => {
    const child = spawn('echo', ['b']);
    const exited = once(child, 'exit');
    async function* afterExit() {
      await exited;
      yield* slowly('a\n');
    }
    await buildFilter([afterExit(), child.stdout, new PassThrough().end()], path('f'), SHAPE);
    expectFileOf(path('f'), holding('a', 'b'));
  });

  it('fails the job, and not the process', async () => {
    const build = buildFilter([slowly('a\n'), createReadStream(path('none'))], path('f'), { threads: 1 });
    await expect(build).rejects.toMatchObject({ code: 'ENOENT' });
  });
});
