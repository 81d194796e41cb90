import { Backend, BloomFilter, optimalBits, optimalHashes } from 'bitloom';
import { randomFillSync } from 'crypto';
import type { Case, Contender, OwnMeasurement, Target, Work } from '../case';
import { KeyKind, makeIntegers, makeKeys } from '../keys';
import { importBloomfilter } from '../peers';
import { BASELINE, loadBaseline } from '../peers/baseline';

const FASTEST = 'bloomfilter 1.1.0';
const OLDER = 'bloomfilter 0.0.18';
/** The slowest peers are timed on this many of the keys, in a filter of the full size. */
const SLOW_PEER_KEYS = 20_000;

type Keys = string[] | Int32Array;
type Style = 'single' | 'many' | 'lines';
type Action = 'add' | 'hits' | 'misses';

interface Job {
  style: Style;
  action: Action;
  kind: KeyKind | 'integers';
  capacity: number;
  errorRate: number;
}

/** What the timed loops need of a filter, ours or a peer's. */
interface Subject {
  add(key: string | number): unknown;
  has(key: string | number): boolean;
  /** The filter's bits, for filling a huge one quickly. */
  storage?: NodeJS.ArrayBufferView[];
}

const keyCount = ({ capacity }: Job): number => Math.min(capacity, capacity > 1e6 ? 2e6 : 1e6);
const isHuge = (job: Job): boolean => keyCount(job) < job.capacity;

function keysOf({ kind }: Job, count: number, first: number): Keys {
  return kind === 'integers' ? makeIntegers(count, first) : makeKeys(kind, count, first);
}

function addEach(subject: Subject, keys: Keys): number {
  for (let i = 0; i < keys.length; i++) subject.add(keys[i]);
  return keys.length;
}

function hasEach(subject: Subject, keys: Keys): number {
  let found = 0;
  for (let i = 0; i < keys.length; i++) if (subject.has(keys[i])) found++;
  return found;
}

/** A filter at capacity, and the keys to time. A huge one gets random bits, which is what a full one has. */
function prepare(job: Job, subject: Subject, count = keyCount(job)): Keys {
  if (isHuge(job)) subject.storage?.forEach((bytes) => randomFillSync(bytes));
  const members = keysOf(job, count, 0);
  addEach(subject, members);
  return job.action === 'misses' ? keysOf(job, count, count) : members;
}

/** Adds go to a new filter each time, except where making one would dwarf them. */
function keyByKey(job: Job, create: () => Subject, count?: number): Work {
  const subject = create();
  const keys = prepare(job, subject, count);
  if (job.action !== 'add') return () => hasEach(subject, keys);
  return () => addEach(isHuge(job) || count ? subject : create(), keys);
}

/** The filter's bits, which no public member gives. Release 0.1.0 has them under `store`. */
function partsOf(filter: BloomFilter): Uint8Array[] {
  return Reflect.get(filter, Object.getOwnPropertySymbols(filter)[0] ?? 'store').parts;
}

function ours(job: Job, backend: Backend, load = () => BloomFilter): Contender {
  return () => {
    const Filter = load();
    const create = (): BloomFilter => new Filter({ capacity: job.capacity, errorRate: job.errorRate, backend });
    if (job.style === 'single' && !isHuge(job)) return keyByKey(job, create);
    const filter = create();
    const keys = prepare(job, Object.assign(filter, { storage: partsOf(filter) }));
    const target = isHuge(job) ? (): BloomFilter => filter : create;
    const adding = job.action === 'add';
    if (job.style === 'single') return () => (adding ? addEach : hasEach)(filter, keys);
    if (job.style === 'many') return adding ? () => target().addMany(keys) : () => filter.hasMany(keys);
    const text = Buffer.from(keys.join('\n'));
    return adding ? () => target().addLines(text) : () => filter.hasLines(text);
  };
}

function davies(job: Job, load: () => Promise<typeof import('bloomfilter')>): Contender {
  return async () => {
    const bits = optimalBits(job.capacity, job.errorRate);
    const hashes = Math.round(optimalHashes(bits, job.capacity));
    const Peer = (await load()).BloomFilter;
    return keyByKey(job, () => {
      const peer = new Peer(bits, hashes);
      return { add: (key) => peer.add(key), has: (key) => peer.test(key), storage: [peer.buckets] };
    });
  };
}

