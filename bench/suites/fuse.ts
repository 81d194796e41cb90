import { Backend, BinaryFuseFilter, BloomFilter } from 'bitloom';
import type { Case, Contender } from '../case';
import { makeIntegers, makeKeys } from '../keys';
import { importBinaryFuseFilter } from '../peers';

const PLAIN = 'BloomFilter';
const PEER = 'binary-fuse-filter';
const MILLION = 1e6;
/** The peer has fingerprints of 8 bits and no others. */
const PEER_RATE = 2 ** -8;

type Keys = string[] | Int32Array | BigUint64Array;

/** The peer takes only integers, and works in bigints. */
const KEYS = {
  '64-bit integers': (count: number, first: number): Keys =>
    BigUint64Array.from(Array.from(makeIntegers(count, first), BigInt)),
  integers: (count: number, first: number): Keys => makeIntegers(count, first),
  URLs: (count: number, first: number): Keys => makeKeys('60-byte URLs', count, first),
};

interface Job {
  action: 'build' | 'hits' | 'misses' | 'single hits';
  kind: keyof typeof KEYS;
  count: number;
  errorRate: number;
}

const queriesOf = ({ action, kind, count }: Job): Keys =>
  KEYS[kind](Math.min(count, MILLION), action === 'misses' ? count : 0);

function ours(Type: typeof BinaryFuseFilter | typeof BloomFilter, job: Job, backend: Backend): Contender {
  return () => {
    const keys = KEYS[job.kind](job.count, 0);
    const build = () => Type.from(keys, { errorRate: job.errorRate, backend });
    if (job.action === 'build') return build;
    const filter = build();
    const queries = queriesOf(job);
    if (job.action !== 'single hits') return () => filter.hasMany(queries);
    return () => {
      let present = 0;
      for (let i = 0; i < queries.length; i++) present += +filter.has(queries[i]);
      return present;
    };
  };
}

/** One call takes the peer seconds, so it is timed once, after a smaller one that warms it up. */
function peer(job: Job): Contender {
  return async () => {
    const { populateBinaryFuse8 } = await importBinaryFuseFilter();
    const keys = KEYS[job.kind](job.count, 0) as BigUint64Array;
    const queries = queriesOf(job) as BigUint64Array;
    const nanosecondsEach = (count: number): number => {
      let started = performance.now();
      const [filter, error] = populateBinaryFuse8(keys.subarray(0, count));
      if (error) throw error;
      if (job.action !== 'build') {
        started = performance.now();
        let present = 0;
        for (let i = 0; i < count; i++) present += +filter.contains(queries[i]);
        if (job.action === 'hits' && present < count) throw new Error('the peer lost keys');
      }
      return ((performance.now() - started) * 1e6) / count;
    };
    nanosecondsEach(20_000);
    return { measure: () => nanosecondsEach(job.count) };
  };
}

function caseOf(job: Job): Case {
  const { action, kind, count, errorRate } = job;
  const withPeer = kind === '64-bit integers';
  const batchLookup = action === 'hits' || action === 'misses';
  const nearPlain = batchLookup && count === MILLION ? [{ ours: 'wasm', peer: PLAIN, ratio: 0.67 }] : [];
  return {
    name: `${action}, ${count.toLocaleString('en')} ${kind} at ${errorRate.toPrecision(1)}`,
    operations: action === 'build' ? count : Math.min(count, MILLION),
    contenders: {
      wasm: ours(BinaryFuseFilter, job, 'wasm'),
      js: ours(BinaryFuseFilter, job, 'js'),
      [PLAIN]: ours(BloomFilter, job, 'wasm'),
      ...(withPeer && { [PEER]: peer(job) }),
    },
    targets: withPeer ? [{ ours: 'wasm', peer: PEER, ratio: 30 }] : nearPlain,
  };
}

const BATCH_ACTIONS = ['build', 'hits', 'misses'] as const;

export const cases: Case[] = [
  ...BATCH_ACTIONS.flatMap((action) => [
    caseOf({ action, kind: '64-bit integers', count: MILLION, errorRate: PEER_RATE }),
    caseOf({ action, kind: 'integers', count: MILLION, errorRate: 0.01 }),
    caseOf({ action, kind: 'URLs', count: MILLION, errorRate: 0.01 }),
    caseOf({ action, kind: 'URLs', count: MILLION, errorRate: 1e-4 }),
  ]),
  caseOf({ action: 'single hits', kind: 'URLs', count: MILLION, errorRate: 0.01 }),
  caseOf({ action: 'hits', kind: 'URLs', count: 10_000, errorRate: 0.01 }),
  caseOf({ action: 'misses', kind: 'integers', count: 10 * MILLION, errorRate: 1e-4 }),
];
