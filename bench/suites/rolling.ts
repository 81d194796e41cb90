import { BloomFilter, Filter, RollingBloomFilter } from 'bitloom';
import type { Case, Contender, Target } from '../case';
import { makeKeys } from '../keys';
import { importBfilter } from '../peers';

const PLAIN = 'plain filter';
const PEER = 'bfilter';
const BY_COUNT = 'by count';
const BY_TIME = 'by time';
const DAY = 86_400_000;

interface Job {
  style: 'single' | 'many' | 'lines';
  action: 'add' | 'hits' | 'misses';
  capacity: number;
  errorRate: number;
}

/** What the loops over single keys need of a filter, ours or the peer's. */
interface Subject {
  add(key: string): unknown;
  has(key: string): boolean;
}

function eachKey(subject: Subject, method: keyof Subject, keys: string[]): number {
  let truths = 0;
  if (method === 'add') for (let i = 0; i < keys.length; i++) truths += subject.add(keys[i]) ? 1 : 0;
  else for (let i = 0; i < keys.length; i++) truths += subject.has(keys[i]) ? 1 : 0;
  return truths;
}

/** Applies a method to `capacity` URLs in the job's style. */
function caller({ style, capacity }: Job, first: number): (subject: Subject, method: keyof Subject) => unknown {
  const keys = makeKeys('60-byte URLs', capacity, first);
  if (style === 'single') return (subject, method) => eachKey(subject, method, keys);
  if (style === 'many') return (subject, method) => (subject as Filter)[`${method}Many`](keys);
  const text = Buffer.from(keys.join('\n'));
  return (subject, method) => (subject as Filter)[`${method}Lines`](text);
}

/** Adds go to a new filter each time. By count, that includes the end of two generations. */
function workOf(job: Job, make: () => Subject): () => unknown {
  const withMembers = caller(job, 0);
  if (job.action === 'add') return () => withMembers(make(), 'add');
  const subject = make();
  withMembers(subject, 'add');
  const withQueries = job.action === 'hits' ? withMembers : caller(job, job.capacity);
  return () => withQueries(subject, 'has');
}

/** The peer has no batches, so it takes the same keys one by one. */
function peer(job: Job): Contender {
  return async () => {
    const { RollingFilter } = await importBfilter();
    return workOf({ ...job, style: 'single' }, () => {
      const filter = new RollingFilter(job.capacity, job.errorRate);
      return { add: (key) => filter.add(key, 'utf8'), has: (key) => filter.test(key, 'utf8') };
    });
  };
}

function rollingCase(job: Job): Case {
  const { style, action, capacity, errorRate } = job;
  const rolling = (ttl?: number): Contender => {
    return () => workOf(job, () => new RollingBloomFilter({ capacity, errorRate, ttl }));
  };
  const contenders: Case['contenders'] = {
    [PLAIN]: () => workOf(job, () => new BloomFilter({ capacity, errorRate })),
    [BY_COUNT]: rolling(),
    [BY_TIME]: rolling(DAY),
  };
  const targets: Target[] = [BY_COUNT, BY_TIME].map((ours) => ({ ours, peer: PLAIN, ratio: 0.5 }));
  if (style !== 'lines') {
    contenders[PEER] = peer(job);
    targets.push({ ours: BY_COUNT, peer: PEER, ratio: 15 });
  }
  const suffix = { single: '', many: 'Many', lines: 'Lines' }[style];
  const method = action === 'add' ? `add${suffix}` : `has${suffix} ${action}`;
  const name = `${method}, ${capacity.toLocaleString('en')} URLs at ${errorRate}`;
  return { name, operations: capacity, contenders, targets };
}

const CALLS: Pick<Job, 'style' | 'action'>[] = [
  { style: 'single', action: 'add' },
  { style: 'single', action: 'misses' },
  { style: 'many', action: 'add' },
  { style: 'many', action: 'hits' },
  { style: 'lines', action: 'add' },
];

export const cases: Case[] = CALLS.map((call) => rollingCase({ ...call, capacity: 300_000, errorRate: 0.01 }));
