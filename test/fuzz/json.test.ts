import { HashRing, xxhash32 } from 'bitloom';
import { expect, test } from 'vitest';
import { littleEndian } from '../filters/models';
import { BACKENDS } from '../support';
import { fuzz } from './harness';
import { damageText, damageValue } from './mutations';
import { FOREIGN, SEALED } from './samples';

const RINGS = [
  new HashRing(),
  new HashRing({ a: 1, b: 2.5, ['__proto__']: 1 }, { virtualNodes: 20, seed: 3 }),
  HashRing.ketama(['10.0.0.1:11211', '10.0.0.2:11211'], { flavor: 'libketama' }),
  HashRing.ketama({ 'a:1': { weight: 2, vnodes: 5 }, 'b:2': 1 }, { defaultPort: 1 }),
];

const readerOf = (Type) => (json, round) => Type.fromJSON(json, { backend: BACKENDS[round & 1] });

test.each(Object.entries({ ...SEALED, ...FOREIGN, HashRing: [HashRing, RINGS] }))(
  '%s.fromJSON loads what was saved, or refuses it',
  async (_, [Type, samples]) => {
    const saved = samples.map((sample) => JSON.stringify(sample));
    const { refused } = await fuzz({
      rounds: 400,
      mutate(random) {
        const text = random.pick(saved);
        return random.below(2) ? damageText(random, text) : damageValue(random, JSON.parse(text));
      },
      read: readerOf(Type),
      check: (structure) => expect(saved.includes(JSON.stringify(structure))).toBe(true),
    });
    expect(refused).toBeGreaterThan(300);
  }
);

/** Gives a saved ring the checksum of its values, if it is still whole enough to have one. */
function reseal(saved) {
  try {
    const nodes = saved.nodes.flatMap(({ name, weight, vnodes = 0 }) => [name, weight, vnodes]);
    const checksum = [saved.placement, ...Object.values(saved.options), ...nodes].reduce(
      (seed, value) => xxhash32(typeof value === 'number' ? littleEndian(Float64Array, value) : value, seed),
      0
    );
    return { ...saved, checksum };
  } catch {
    return saved;
  }
}

test('HashRing.fromJSON loads values with a valid checksum exactly, or refuses them', async () => {
  const { loaded, refused } = await fuzz({
    rounds: 1000,
    mutate: (random) => reseal(damageValue(random, random.pick(RINGS).toJSON())),
    read: readerOf(HashRing),
    check(ring, { nodes, options }) {
      expect(ring.nodes.map((name) => [name, ring.weightOf(name)])).toEqual(
        nodes.map((node) => [node.name, typeof node.weight === 'number' ? node.weight : 1])
      );
      // A ring of millions of points is valid, and only its first lookup builds them.
      const numbers = [options, ...nodes].flatMap(Object.values).filter((value) => typeof value === 'number');
      if (Math.max(...numbers) <= 255 && nodes.length > 0) expect(ring.nodes).toContain(ring.get('key'));
    },
  });
  expect(Math.min(loaded, refused)).toBeGreaterThan(40);
});
