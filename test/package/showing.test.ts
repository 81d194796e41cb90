import { BitArray, BloomFilter, HashFamily, HashRing, HashTable, RandomPool, xxhash32 } from 'bitloom';
import { inspect } from 'util';
import { describe, expect, it } from 'vitest';

describe('console.log', () => {
  it.each([
    [new BloomFilter({ bits: 80, hashes: 2, seed: 5 }), 'BloomFilter { byteLength: 10, seed: 5, backend: "wasm" }'],
    [new BitArray(9, { backend: 'js' }), 'BitArray { length: 9, backend: "js" }'],
    [new HashRing(['a', 'b']), 'HashRing { size: 2, backend: "wasm" }'],
    [new HashTable([['a', 1]]), 'HashTable { size: 1, backend: "wasm" }'],
    [new RandomPool([1, 2, 3]), 'RandomPool { size: 3, backend: "wasm" }'],
  ])('shows structure %# in one line', (structure, line) => expect(inspect(structure, { depth: null })).toBe(line));
});

describe('JSON', () => {
  it('carries a table and a pool back to their constructors', () => {
    const entries = Object.entries({ a: 1, b: [2] });
    expect([...new HashTable(JSON.parse(JSON.stringify(new HashTable(entries))))]).toEqual(entries);
    expect([...new RandomPool(JSON.parse(JSON.stringify(new RandomPool(['a', 1]))))]).toEqual(['a', 1]);
  });

  it.each([1n, Uint8Array.of(1)])('refuses table key %# rather than change it', (key) => {
    expect(() => JSON.stringify(new HashTable([[key, 1]]))).toThrow('a key in JSON must be a string or a number');
  });

  it('of an object without a saved form holds nothing of the keys that others hashed', () => {
    const holders = [new HashFamily({ count: 2, range: 9 }), new HashRing(['a']).balancer()];
    const before = JSON.stringify(holders);
    xxhash32('a secret');
    expect(JSON.stringify(holders) === before).toBe(true);
  });

  it('loads from a file that an editor gave a BOM, and tells when it was read as bytes', () => {
    const text = JSON.stringify(new HashRing(['a']));
    expect(HashRing.fromJSON(`\ufeff${text}\r\n`).nodes).toEqual(['a']);
    expect(() => HashRing.fromJSON(Buffer.from(text))).toThrow("read a JSON file as 'utf8'");
  });
});
