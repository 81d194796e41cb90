import { BitArray, createXxhash64, HashFamily, HashRing, HashTable, RandomPool, xxhash32 } from 'bitloom';
import { inspect } from 'util';
import { describe, expect, it } from 'vitest';
import { BACKENDS } from '../support';

const SECRET = 'the key of another structure';

/** Whether the secret is in any buffer that own properties lead to, hidden ones included. */
function leadsToSecret(value, seen = new Set()) {
  if (Object(value) !== value || seen.has(value)) return false;
  seen.add(value);
  if (ArrayBuffer.isView(value)) return leadsToSecret(value.buffer, seen);
  if (inspect(value, { depth: -1 }).includes('ArrayBuffer')) return Buffer.from(value).includes(SECRET);
  const items = typeof value.values === 'function' ? [...value.values()] : [];
  const fields = Object.values(Object.getOwnPropertyDescriptors(value)).map((field) => field.value);
  return [...items, ...fields].some((child) => leadsToSecret(child, seen));
}

describe.each(BACKENDS)('on %s', (backend) => {
  const structures = {
    BitArray: [() => BitArray.from([1], 99, { backend }), []],
    HashFamily: [() => new HashFamily({ count: 2, range: 9, backend }), ['count', 'range', 'seed', 'backend']],
    HashRing: [() => new HashRing(['a'], { backend }), []],
    'a ketama ring': [() => HashRing.ketama(['a'], { backend }), []],
    Balancer: [() => new HashRing(['a'], { backend }).balancer(), ['loadFactor']],
    StreamingHash: [() => createXxhash64().update('a'), ['algorithm']],
    HashTable: [() => new HashTable([['a', 1]], { backend }), []],
    RandomPool: [() => new RandomPool(['a'.repeat(20_000), {}], { backend }), []],
  };

  it.each(Object.keys(structures))('%s shows only what is public', (name) => {
    const [make, keys] = structures[name];
    const structure = make();
    expect(Object.keys(structure)).toEqual(keys);
    expect(inspect(structure, { depth: null })).toMatch(/^\w+ \{ .{1,70} \}$/);
    xxhash32(SECRET);
    new HashTable(null, { backend }).has(SECRET);
    expect(leadsToSecret(structure)).toBe(false);
  });

  it('the search does find a key that a structure holds', () => {
    expect(leadsToSecret(new HashTable([[SECRET, 1]], { backend }))).toBe(true);
  });
});
