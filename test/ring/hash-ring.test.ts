import { HashRing, shardOf, xxhash32, xxhash64 } from 'bitloom';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { anyKey, BACKENDS, inFreshNode, range, sum } from '../support';
import { loadModel, names, TOP } from './model';

const keys = names(2000, 'key-');

let model;
beforeAll(async () => {
  model = await loadModel();
});

const anyName = fc.constantFrom('a', 'b', 'c', 'ab', 's1:1', 's1:11', '__proto__', 'é', '😀', '\uffff');
const anyWeight = fc.constantFrom(0.001, 0.25, 0.5, 1, 1.5, 2, 10);
const anyNodes = fc.array(fc.tuple(anyName, anyWeight)).map((entries) => new Map(entries));
const anyOptions = fc.record({
  virtualNodes: fc.integer({ min: 1, max: 12 }),
  seed: fc.constantFrom(0, 7, 0xffffffff),
});

describe.each(BACKENDS)('HashRing on %s', (backend) => {
  const ringOf = (nodes, options = {}) => new HashRing(nodes, { ...options, backend });

  describe('placement', () => {
    test('never changes', () => {
      const ring = ringOf({ a: 1, b: 2, 'café:6379': 0.5 });
      const golden = ['', 'user:42', '日本語', 42, -1n, Uint8Array.of(1, 2, 3)];
      expect(ring.backend).toBe(backend);
      expect(golden.map((key) => [ring.position(key), ring.get(key)])).toEqual([
        [1977397903, 'b'],
        [1682894867, 'b'],
        [2928511175, 'a'],
        [960902076, 'b'],
        [3183049994, 'café:6379'],
        [424662392, 'a'],
      ]);
      expect([...ring.shares().values()].map((share) => share * 2 ** 32)).toEqual([1232653599, 2465760191, 596553506]);
      expect(xxhash32(ringOf(names(100), { seed: 0xffffffff }).getMany(keys).join())).toBe(1428473351);
    });

    test('follows the specification for every kind of key', () => {
      fc.assert(
        fc.property(anyNodes, anyOptions, fc.array(anyKey, { maxLength: 40, size: 'max' }), (nodes, options, batch) => {
          const ring = ringOf(nodes, options);
          const expected = model(nodes, options);
          expect(batch.map((key) => ring.position(key))).toEqual(batch.map(expected.position));
          expect(batch.map((key) => ring.get(key))).toEqual(batch.map(expected.get));
          expect(ring.getMany(batch)).toEqual(batch.map(expected.get));
        })
      );
    });

    test('equals a sorted array after any adds, reweights, removals and clones', () => {
      const step = fc.tuple(fc.constantFrom('add', 'add', 'remove', 'clone', 'read'), anyName, anyWeight);
      fc.assert(
        fc.property(fc.array(step, { maxLength: 60, size: 'max' }), anyOptions, (steps, options) => {
          let ring = ringOf([], options);
          const nodes = new Map();
          for (const [action, node, weight] of [...steps, ['read', 'a']]) {
            if (action === 'add') {
              ring.add(node, weight);
              nodes.set(node, weight);
            }
            if (action === 'remove') expect(ring.remove(node)).toBe(nodes.delete(node));
            if (action === 'clone') ring = ring.clone();
            if (action !== 'read') continue;
            const expected = model(nodes, options);
            expect([...ring.shares()]).toEqual([...expected.shares()]);
            expect(ring.getReplicas(node, 99)).toEqual(expected.clockwise(node));
            expect([ring.nodes, ring.size]).toEqual([[...nodes.keys()], nodes.size]);
            expect([ring.has(node), ring.weightOf(node)]).toEqual([nodes.has(node), nodes.get(node)]);
          }
        })
      );
    });

    // Each pair has the same first point. UTF-16 would order the second pair the other way.
    test.each([
      ['a143023', 'b630'],
      ['ｱ45030', '😀108652'],
    ])('gives the point of %j and %j to the first, in any order', (winner, loser) => {
      const options = { virtualNodes: 1 };
      const { points } = model(Object.entries({ [winner]: 1, [loser]: 1 }), options);
      expect(points[0].at).toBe(points[1].at);
      for (const order of [
        [winner, loser],
        [loser, winner],
      ]) {
        const ring = ringOf(order, options);
        expect(Object.fromEntries(ring.shares())).toEqual({ [winner]: 1, [loser]: 0 });
        expect(ring.getReplicas('key', 2)).toEqual([winner, loser]);
        ring.remove(order[0]);
        expect(ring.get('key')).toBe(order[1]);
        expect(ring.add(order[0]).get('key')).toBe(winner);
      }
    });

    test('does not depend on the order of adding', () => {
      const backwards = ringOf([]);
      for (const node of names(300).reverse()) backwards.add(node).get('key');
      expect(backwards.diff(ringOf(names(300)))).toEqual([]);
    });

    test('is the same in another process', () => {
      const script = `console.log(JSON.stringify(new (require('bitloom').HashRing)(['a', 'b', 'c']).getMany(Array(99).keys())))`;
      expect(ringOf(['a', 'b', 'c']).getMany(range(99))).toEqual(inFreshNode(script));
    });

    test('tells apart names that run into their point numbers', () => {
      const nodes = { 's1:1': 1, 's1:11': 1 };
      expect(new Set(model(Object.entries(nodes)).points.map(({ at }) => at)).size).toBe(2000);
      expect(ringOf(nodes).shares().get('s1:1')).toBeCloseTo(0.5, 1);
    });

    test('takes __proto__ as an ordinary node and key', () => {
      const ring = ringOf(JSON.parse('{ "__proto__": 2, "constructor": 1 }'));
      expect([ring.nodes, ring.has('toString')]).toEqual([['__proto__', 'constructor'], false]);
      expect(ring.shares().get('__proto__')).toBeCloseTo(2 / 3, 1);
      expect(ring.nodes).toContain(ring.get('__proto__'));
    });

    test.each(['node-', 'cache', '10.0.0.'])('keeps the busiest of 100 nodes %s… within 1.12× the mean', (prefix) => {
      const shares = [...ringOf(names(100, prefix)).shares().values()];
      expect(sum(shares)).toBe(1);
      expect(Math.max(...shares) * 100).toBeLessThanOrEqual(1.12);
    });

    test.each([
      ['shardOf', (key) => shardOf(key, 16)],
      ['the high bits of xxhash64', (key) => Number(xxhash64(key) >> 60n)],
      ['the low bits of xxhash64', (key) => Number(xxhash64(key) >> 28n) & 15],
      ['xxhash32', (key) => xxhash32(key) >>> 28],
    ])('is independent of %s', (_, sixteenth) => {
      const ring = ringOf([]);
      const cells = new Array(256).fill(0);
      for (const key of names(25_600)) cells[16 * sixteenth(key) + (ring.position(key) >>> 28)]++;
      // Chi-square with 255 degrees of freedom passes 350 once in 10,000 times.
      expect(sum(cells.map((count) => (count - 100) ** 2 / 100))).toBeLessThan(350);
    });
  });

  describe('diff', () => {
    test('is exactly the positions that change owner, in as few arcs as can be', () => {
      fc.assert(
        fc.property(anyNodes, anyNodes, anyOptions, (before, after, options) => {
          const [old, next] = [before, after].map((nodes) => model(nodes, options));
          const ends = [...new Set([...old.points, ...next.points, { at: TOP }].map(({ at }) => at))];
          const expected = [];
          ends.sort((a, b) => a - b);
          ends.forEach((end, i) => {
            const arc = { start: i ? ends[i - 1] + 1 : 0, end, from: old.ownerAt(end), to: next.ownerAt(end) };
            const last = expected[expected.length - 1];
            if (last?.end === arc.start - 1 && last.from === arc.from && last.to === arc.to) last.end = end;
            else if (arc.from !== arc.to) expected.push(arc);
          });
          expect(ringOf(before, options).diff(ringOf(after, options))).toEqual(expected);
        })
      );
    });

    test.each([
      ['adding', (ring) => ring.add('c', 10), 'to', 'c'],
      ['raising the weight of', (ring) => ring.add('a', 3), 'to', 'a'],
      ['lowering the weight of', (ring) => ring.add('b', 0.5), 'from', 'b'],
      ['removing', (ring) => ring.remove('b'), 'from', 'b'],
    ])('shows that %s a node moves only its keys', (_, change, side, node) => {
      const ring = ringOf({ a: 1, b: 2 });
      const next = ring.clone();
      change(next);
      const arcs = ring.diff(next);
      expect([...new Set(arcs.map((arc) => arc[side]))]).toEqual([node]);
      const listed = (position) => arcs.some(({ start, end }) => start <= position && position <= end);
      expect(keys.filter((key) => listed(ring.position(key)))).toEqual(
        keys.filter((key) => ring.get(key) !== next.get(key))
      );
    });

    test('refuses a ring that gives keys other positions', () => {
      const ring = ringOf(['a']);
      expect(() => ring.diff(ringOf(['a'], { seed: 1 }))).toThrow(/seed 0, but uses XXH32 with seed 1/);
      expect(() => ring.diff(HashRing.ketama(['a']))).toThrow(/MD5/);
      expect(() => ring.diff(['a'])).toThrow(/next must be a HashRing/);
      expect(ring.diff(ringOf(['a'], { virtualNodes: 5 }))).toEqual([]);
    });
  });

  describe('lookups', () => {
    test('getReplicas gives distinct nodes clockwise, as many as there are', () => {
      const ring = ringOf(names(40), { virtualNodes: 5 });
      const expected = model(
        names(40).map((node) => [node, 1]),
        { virtualNodes: 5 }
      );
      for (const n of [0, 1, 3, 16, 17, 40, 41, 1e9]) {
        for (const key of range(30)) expect(ring.getReplicas(key, n)).toEqual(expected.clockwise(key).slice(0, n));
      }
    });

    test('getMany takes every kind of batch', () => {
      const ring = ringOf(names(10));
      const integers = range(1500, (i) => i - 700);
      const mixed = [...keys, 'x'.repeat(200_000), 1n, new Uint8Array(3)];
      const owners = integers.map((key) => ring.get(key));
      for (const batch of [Int32Array.from(integers), BigInt64Array.from(integers, BigInt), new Set(integers)]) {
        expect(ring.getMany(batch)).toEqual(owners);
      }
      expect(ring.add('late').getMany(mixed)).toEqual(mixed.map((key) => ring.get(key)));
    });

    test('an empty ring has no owners', () => {
      const ring = ringOf(['a']);
      ring.remove('a');
      expect([ring.get('key'), ring.getMany(['key']), ring.getReplicas('key', 2)]).toEqual([
        undefined,
        [undefined],
        [],
      ]);
      expect(ring.shares().size).toBe(0);
      expect(ring.diff(ringOf(['a']))).toEqual([{ start: 0, end: TOP, from: undefined, to: 'a' }]);
    });
  });

  describe('bad input', () => {
    test.each([
      ['a', 0, RangeError, /weight of "a" .* got 0/],
      ['c', -1, RangeError, /weight of "c" .* got -1/],
      ['c', NaN, RangeError, /got NaN/],
      ['c', Infinity, RangeError, /got Infinity/],
      ['c', '2', TypeError, /got "2"/],
      ['c', { weight: 2 }, TypeError, /weight of "c"/],
      ['', 1, RangeError, /node must be a name that is not empty/],
      ['\ud800', 1, RangeError, /lone surrogates/],
      [7, 1, TypeError, /node must be a string, got 7/],
      ['a', 1e12, RangeError, /weight 1000000000000 .* limit is 33554432/],
      ['c', 33_552, RangeError, /33555000 points/],
    ])('add(%j, %s) throws and leaves the ring as it was', (node, weight, Type, message) => {
      const ring = ringOf({ a: 1, b: 2 });
      const before = ring.clone();
      expect(() => ring.add(node, weight)).toThrow(Type);
      expect(() => ring.add(node, weight)).toThrow(message);
      expect([ring.toJSON(), ring.diff(before)]).toEqual([before.toJSON(), []]);
      expect(() => ringOf(new Map([...Object.entries({ a: 1, b: 2 }), [node, weight]]))).toThrow(message);
    });

    test('points that were given up do not count towards the limit', () => {
      const ring = ringOf([]).add('a', 33_000).add('a', 33_001).add('a', 1).add('b', 33_000);
      ring.remove('b');
      expect(ring.add('c', 33_000).nodes).toEqual(['a', 'c']);
    });

    test('names the argument', () => {
      const ring = ringOf(['a', 'a']);
      expect(ring.nodes).toEqual(['a']);
      expect(() => ringOf(['a', ['a', 2]])).toThrow(/"a" is listed twice/);
      for (const nodes of ['a', null, 3, Promise.resolve([])]) expect(() => ringOf(nodes)).toThrow(/nodes must be/);
      expect(() => ringOf({ a: undefined })).toThrow(/weight of "a"/);
      expect(() => ringOf([], { virtualNodes: 0 })).toThrow(/virtualNodes .* got 0/);
      expect(() => ringOf([], { seed: -1 })).toThrow(/seed .* got -1/);
      expect(() => ringOf([], { vnodes: 5 })).toThrow(/got "vnodes"/);
      expect(() => ring.getMany('key')).toThrow(/batch/);
      for (const n of [-1, 1.5, undefined]) expect(() => ring.getReplicas('key', n)).toThrow(/n must be/);
      for (const key of [undefined, 1.5, {}]) expect(() => ringOf([]).get(key)).toThrow(/key must be/);
    });
  });
});

