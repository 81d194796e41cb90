// Adding to a filter file in place, against loading and saving it. The files are kept in build/bench.
import { BloomFilter } from 'bitloom';
import { addToFilter, loadFilter, openFilter, saveFilter, WritableFilterFile } from 'bitloom/node';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'fs';
import type { Case, Contender } from '../case';
import { makeKeys } from '../keys';

const FOLDER = 'build/bench/writable';
const WORK = `${FOLDER}/work.bloom`;
const ERROR_RATE = 1e-4;
/** Filters of 1 GB and of 25 MB. */
const LARGE = 400_000_000;
const MEDIUM = 10_000_000;
/** Too little for either. */
const LITTLE_MEMORY = 2 ** 24;

const urls = (count: number, first = 0): string[] => makeKeys('60-byte URLs', count, first);

async function resetFile(capacity: number): Promise<void> {
  const empty = `${FOLDER}/empty-${capacity}.bloom`;
  mkdirSync(FOLDER, { recursive: true });
  if (!existsSync(empty)) await saveFilter(new BloomFilter({ capacity, errorRate: ERROR_RATE }), empty);
  copyFileSync(empty, WORK);
  // The first flush would else wait for the whole copy to reach the disk.
  await inPlace((file) => file.add('first'));
}

async function inPlace(add: (file: WritableFilterFile) => unknown, memory?: number): Promise<void> {
  const file = await openFilter(WORK, { writable: true, memory });
  add(file);
  await file.flush();
  file.close();
}

async function loadAndSave(add: (filter: BloomFilter) => unknown): Promise<void> {
  const filter = await loadFilter(WORK);
  add(filter);
  await saveFilter(filter, WORK);
}

/** Linux counts the bytes that a process passes to `write`. */
function megabytesWritten(): number {
  return Number(/^wchar: (\d+)/m.exec(readFileSync('/proc/self/io', 'latin1'))?.[1]) / 1e6;
}

/** How far `gauge` moves while the work is done on a fresh file. */
function onFreshFile(
  capacity: number,
  prepare: () => () => Promise<unknown>,
  gauge = () => performance.now()
): Contender {
  return () => ({
    async measure() {
      await resetFile(capacity);
      const work = prepare();
      const before = gauge();
      await work();
      return gauge() - before;
    },
  });
}

function addingKeys(capacity: number, count: number, gauge?: () => number): Case['contenders'] {
  const contender = (work: (keys: string[]) => Promise<void>): Contender =>
    onFreshFile(capacity, () => work.bind(undefined, urls(count)), gauge);
  return {
    'in place': contender((keys) => inPlace((file) => file.addMany(keys))),
    'in place, larger than memory': contender((keys) => inPlace((file) => file.addMany(keys), LITTLE_MEMORY)),
    'loadFilter + saveFilter': contender((keys) => loadAndSave((filter) => filter.addMany(keys))),
  };
}

function addingText(work: (path: string) => Promise<unknown>): Contender {
  return onFreshFile(MEDIUM, () => {
    const path = `${FOLDER}/keys.txt`;
    if (!existsSync(path)) writeFileSync(path, urls(2_000_000).join('\n'));
    return () => work(path);
  });
}

const inMilliseconds = { operations: 1, unit: 'ms' };

export const cases: Case[] = [
  { name: '1,000 URLs into a 1 GB file', ...inMilliseconds, contenders: addingKeys(LARGE, 1000) },
  {
    name: '1,000 URLs into a 1 GB file, bytes written',
    operations: 1,
    unit: 'MB',
    contenders: addingKeys(LARGE, 1000, megabytesWritten),
    // Under 20 MB of 1 GB.
    targets: [{ ours: 'in place', peer: 'loadFilter + saveFilter', ratio: 50 }],
  },
  { name: '1M URLs into a 25 MB file', ...inMilliseconds, contenders: addingKeys(MEDIUM, 1_000_000) },
  {
    name: '2M lines into a 25 MB file',
    ...inMilliseconds,
    contenders: {
      addToFilter: addingText((path) => addToFilter(WORK, path)),
      'loadFilter + saveFilter': addingText((path) => loadAndSave((filter) => filter.addLines(readFileSync(path)))),
    },
  },
];
