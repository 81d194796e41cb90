import * as wasm from 'bitloom';
import { execFileSync } from 'child_process';
import { performance } from 'perf_hooks';
import type { Case, Contender, OwnMeasurement, Work } from '../case';
import { KeyKind, keyMakers, makeIntegers, scatter } from '../keys';

type Key = string | number;
type Kind = KeyKind | 'integers';

interface Table {
  readonly size: number;
  get(key: Key): number | undefined;
  set(key: Key, value: number): unknown;
  delete(key: Key): boolean;
  values(): Iterable<number>;
}

type Job = (create: () => Table, keys: ArrayLike<Key>) => Work | OwnMeasurement;

const MILLION = 1_000_000;
const PARSED_AT_ONCE = 100_000;

/** `makeKeys` in pieces, since ten million URLs do not fit in one string. */
function keysOf(kind: Kind, count: number): ArrayLike<Key> {
  if (kind === 'integers') return makeIntegers(count);
  const keys: string[] = [];
  while (keys.length < count) {
    const length = Math.min(PARSED_AT_ONCE, count - keys.length);
    const piece = Array.from({ length }, (_, i) => keyMakers[kind](keys.length + i));
    for (const key of JSON.parse(JSON.stringify(piece))) keys.push(key);
  }
  return keys;
}

function filled(table: Table, keys: ArrayLike<Key>): Table {
  for (let i = 0; i < keys.length; i++) table.set(keys[i], i);
  return table;
}

/** Up to two million of the keys in no order, since both tables keep their entries in that of insertion. */
function picksOf(keys: ArrayLike<Key>): Key[] {
  return Array.from({ length: Math.min(keys.length, 2 * MILLION) }, (_, i) => keys[scatter(i + 1) % keys.length]);
}

/** Times one pass where a pass takes seconds, and many otherwise. */
function timed(entries: number, operations: number, work: Work): OwnMeasurement {
  const passes = Math.ceil((2 * MILLION) / entries);
  return {
    measure() {
      gc?.();
      const start = performance.now();
      for (let pass = 0; pass < passes; pass++) if (!work()) throw new Error('the work returned nothing');
      return ((performance.now() - start) * 1e6) / (passes * operations);
    },
  };
}

const set: Job = (create, keys) => timed(keys.length, keys.length, () => filled(create(), keys).size);

const get: Job = (create, keys) => {
  const table = filled(create(), keys);
  const picks = picksOf(keys);
  return timed(keys.length, picks.length, () => {
    let sum = 0;
    for (let i = 0; i < picks.length; i++) sum += table.get(picks[i]) as number;
    return sum;
  });
};

const churn: Job = (create, keys) => {
  const table = filled(create(), keys);
  const picks = picksOf(keys);
  return timed(keys.length, picks.length, () => {
    for (let i = 0; i < picks.length; i++) if (table.delete(picks[i])) table.set(picks[i], i);
    return table.size;
  });
};

const iterate: Job = (create, keys) => {
  const table = filled(create(), keys);
  return timed(keys.length / 10, keys.length, () => {
    let sum = 0;
    for (const value of table.values()) sum += value;
    return sum;
  });
};

const slowestSet: Job = (create, keys) => ({
  measure() {
    gc?.();
    const table = create();
    let slowest = 0;
    for (let i = 0, before = performance.now(); i < keys.length; i++) {
      table.set(keys[i], i);
      const after = performance.now();
      slowest = Math.max(slowest, after - before);
      before = after;
    }
    return slowest;
  },
});

function usedBytes(): number {
  // The second collection waits for the buffers that the first one frees.
  gc?.();
  gc?.();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

function contendersOf(run: (create: () => Table) => Work | OwnMeasurement): Record<string, Contender> {
  return {
    wasm: () => run(() => new wasm.HashTable<number>()),
    js: () => run(() => new wasm.HashTable<number>(null, { backend: 'js' })),
    Map: () => run(() => new Map<Key, number>()),
  };
}

function tableCase(name: string, job: Job, kind: Kind, count: number, ratio?: number, unit?: string): Case {
  return {
    name: `${name}, ${count.toLocaleString('en')} ${kind}`,
    operations: 1,
    unit,
    contenders: contendersOf((create) => job(create, keysOf(kind, count))),
    targets: ratio ? [{ ours: 'wasm', peer: 'Map', ratio }] : [],
  };
}

/** Nothing else holds the keys, so a `Map` is charged for its strings. */
function memoryCase(kind: Kind, count: number): Case {
  const contenders = contendersOf((create) => ({
    measure() {
      const before = usedBytes();
      const table = filled(create(), keysOf(kind, count));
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
    tableCase('slowest single set', slowestSet, kind, 10 * MILLION, 20, 'ms'),
    memoryCase(kind, 10 * MILLION),
    ...[1000, 100_000, MILLION].flatMap((count) => [
      tableCase('set', set, kind, count),
      tableCase('get', get, kind, count),
    ]),
    tableCase('delete and set again', churn, kind, MILLION),
  ]),
  tableCase('set', set, '60-byte URLs', 10 * MILLION, 2),
  tableCase('get', get, '60-byte URLs', 10 * MILLION, 2),
  tableCase('iterate values', iterate, 'integers', MILLION),
  defaultHeapCase('50M integers', 50 * MILLION, 'i * 1009'),
  defaultHeapCase('20M strings', 20 * MILLION, "'user:' + i"),
];
