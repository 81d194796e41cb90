import { HashRing } from 'bitloom';
import ConsistentHash from 'consistent-hash';
import PeerRing from 'hashring';
import type { Case, Target, Work } from '../case';
import { KeyKind, makeIntegers, makeKeys } from '../keys';

/** Far more than the 5,000 that `hashring` caches, so that every contender hashes every key. */
const KEYS = 50_000;
const POINTS = 1000;
const EXTRA_NODE = '10.1.0.0:11211';

type BenchKey = string | number;

interface Ring {
  add(node: string): unknown;
  remove(node: string): unknown;
  get(key: BenchKey): unknown;
}

const servers = (count: number): string[] => Array.from({ length: count }, (_, i) => `10.0.${i >> 8}.${i & 255}:11211`);

/** Each gives every node 1,000 points. */
const builders = {
  wasm: (nodes: string[]) => new HashRing(nodes, { backend: 'wasm' }),
  js: (nodes: string[]) => new HashRing(nodes, { backend: 'js' }),
  'consistent-hash'(nodes: string[]) {
    // It throws unless its range is far above the number of points. The default, 100,003, is not.
    const ring = new ConsistentHash({ range: 100_000_007, weight: POINTS });
    for (const node of nodes) ring.add(node);
    return ring;
  },
  hashring: (nodes: string[]) => new PeerRing(nodes, 'md5', { 'vnode count': POINTS / 4 }),
};

type Name = keyof typeof builders;

function contenders(work: (build: (nodes: string[]) => Ring) => Work, names = Object.keys(builders) as Name[]) {
  return Object.fromEntries(names.map((name) => [name, () => work(builders[name])]));
}

function targets(overConsistentHash: number, overHashring: number): Target[] {
  return [
    { ours: 'wasm', peer: 'consistent-hash', ratio: overConsistentHash },
    { ours: 'wasm', peer: 'hashring', ratio: overHashring },
  ];
}

function keysOf(kind: KeyKind | 'integers'): BenchKey[] {
  return kind === 'integers' ? Array.from(makeIntegers(KEYS)) : makeKeys(kind, KEYS);
}

function getEach(ring: Ring, keys: BenchKey[]): Work {
  return () => {
    let last: unknown;
    for (let i = 0; i < keys.length; i++) last = ring.get(keys[i]);
    return last;
  };
}

function getCase(nodes: number, kind: KeyKind | 'integers'): Case {
  return {
    name: `get, ${nodes} nodes, ${kind}`,
    operations: KEYS,
    contenders: contenders((build) => getEach(build(servers(nodes)), keysOf(kind))),
    targets: nodes === 100 ? targets(3, 30) : targets(2, 2),
  };
}

function getManyCase(kind: KeyKind): Case {
  const ours = (backend: 'wasm' | 'js') => (): Work => {
    const ring = builders[backend](servers(100));
    const keys = keysOf(kind);
    return () => ring.getMany(keys);
  };
  return {
    name: `getMany, 100 nodes, ${kind}`,
    operations: KEYS,
    contenders: {
      wasm: ours('wasm'),
      js: ours('js'),
      ...contenders((build) => getEach(build(servers(100)), keysOf(kind)), ['consistent-hash']),
    },
    targets: [{ ours: 'wasm', peer: 'consistent-hash', ratio: 3 }],
  };
}

function ketamaCase(kind: KeyKind): Case {
  return {
    name: `ketama get, 100 nodes, ${kind}`,
    operations: KEYS,
    contenders: {
      bitloom: () => getEach(HashRing.ketama(servers(100), { digestsPerServer: POINTS / 4 }), keysOf(kind)),
      hashring: () => getEach(builders.hashring(servers(100)), keysOf(kind)),
    },
    targets: [{ ours: 'bitloom', peer: 'hashring', ratio: 8 }],
  };
}

function replicasOfEach<R>(ring: R, replicas: (ring: R, key: string) => string[]): Work {
  const keys = makeKeys('10-byte strings', KEYS);
  return () => keys.reduce((total, key) => total + replicas(ring, key).length, 0);
}

// Rings may put off their work until a lookup, so whatever changes one ends with a `get`.
export const cases: Case[] = [
  getCase(100, '10-byte strings'),
  getCase(100, '60-byte URLs'),
  getCase(100, 'non-ASCII text'),
  getCase(100, 'integers'),
  getCase(5, '10-byte strings'),
  getManyCase('10-byte strings'),
  getManyCase('60-byte URLs'),
  {
    name: 'getReplicas of 3, 100 nodes',
    operations: KEYS,
    contenders: {
      wasm: () => replicasOfEach(builders.wasm(servers(100)), (ring, key) => ring.getReplicas(key, 3)),
      'consistent-hash': () =>
        replicasOfEach(builders['consistent-hash'](servers(100)), (ring, key) => ring.get(key, 3)),
      hashring: () => replicasOfEach(builders.hashring(servers(100)), (ring, key) => ring.range(key, 3)),
    },
    targets: targets(2, 2),
  },
  {
    name: 'build, 100 nodes, each point',
    operations: 100 * POINTS,
    contenders: contenders((build) => () => build(servers(100)).get('key')),
    targets: targets(2, 3),
  },
  {
    name: 'add 1,000 nodes in a row, each point',
    operations: 1000 * POINTS,
    contenders: contenders(
      (build) => () => {
        const ring = build([]);
        for (const node of servers(1000)) ring.add(node);
        return ring.get('key');
      },
      ['wasm', 'js', 'consistent-hash']
    ),
    targets: [{ ours: 'wasm', peer: 'consistent-hash', ratio: 2 }],
  },
  {
    name: 'change one node of 1,000',
    operations: 2,
    contenders: contenders(
      (build) => {
        const ring = build(servers(1000));
        return () => [ring.add(EXTRA_NODE), ring.get('key'), ring.remove(EXTRA_NODE), ring.get('key')];
      },
      ['wasm', 'js', 'consistent-hash']
    ),
    targets: [{ ours: 'wasm', peer: 'consistent-hash', ratio: 2 }],
  },
  ketamaCase('10-byte strings'),
  ketamaCase('60-byte URLs'),
];
