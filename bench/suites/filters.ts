import {
  Backend,
  BloomFilter,
  CountingBloomFilter,
  Filter,
  GuavaBloomFilter,
  ParquetBloomFilter,
  ScalableBloomFilter,
} from 'bitloom';
import type { Case, Contender, Target } from '../case';
import { KeyKind, makeIntegers, makeKeys } from '../keys';
import { BASELINE, loadBaseline } from '../peers/baseline';

const ERROR_RATE = 0.01;
const PLAIN = 'plain filter';
const PEER = 'bloom-filters';
/** The peer is so slow that it is built for, and timed on, at most this many keys. That favours it. */
const PEER_KEYS = 10_000;

type Name = 'counting' | 'scalable' | 'Guava' | 'Parquet';
type Keys = string[] | Int32Array;

interface Job {
  name: Name;
  style: 'single' | 'many' | 'lines';
  action: 'add' | 'hits' | 'misses' | 'delete';
  kind: KeyKind | 'integers';
  count: number;
}

/** What the loops over single keys need of a filter, ours or the peer's. */
interface Subject {
  add(key: string | number): unknown;
  has(key: string | number): boolean;
  delete?(key: string | number): boolean;
}

function create({ name, kind, count: capacity }: Job, backend: Backend): Filter {
  const target = { capacity, errorRate: ERROR_RATE, backend };
  if (name === 'counting') return new CountingBloomFilter(target);
  if (name === 'Parquet') return new ParquetBloomFilter(target);
  if (name === 'Guava') return new GuavaBloomFilter({ ...target, funnel: kind === 'integers' ? 'int64' : 'utf8' });
  return new ScalableBloomFilter({ initialCapacity: capacity / 10, errorRate: ERROR_RATE, backend });
}

function keysOf({ kind, count }: Job, first: number): Keys {
  return kind === 'integers' ? makeIntegers(count, first) : makeKeys(kind, count, first);
}

function eachKey(subject: Subject, method: keyof Subject, keys: Keys): number {
  let truths = 0;
  if (method === 'add') for (let i = 0; i < keys.length; i++) truths += subject.add(keys[i]) ? 1 : 0;
  else if (method === 'has') for (let i = 0; i < keys.length; i++) truths += subject.has(keys[i]) ? 1 : 0;
  else for (let i = 0; i < keys.length; i++) truths += subject.delete?.(keys[i]) ? 1 : 0;
  return truths;
}

/** Applies a method to all the keys in the job's style. */
function caller({ style }: Job, keys: Keys): (subject: Subject, method: keyof Subject) => unknown {
  if (style === 'single') return (subject, method) => eachKey(subject, method, keys);
  if (style === 'many') return (subject, method) => (subject as CountingBloomFilter)[`${method}Many`](keys);
  const text = Buffer.from(keys.join('\n'));
  return (subject, method) => (subject as CountingBloomFilter)[`${method}Lines`](text);
}

/** Adds go to a new filter each time. Deleted keys have to be added first, and that is part of the time. */
function contender(job: Job, make: () => Subject): Contender {
  return () => {
    const subject = make();
    const withMembers = caller(job, keysOf(job, 0));
    if (job.action === 'add') return () => withMembers(make(), 'add');
    if (job.action === 'delete') return () => [withMembers(subject, 'add'), withMembers(subject, 'delete')];
    withMembers(subject, 'add');
    const withQueries = job.action === 'hits' ? withMembers : caller(job, keysOf(job, job.count));
    return () => withQueries(subject, 'has');
  };
}

function peer(fullJob: Job): Contender {
  const job: Job = { ...fullJob, style: 'single', count: Math.min(PEER_KEYS, fullJob.count) };
  return async () => {
    // Node does not see this package's named exports.
    const { CountingBloomFilter: Counting, ScalableBloomFilter: Scalable } = (await import('bloom-filters')).default;
    const make = (): Subject => {
      if (job.name === 'scalable') return Scalable.create(job.count / 10, ERROR_RATE) as Subject;
      const filter = Counting.create(job.count, ERROR_RATE);
      return Object.assign(filter, { delete: filter.remove }) as Subject;
    };
    const work = (await contender(job, make)()) as () => unknown;
    return {
      measure() {
        work();
        const start = process.hrtime.bigint();
        work();
        return Number(process.hrtime.bigint() - start) / job.count;
      },
    };
  };
}

function filterCase(job: Job): Case {
  const { name, style, action, kind, count } = job;
  const contenders: Case['contenders'] = {
    wasm: contender(job, () => create(job, 'wasm')),
    js: contender(job, () => create(job, 'js')),
  };
  const targets: Target[] = [];
  const hasTargets = name === 'counting' || name === 'scalable';
  if (action !== 'delete') {
    contenders[PLAIN] = contender(job, () => new BloomFilter({ capacity: count, errorRate: ERROR_RATE }));
    if (hasTargets) targets.push({ ours: 'wasm', peer: PLAIN, ratio: 0.334 });
  }
  if (name === 'Parquet' && kind === 'integers') {
    const options = { capacity: count, errorRate: ERROR_RATE };
    contenders[BASELINE] = contender(job, () => new (loadBaseline().ParquetBloomFilter)(options));
    targets.push({ ours: 'wasm', peer: BASELINE, ratio: 2.3 });
  }
  // The peer has no batches, and takes no numbers.
  if (hasTargets && style === 'single') {
    contenders[PEER] = peer(job);
    targets.push({ ours: 'wasm', peer: PEER, ratio: 50 });
  }
  const suffix = { single: '', many: 'Many', lines: 'Lines' }[style];
  const method = { add: `add${suffix}`, delete: `add${suffix} + delete${suffix}` }[action as 'add'];
  const title = `${name} ${method ?? `has${suffix} ${action}`}, ${kind}, ${count.toLocaleString('en')} keys`;
  return { name: title, operations: count, contenders, targets };
}

const INPUTS: [Job['style'], Job['kind'], number][] = [
  ['single', '10-byte strings', 1e6],
  ['many', '60-byte URLs', 1e6],
  ['many', 'integers', 1e6],
  ['single', '60-byte URLs', 1e4],
];

const ACTIONS: Record<Name, Job['action'][]> = {
  counting: ['add', 'hits', 'delete'],
  scalable: ['add', 'misses'],
  Guava: ['add', 'misses'],
  Parquet: ['add', 'misses'],
};

export const cases: Case[] = (Object.keys(ACTIONS) as Name[]).flatMap((name) =>
  INPUTS.flatMap(([style, kind, count]) =>
    ACTIONS[name].map((action) => filterCase({ name, style, action, kind, count }))
  )
);
