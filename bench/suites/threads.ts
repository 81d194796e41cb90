// A shared filter against an unshared one, and two threads on one filter against one.
import { BloomFilter } from 'bitloom';
import { once } from 'events';
import { Worker } from 'worker_threads';
import type { Case, Contender } from '../case';
import { KeyKind, makeIntegers, makeKeys } from '../keys';

const KEYS = 1e6;
const ROUNDS = 5;

type Method = 'addMany' | 'hasMany';

function sharingCase(method: Method, kind: KeyKind | 'integers'): Case {
  const contender =
    (shared: boolean): Contender =>
    () => {
      const keys = kind === 'integers' ? makeIntegers(KEYS) : makeKeys(kind, KEYS);
      if (method === 'addMany') return () => BloomFilter.from(keys, { shared });
      const filter = BloomFilter.from(keys, { shared });
      return () => filter.hasMany(keys);
    };
  return {
    name: `${method}, ${kind}, 1M keys`,
    operations: KEYS,
    contenders: { shared: contender(true), unshared: contender(false) },
    targets: [{ ours: 'shared', peer: 'unshared', ratio: 0.334 }],
  };
}

/** It does its share of the keys whenever it is sent a filter. */
const WORKER = `
  const { parentPort, workerData: { method, keys } } = require('worker_threads');
  const { BloomFilter } = require('bitloom');
  parentPort.on('message', (handle) => {
    BloomFilter.fromShared(handle)[method](keys);
    parentPort.postMessage('done');
  });`;

function onThreads(method: Method, threads: number): Contender {
  const measure = async (): Promise<number> => {
    const each = KEYS / threads;
    const shares = Array.from({ length: threads }, (_, i) => makeKeys('60-byte URLs', each, i * each));
    const workers = shares.map(
      (keys) => new Worker(WORKER, { eval: true, execArgv: [], workerData: { method, keys } })
    );
    const times: number[] = [];
    // The first two rounds only warm the threads up.
    for (let round = -2; round < ROUNDS; round++) {
      const handle = BloomFilter.from(method === 'hasMany' ? shares.flat() : [], {
        capacity: KEYS,
        shared: true,
      }).share();
      const start = process.hrtime.bigint();
      workers.forEach((worker) => worker.postMessage(handle));
      await Promise.all(workers.map((worker) => once(worker, 'message')));
      if (round >= 0) times.push(Number(process.hrtime.bigint() - start) / KEYS);
    }
    await Promise.all(workers.map((worker) => worker.terminate()));
    return times.sort((a, b) => a - b)[ROUNDS >> 1];
  };
  return () => ({ measure });
}

function threadsCase(method: Method): Case {
  return {
    name: `${method} on threads, 60-byte URLs, 1M keys`,
    operations: KEYS,
    contenders: { 'two threads': onThreads(method, 2), 'one thread': onThreads(method, 1) },
    targets: [{ ours: 'two threads', peer: 'one thread', ratio: 1.5 }],
  };
}

const METHODS: Method[] = ['addMany', 'hasMany'];

export const cases: Case[] = [
  ...METHODS.flatMap((method) =>
    (['60-byte URLs', '10-byte strings', 'integers'] as const).map((kind) => sharingCase(method, kind))
  ),
  ...METHODS.map(threadsCase),
];
