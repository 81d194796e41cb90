import { HashRing } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BACKENDS, range, sum } from '../support';
import { names } from './model';

describe.each(BACKENDS)('a balancer on %s', (backend) => {
  test('picks the first node clockwise with room, while loads and nodes come and go', () => {
    const action = fc.constantFrom('acquire', 'acquire', 'acquire', 'acquire', 'release', 'add', 'remove');
    const steps = fc.array(fc.tuple(action, fc.nat(5), fc.integer({ min: 1, max: 3 })), {
      maxLength: 200,
      size: 'max',
    });
    fc.assert(
      fc.property(steps, fc.constantFrom(100, 110, 125, 200), (steps, percent) => {
        const ring = new HashRing(['fixed', ...names(3)], { virtualNodes: 8, backend });
        const balancer = ring.balancer({ loadFactor: percent / 100 });
        const held = [];
        const loadOf = (node) => held.filter((other) => other === node).length;
        for (const [action, i, weight] of steps) {
          if (action === 'add') ring.add(`node-${i}`, weight);
          if (action === 'remove') ring.remove(`node-${i}`);
          if (action === 'release' && i < held.length) balancer.release(held.splice(i, 1)[0]);
          if (action !== 'acquire') continue;
          const total = sum(ring.nodes.map(loadOf)) + 1;
          const totalWeight = sum(ring.nodes.map((node) => ring.weightOf(node)));
          const bound = (node) => Math.ceil((percent * total * ring.weightOf(node)) / (100 * totalWeight));
          const expected = ring.getReplicas(i, ring.size).find((node) => loadOf(node) < bound(node));
          expect(balancer.acquire(i)).toBe(expected);
          held.push(expected);
          expect(balancer.loadOf(expected)).toBe(loadOf(expected));
        }
      })
    );
  });

  test.each([
    [undefined, 125],
    [1, 100],
    [1.1, 110],
  ])('with a loadFactor of %s, one hot key loads no node past %i%% of the mean', (loadFactor, bound) => {
    const ring = new HashRing(names(10), { backend });
    const balancer = ring.balancer({ loadFactor });
    range(1000, () => balancer.acquire('hot'));
    expect(Math.max(...ring.nodes.map((node) => balancer.loadOf(node)))).toBe(bound);
  });

  test('gives each key to its owner while there is no load', () => {
    const ring = new HashRing(names(10), { backend });
    const balancer = ring.balancer();
    for (const key of range(200)) {
      expect(balancer.acquire(key)).toBe(ring.get(key));
      balancer.release(ring.get(key));
    }
  });

  test('refuses bad input, and keeps its loads', () => {
    const ring = new HashRing(['a'], { backend });
    for (const loadFactor of [0.99, NaN, Infinity, '2'])
      expect(() => ring.balancer({ loadFactor })).toThrow(/loadFactor/);
    const balancer = ring.balancer();
    expect(() => balancer.release('a')).toThrow(/not yet released, got "a"/);
    balancer.acquire('key');
    expect(() => balancer.acquire(undefined)).toThrow(/key must be/);
    expect(() => balancer.release(undefined)).toThrow(/node must be a string/);
    ring.remove('a');
    expect(() => balancer.acquire('key')).toThrow(/ring is empty/);
    expect(balancer.loadOf('a')).toBe(1);
  });
});

test('a balancer keeps no room for ketama servers that have no points', () => {
  const balancer = HashRing.ketama({ light: 1, heavy: 1000 }).balancer({ loadFactor: 1 });
  expect(new Set(range(5000, (key) => balancer.acquire(key)))).toEqual(new Set(['heavy']));
});
