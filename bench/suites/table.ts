import { execFileSync } from 'child_process';
import { performance } from 'perf_hooks';
import type { Case, OwnMeasurement } from '../case';
import {
  contendersOf,
  filled,
  Job,
  Key,
  Kind,
  makeKey,
  MILLION,
  newStrings,
  picksOf,
  sameKeys,
  sumOf,
  Table,
  tableCase,
  timed,
} from '../table-cases';

const set: Job = (create, keys) => {
  const few = picksOf(keys, 1000);
  const fill = (some: ArrayLike<Key>) => () => filled(create(), some).size;
  return timed(keys.length, fill(keys), fill(few));
};

const get = sameKeys(sumOf);
const getNewStrings = newStrings(sumOf);

const churn: Job = (create, keys) => {
  const table = filled(create(), keys);
  const picks = picksOf(keys);
  return timed(picks.length, () => {
    for (let i = 0; i < picks.length; i++) if (table.delete(picks[i])) table.set(picks[i], i);
    return table.size;
  });
};

const iterate: Job = (create, keys) => {
  const table = filled(create(), keys);
  return timed(keys.length, () => {
    let sum = 0;
    for (const value of table.values()) sum += value;
    return sum;
  });
};

function slowestSet(table: Table, count: number, keyAt: (i: number) => Key): OwnMeasurement {
  return {
    measure() {
      gc?.();
      let slowest = 0;
      for (let i = 0; i < count; i++) {
        const key = keyAt(i);
        const start = performance.now();
        table.set(key, i);
        slowest = Math.max(slowest, performance.now() - start);
      }
      return slowest;
    },
  };
}

/** V8 collects the whole heap as memory outside it grows, so here the pauses are those of marking the keys. */
const slowestWithKeysHeld: Job = (create, keys) => slowestSet(create(), keys.length, (i) => keys[i]);

function usedBytes(): number {
  // The second collection waits for the buffers that the first one frees.
  gc?.();
  gc?.();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** Each key is made just before it is set, as when it is read from a file. */
function slowestSetCase(kind: Kind, count: number): Case {
  return {
    name: `slowest single set, ${count.toLocaleString('en')} ${kind}`,
    operations: 1,
    unit: 'ms',
    contenders: contendersOf(count, (create) => slowestSet(create(), count, (i) => makeKey(kind, i))),
    targets: [{ ours: 'wasm', peer: 'Map', ratio: 20 }],
  };
}

/** Nothing else holds the keys, so a `Map` is charged for its strings. */
function memoryCase(kind: Kind, count: number): Case {
  const contenders = contendersOf(count, (create) => ({
    measure() {
      const before = usedBytes();
      const table = create();
      for (let i = 0; i < count; i++) table.set(makeKey(kind, i), i);
      return (usedBytes() - before) / table.size;
    },
  }));
  const name = `memory an entry, ${count.toLocaleString('en')} ${kind}`;
  return { name, operations: 1, unit: 'B', contenders: { wasm: contenders.wasm, Map: contenders.Map } };
}

/** Fills a table and reads it all back in a Node without flags, as the benchmark's own has a raised heap limit. */
function defaultHeapCase(name: string, count: number, keyOfI: string): Case {
  const script = `
    const table = new (require('bitloom').HashTable)();
    for (let i = 0; i < ${count}; i++) table.set(${keyOfI}, i + 0.5);
    for (let i = 0; i < ${count}; i++) if (table.get(${keyOfI}) !== i + 0.5) throw new Error('lost entry ' + i);
    console.log(process.resourceUsage().maxRSS / 1024);`;
  const measure = () => Number(execFileSync(process.execPath, ['-e', script], { env: {} }));
  const contenders = { wasm: () => ({ measure }) };
  return { name: `peak memory under the default heap limit, ${name}`, operations: 1, unit: 'MiB', contenders };
}

const KINDS: Kind[] = ['integers', '10-byte strings'];

export const cases: Case[] = [
  ...KINDS.flatMap((kind) => [
    tableCase('set', set, kind, 10 * MILLION, 2),
    tableCase('get', get, kind, 10 * MILLION, 2),
    slowestSetCase(kind, 10 * MILLION),
    memoryCase(kind, 10 * MILLION),
    ...[1000, 100_000, MILLION].flatMap((count) => [
      tableCase('set', set, kind, count),
      tableCase('get', get, kind, count),
    ]),
    tableCase('delete and set again', churn, kind, MILLION),
  ]),
  ...[1000, 100_000, MILLION].map((count) => tableCase('get by new strings', getNewStrings, '10-byte strings', count)),
  tableCase('get by new strings', getNewStrings, '10-byte strings', 10 * MILLION, 2),
  tableCase('set', set, '60-byte URLs', MILLION),
  tableCase('get by new strings', getNewStrings, '60-byte URLs', MILLION),
  tableCase('slowest set, keys also in an array', slowestWithKeysHeld, '10-byte strings', 10 * MILLION, 20, 'ms'),
  tableCase('iterate values', iterate, 'integers', MILLION),
  defaultHeapCase('50M integers', 50 * MILLION, 'i * 1009'),
  defaultHeapCase('20M strings', 20 * MILLION, "'user:' + i"),
];