function slowPeer(job: Job, create: () => Subject): OwnMeasurement {
  const work = keyByKey(job, create, SLOW_PEER_KEYS);
  return { measure: () => Math.min(nanoseconds(work), nanoseconds(work)) / SLOW_PEER_KEYS };
}

function otherPeers(job: Job): Record<string, Contender> {
  const { capacity, errorRate } = job;
  return {
    mnemonist: async () => {
      const peer = new (await import('mnemonist/bloom-filter.js')).default({ capacity, errorRate });
      return slowPeer(job, () => ({ add: (key) => peer.add(key as string), has: (key) => peer.test(key as string) }));
    },
    'bloom-filters': async () => {
      const { BloomFilter: Peer } = (await import('bloom-filters')).default;
      return slowPeer(job, () => Peer.create(capacity, errorRate) as Subject);
    },
    Set: () => keyByKey(job, () => new Set()),
  };
}

function nanoseconds(work: Work): number {
  const start = process.hrtime.bigint();
  work();
  return Number(process.hrtime.bigint() - start);
}

function bloomCase(job: Job, ratio: number | undefined): Case {
  const { style, action, kind, capacity, errorRate } = job;
  const method = (action === 'add' ? 'add' : 'has') + { single: '', many: 'Many', lines: 'Lines' }[style];
  const size = capacity >= 1e6 ? `${capacity / 1e6}M` : capacity.toLocaleString('en');
  const standard = capacity === 1e6 && errorRate === 0.01 && kind !== 'non-ASCII text';
  const contenders: Case['contenders'] = {
    wasm: ours(job, 'wasm'),
    js: ours(job, 'js'),
    [FASTEST]: davies(job, importBloomfilter),
  };
  const targets: Target[] = ratio ? [{ ours: 'wasm', peer: FASTEST, ratio }] : [];
  if (standard && style === 'single' && kind === '60-byte URLs') Object.assign(contenders, otherPeers(job));
  if (standard && style === 'many' && kind !== 'integers') {
    contenders[OLDER] = davies(job, () => import('bloomfilter-2018'));
    targets.push({ ours: 'wasm', peer: 'js', ratio: 2 }, { ours: 'js', peer: OLDER, ratio: 2 });
  }
  if (kind === 'integers') {
    contenders[BASELINE] = ours(job, 'wasm', () => loadBaseline().BloomFilter);
    if (capacity === 1e6) targets.push({ ours: 'wasm', peer: BASELINE, ratio: action === 'add' ? 1.25 : 1.5 });
  }
  const name = `${method}${action === 'add' ? '' : ` ${action}`}, ${kind}, ${size} keys at ${errorRate}`;
  return { name, operations: keyCount(job), contenders, targets };
}

/** Style, kind of key, capacity, error rate, and the target against the fastest peer. */
const JOBS: [Style, Job['kind'], number, number, number | undefined][] = [
  ['single', '10-byte strings', 1e6, 0.01, 1.35],
  ['single', '60-byte URLs', 1e6, 0.01, 1.45],
  ['many', '10-byte strings', 1e6, 0.01, 2.1],
  ['many', '60-byte URLs', 1e6, 0.01, 3.2],
  ['lines', '10-byte strings', 1e6, 0.01, 3.5],
  ['lines', '60-byte URLs', 1e6, 0.01, 4.5],
  ['many', 'integers', 1e6, 0.01, undefined],
  ['many', 'integers', 1e6, 1e-4, undefined],
  ['many', 'integers', 2e7, 0.01, undefined],
  ['many', '10-byte strings', 4e8, 0.01, 5],
  ['single', '10-byte strings', 4e8, 0.01, undefined],
  ['single', '10-byte strings', 1000, 0.01, 1],
  ['many', '10-byte strings', 1000, 0.01, 1],
  ['single', '10-byte strings', 1e6, 1e-4, 1],
  ['many', '60-byte URLs', 1e6, 1e-4, 1],
  ['single', 'non-ASCII text', 1e6, 0.01, 1],
  ['many', 'non-ASCII text', 1e6, 0.01, 1],
];

const ACTIONS: Action[] = ['add', 'hits', 'misses'];

export const cases: Case[] = JOBS.flatMap(([style, kind, capacity, errorRate, ratio]) =>
  ACTIONS.map((action) => bloomCase({ style, action, kind, capacity, errorRate }, ratio))
);
