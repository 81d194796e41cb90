// What the suites of HashTable share.
import * as wasm from 'bitloom';
import { performance } from 'perf_hooks';
import type { Case, Contender, OwnMeasurement, Work } from './case';
import { KeyKind, keyMakers, makeIntegers, scatter } from './keys';

export type Key = string | number;
export type Kind = Exclude<KeyKind, 'non-ASCII text'> | 'integers';

export interface Table {
  readonly size: number;
  get(key: Key): number | undefined;
  set(key: Key, value: number): unknown;
  delete(key: Key): boolean;
  values(): Iterable<number>;
}

export type Job = (create: () => Table, keys: ArrayLike<Key>) => Work | OwnMeasurement;

export const MILLION = 1_000_000;
const WARM_UP_MS = 300;

/** A flat string with no hash yet, as a line reader hands it over. */
function fresh(text: string): string {
  return Buffer.from(text).toString();
}

export function makeKey(kind: Kind, i: number): Key {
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

export function filled(table: Table, keys: ArrayLike<Key>): Table {
  for (let i = 0; i < keys.length; i++) table.set(keys[i], i);
  return table;
}

/** Keys in no order, since both tables keep their entries in that of insertion. */
export function picksOf(keys: ArrayLike<Key>, count = Math.min(keys.length, MILLION), first = 1): Key[] {
  return Array.from({ length: count }, (_, i) => keys[(scatter(first + i) >>> 1) % keys.length]);
}

/** Times at least a million operations after a warm-up. Benchmark.js would repeat passes that take seconds. */
export function timed(operations: number, work: Work, warmUp = work): OwnMeasurement {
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

export function sumOf(table: Table, picks: Key[]): number {
  let sum = 0;
  for (let i = 0; i < picks.length; i++) sum += table.get(picks[i]) as number;
  return sum;
}

/** A string here is the very one that was set, so `Map` has its hash and compares one pointer. */
export const sameKeys =
  (lookUp: typeof sumOf): Job =>
  (create, keys) => {
    const table = filled(create(), keys);
    const picks = picksOf(keys);
    return timed(picks.length, () => lookUp(table, picks));
  };

/** Each string is equal to a key but new, as when it is read from a file or a request. */
export const newStrings =
  (lookUp: typeof sumOf): Job =>
  (create, keys) => {
    const table = filled(create(), keys);
    const workOn = (picks: Key[]) => {
      const copies = picks.map((key) => fresh(key as string));
      return () => lookUp(table, copies);
    };
    return timed(MILLION, workOn(picksOf(keys, MILLION)), workOn(picksOf(keys, 1000, -1000)));
  };

/** The backends differ only in hashing, so the JS one sits out the cases that take minutes. */
export function contendersOf(
  count: number,
  run: (create: () => Table) => Work | OwnMeasurement
): Record<string, Contender> {
  return {
    wasm: () => run(() => new wasm.HashTable<number>()),
    ...(count <= MILLION && { js: () => run(() => new wasm.HashTable<number>(null, { backend: 'js' })) }),
    Map: () => run(() => new Map<Key, number>()),
  };
}

export function tableCase(name: string, job: Job, kind: Kind, count: number, ratio?: number, unit?: string): Case {
  return {
    name: `${name}, ${count.toLocaleString('en')} ${kind}`,
    operations: 1,
    unit,
    contenders: contendersOf(count, (create) => job(create, keysOf(kind, count))),
    targets: ratio ? [{ ours: 'wasm', peer: 'Map', ratio }] : [],
  };
}
