import { HashRing } from 'bitloom';
import { createHash } from 'crypto';
import fc from 'fast-check';
import { readFileSync } from 'fs';
import PeerRing from 'hashring';
import { describe, expect, test } from 'vitest';
import { anyString, randomBytes, range } from '../support';
import { names, TOP } from './model';

const servers = (count) => range(count, (i) => `10.0.${i >> 8}.${i & 255}:11211`);
const fixture = (name) => readFileSync(`node_modules/hashring/tests/fixtures/${name}`, 'utf8');

/** Compares every position of the ring, which sampling keys could not. */
function expectSameRing(ring, peer) {
  const expected = [];
  let start = 0;
  for (const end of new Set([...peer.ring.map(({ value }) => value), TOP])) {
    const to = peer.ring[peer.find(end)].server;
    if (expected[expected.length - 1]?.to === to) expected[expected.length - 1].end = end;
    else expected.push({ start, end, from: undefined, to });
    start = end + 1;
  }
  expect(JSON.stringify(HashRing.ketama().diff(ring))).toBe(JSON.stringify(expected));
  const keys = [...names(20, 'ключ'), ...range(20)];
  expect(keys.map((key) => ring.get(key))).toEqual(keys.map((key) => peer.get(key)));
  expect(keys.map((key) => ring.getReplicas(key, 3))).toEqual(keys.map((key) => peer.range(key, 3)));
}

describe('MD5', () => {
  const ring = HashRing.ketama();
  const reference = (key) => createHash('md5').update(key).digest().readUInt32LE(0);

  test("equals Node's at every length to 300, and for keys longer than the scratch space", () => {
    const data = randomBytes(200_000);
    const lengths = [...range(301), 98_303, 98_304, 98_305, 131_072, 131_072 + 56, 199_000];
    const views = lengths.map((length) => data.subarray(length % 13, (length % 13) + length));
    expect(views.map((view) => ring.position(view))).toEqual(views.map(reference));
    expect(ring.position('€'.repeat(100_000))).toBe(reference('€'.repeat(100_000)));
  });

  test("equals Node's for any string", () => {
    fc.assert(fc.property(anyString, (key) => ring.position(key) === reference(key)));
  });

  test('takes an integer as its decimal text, and refuses other numbers', () => {
    const integers = [0, -0, -5, 2 ** 53 - 1, 2n ** 63n];
    expect(integers.map((key) => ring.position(key))).toEqual(integers.map((key) => reference(`${key}`)));
    for (const key of [1.5, NaN, 2n ** 64n, undefined]) expect(() => ring.get(key)).toThrow(/key must be/);
  });
});

describe('against hashring 3.2.0', () => {
  test('equal servers, including the counts at which it rounds 40 digests down to 39', () => {
    for (const count of [1, 2, 3, 7, 14, 28, 49]) {
      expectSameRing(HashRing.ketama(servers(count)), new PeerRing(servers(count)));
    }
    expect(new PeerRing(servers(7)).size).toBe(7 * 39 * 4);
  });

  test('any weights, default port and numbers of points', () => {
    const name = fc.constantFrom(
      'a',
      'a:11211',
      'b:11211',
      'b:11212',
      'c:011211',
      'd:11211:x',
      '[::1]:11211',
      'é',
      '7'
    );
    const weight = fc.constantFrom(0.1, 1, 2, 3, 1000, { weight: 5 }, { vnodes: 7 }, { weight: 2, vnodes: 40 });
    const options = fc.record({
      defaultPort: fc.constantFrom(undefined, 11211),
      digestsPerServer: fc.constantFrom(40, 7),
      pointsPerDigest: fc.constantFrom(4, 3, 1),
    });
    fc.assert(
      fc.property(fc.dictionary(name, weight, { minKeys: 1 }), options, (nodes, options) => {
        const peer = new PeerRing(nodes, 'md5', {
          'default port': options.defaultPort,
          'vnode count': options.digestsPerServer,
          replicas: options.pointsPerDigest,
        });
        expectSameRing(HashRing.ketama(nodes, options), peer);
      })
    );
  });

  test('adding and removing servers', () => {
    const ring = HashRing.ketama(servers(3));
    const peer = new PeerRing(servers(3));
    servers(16).forEach((server, i) => {
      if (i < 3) return;
      expectSameRing(ring.add(server, i < 9 ? 1 : i).clone(), peer.add({ [server]: i < 9 ? 1 : i }));
    });
    for (const server of servers(15)) {
      ring.remove(server);
      expectSameRing(ring, peer.remove(server));
    }
  });

  test('the first listed server wins a shared point', () => {
    const options = { defaultPort: 11211 };
    for (const order of [
      ['a', 'a:11211'],
      ['a:11211', 'a'],
    ]) {
      const ring = HashRing.ketama(order, options);
      expect([...ring.shares().values()]).toEqual([1, 0]);
      expectSameRing(ring, new PeerRing(order, 'md5', { 'default port': 11211 }));
    }
  });
});

