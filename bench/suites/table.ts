import * as wasm from 'bitloom';
import { execFileSync } from 'child_process';
import { performance } from 'perf_hooks';
import type { Case, Contender, OwnMeasurement, Work } from '../case';
import { KeyKind, keyMakers, makeIntegers, scatter } from '../keys';

type Key = string | number;
type Kind = Exclude<KeyKind, 'non-ASCII text'> | 'integers';

interface Table {
  readonly size: number;
  get(key: Key): number | undefined;
  set(key: Key, value: number): unknown;
  delete(key: Key): boolean;
  values(): Iterable<number>;
}

type Job = (create: () => Table, keys: ArrayLike<Key>) => Work | OwnMeasurement;

const MILLION = 1_000_000;
const WARM_UP_MS = 300;

/** A flat string with no hash yet, as a line reader hands it over. */
function fresh(text: string): string {
  return Buffer.from(text).toString();
}

function makeKey(kind: Kind, i: number): Key {
  return kind === 'integers' ? scatter(i) | 0 : fresh(keyMakers[kind](i));
}

function keysOf(kind: Kind, count: number): ArrayLike<Key> {
  if (kind === 'integers') return makeIntegers(count);
  const keys: string[] = [];
  // Not `makeKeys`, since ten million URLs do not fit in one string of JSON.
  while (keys.length < count) {
    const piece = Array.from({ length: 1000 }, (_, i) => keyMakers[kind](keys.length + i));
    const bytes = Buffer.from(piece.join(''));
    let at = 0;
    for (const { length } of piece) keys.push(bytes.toString('latin1', at, (at += length)));
  }
  return keys;
}

function filled(table: Table, keys: ArrayLike<Key>): Table {
  for (let i = 0; i < keys.length; i++) table.set(keys[i], i);
  return table;
}

/** Keys in no order, since both tables keep their entries in that of insertion. */
function picksOf(keys: ArrayLike<Key>, count = Math.min(keys.length, MILLION), first = 1): Key[] {
  return Array.from({ length: count }, (_, i) => keys[(scatter(first + i) >>> 1) % keys.length]);
}

/** Times at least a million operations after a warm-up. Benchmark.js would repeat passes that take seconds. */
function timed(operations: number, work: Work, warmUp = work): OwnMeasurement {
  const passes = Math.ceil(MILLION / operations);
  return {
    measure() {
      gc?.();
      for (const warm = Date.now() + WARM_UP_MS; Date.now() < warm; ) warmUp();
      const start = performance.now();
      for (let pass = 0; pass < passes; pass++) if (!work()) throw new Error('the work returned nothing');
      return ((performance.now() - start) * 1e6) / (passes * operations);
    },
  };
}

function sumOf(table: Table, picks: Key[]): number {
  let sum = 0;
  for (let i = 0; i < picks.length; i++) sum += table.get(picks[i]) as number;
  return sum;
}

/** A table answers in one call. A `Map` takes a loop, which need not even keep its answers. */
function lookUpAll(table: Table, picks: Key[]): number {
  return table instanceof wasm.HashTable ? table.getMany(picks).length : sumOf(table, picks);
}

const setMany: Job = (create, keys) => {
  const fill = (some: ArrayLike<Key>) => {
    const values = Int32Array.from({ length: some.length }, (_, i) => i);
    return () => {
      const table = create();
      return (table instanceof wasm.HashTable ? table.setMany(some as Key[], values) : filled(table, some)).size;
    };
  };
  return timed(keys.length, fill(keys), fill(picksOf(keys, 1000)));
};

const set: Job = (create, keys) => {
  const few = picksOf(keys, 1000);
  const fill = (some: ArrayLike<Key>) => () => filled(create(), some).size;
  return timed(keys.length, fill(keys), fill(few));
};

/** A string here is the very one that was set, so `Map` has its hash and compares one pointer. */
const sameKeys =
  (lookUp: typeof sumOf): Job =>
  (create, keys) => {
    const table = filled(create(), keys);
    const picks = picksOf(keys);
    return timed(picks.length, () => lookUp(table, picks));
  };

/** Each string is equal to a key but new, as when it is read from a file or a request. */
const newStrings =
  (lookUp: typeof sumOf): Job =>
  (create, keys) => {
    const table = filled(create(), keys);
    const workOn = (picks: Key[]) => {
      const copies = picks.map((key) => fresh(key as string));
      return () => lookUp(table, copies);
    };
    return timed(MILLION, workOn(picksOf(keys, MILLION)), workOn(picksOf(keys, 1000, -1000)));
  };

const get = sameKeys(sumOf);
const getMany = sameKeys(lookUpAll);
const getNewStrings = newStrings(sumOf);
const getManyNewStrings = newStrings(lookUpAll);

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

/** The backends differ only in hashing, so the JS one sits out the cases that take minutes. */
function contendersOf(count: number, run: (create: () => Table) => Work | OwnMeasurement): Record<string, Contender> {
  return {
    wasm: () => run(() => new wasm.HashTable<number>()),
    ...(count <= MILLION && { js: () => run(() => new wasm.HashTable<number>(null, { backend: 'js' })) }),
    Map: () => run(() => new Map<Key, number>()),
  };
}

function tableCase(name: string, job: Job, kind: Kind, count: number, ratio?: number, unit?: string): Case {
  return {
    name: `${name}, ${count.toLocaleString('en')} ${kind}`,
    operations: 1,
    unit,
    contenders: contendersOf(count, (create) => job(create, keysOf(kind, count))),
    targets: ratio ? [{ ours: 'wasm', peer: 'Map', ratio }] : [],
  };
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
  tableCase('getMany', getMany, 'integers', 10 * MILLION, 4),
  tableCase('getMany', getMany, '10-byte strings', 10 * MILLION, 2),
  tableCase('getMany by new strings', getManyNewStrings, '10-byte strings', 10 * MILLION, 4),
  tableCase('getMany by new strings', getManyNewStrings, '60-byte URLs', MILLION),
  ...KINDS.flatMap((kind) => [
    tableCase('getMany', getMany, kind, 1000),
    tableCase('setMany', setMany, kind, 10 * MILLION),
  ]),
  tableCase('set', set, '60-byte URLs', MILLION),
  tableCase('get by new strings', getNewStrings, '60-byte URLs', MILLION),
  tableCase('slowest set, keys also in an array', slowestWithKeysHeld, '10-byte strings', 10 * MILLION, 20, 'ms'),
  tableCase('iterate values', iterate, 'integers', MILLION),
  defaultHeapCase('50M integers', 50 * MILLION, 'i * 1009'),
  defaultHeapCase('20M strings', 20 * MILLION, "'user:' + i"),
];