test.each([
  ...['virtualNodes', 'seed', 'backend', 'loadFactor'],
  ...['flavor', 'defaultPort', 'digestsPerServer', 'pointsPerDigest', 'weight', 'vnodes'],
])('refuses the option %s in the place of the nodes, but not a node of that name', (name) => {
  for (const make of [(nodes) => new HashRing(nodes), HashRing.ketama]) {
    expect(() => make({ [name]: 42 })).toThrow(`${name} is an option`);
    expect(() => make({ a: 1, [name]: 'js' })).toThrow(`${name} is an option`);
    const ring = make(Object.entries({ [name]: 2 }));
    expect(HashRing.fromJSON(JSON.stringify(ring)).weightOf(name)).toBe(2);
  }
});

test('loads a ring that 0.1.0 saved with a node named like an option', () => {
  const ring = HashRing.fromJSON(
    '{"type":"HashRing","version":1,"placement":"standard","options":{"virtualNodes":1000,"seed":0},"nodes":[{"name":"seed","weight":1},{"name":"backend","weight":2}],"checksum":2120621460}'
  );
  expect(ring.getMany(['a', 'b', 'c', 'd', 'e', 'f'])).toEqual([
    'backend',
    'backend',
    'backend',
    'seed',
    'backend',
    'seed',
  ]);
});