describe("hashring's fixtures", () => {
  const weighted = { '0.0.0.1': 1, '0.0.0.2': 2, '0.0.0.3': 3, '0.0.0.4': 4, '0.0.0.5': 5 };
  const withPorts = ['0.0.0.1:11211', '0.0.0.2:11211', '0.0.0.3', '0.0.0.4:11213', '0.0.0.5:11212'];

  test.each([
    ['ketama.txt', {}, weighted],
    ['ketama.txt', { flavor: 'libketama' }, weighted],
    ['hash_ring.txt', { pointsPerDigest: 3 }, weighted],
    ['pylibmc.txt', { defaultPort: 11211 }, withPorts],
  ])('%s with %j', (file, options, nodes) => {
    const lines = fixture(file).trimEnd().split('\n');
    const owners = HashRing.ketama(nodes, options).getMany(range(100_000));
    expect(lines).toHaveLength(owners.length);
    expect(lines.filter((line, i) => line !== `${i} ${owners[i]}`)).toEqual([]);
  });

  test('libmemcached.json', () => {
    const rows = JSON.parse(fixture('libmemcached.json'));
    const weights = [600, 300, 200, 350, 1000, 800, 950, 100];
    const ring = HashRing.ketama(new Map(weights.map((weight, i) => [`10.0.1.${i + 1}`, weight])));
    expect(rows).toHaveLength(99);
    expect(rows.map(([key]) => [ring.position(key), ring.get(key)])).toEqual(rows.map((row) => [row[1], row[3]]));
  });
});

describe('the libketama flavor', () => {
  // The digests of each server come from libketama's arithmetic, compiled by GCC.
  test.each([
    ['7 equal servers', Array(7).fill(1), Array(7).fill(40)],
    ['61 equal servers', Array(61).fill(1), Array(61).fill(39)],
    ['weighted servers', [47, 60, 38, 36, 19], [47, 60, 38, 36, 19]],
  ])('rounds as C does for %s', (_, weights, digests) => {
    const nodes = servers(weights.length);
    const ring = HashRing.ketama(new Map(nodes.map((node, i) => [node, weights[i]])), { flavor: 'libketama' });
    const fixed = Object.fromEntries(nodes.map((node, i) => [node, { vnodes: digests[i] }]));
    expectSameRing(ring, new PeerRing(fixed, 'md5', { 'vnode count': 1000 }));
    expect(ring.diff(HashRing.ketama(new Map(nodes.map((node, i) => [node, weights[i]]))))).not.toEqual([]);
  });
});

test('a server too light for a point stays listed, and gets no keys', () => {
  const ring = HashRing.ketama({ light: 1, heavy: 1000 });
  expect([...ring.shares()]).toEqual([
    ['light', 0],
    ['heavy', 1],
  ]);
  expect(ring.getReplicas('key', 2)).toEqual(['heavy']);
});

test('bad input names its cause and changes nothing', () => {
  expect(() => HashRing.ketama(['a', 'a'])).toThrow(/"a" is listed twice/);
  expect(() => HashRing.ketama([], { flavor: 'java' })).toThrow(/flavor .* got "java"/);
  expect(() => HashRing.ketama([], { defaultPort: '11211' })).toThrow(/defaultPort .* got "11211"/);
  expect(() => HashRing.ketama([], { pointsPerDigest: 5 })).toThrow(/pointsPerDigest .* got 5/);
  expect(() => HashRing.ketama([], { backend: 'gpu' })).toThrow(/backend .* got "gpu"/);
  expect(() => HashRing.ketama([], { 'default port': 1 })).toThrow(/one of flavor, defaultPort/);
  expect(() => HashRing.ketama(names(9), { digestsPerServer: 2 ** 20 })).toThrow(/limit is 33554432/);
  const ring = HashRing.ketama(['a', 'b']);
  for (const weight of [0, -1, NaN, null, { weight: 0 }, { wieght: 2 }, { vnodes: 1.5 }, { vnodes: 2 ** 24 }]) {
    expect(() => ring.add('a', weight)).toThrow(/weight|vnodes/);
  }
  expectSameRing(ring, new PeerRing(['a', 'b']));
});
