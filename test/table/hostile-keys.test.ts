// These tests count the steps of searches, so they import the sources.
import { xxhash32 } from 'bitloom';
import { describe, expect, it } from 'vitest';
import { RandomPool } from '../../src/pool';
import { HashTable } from '../../src/table';
import { KeyHasher } from '../../src/table/key-hasher';
import { PLAIN, SlotIndex } from '../../src/table/slot-index';
import { BACKENDS, range } from '../support';

const PRIME1 = 0x9e3779b1;
const PRIME2_INVERSE = 0xb6c92f47;

/** 96 bytes. Each bit of `variant` adds a difference to a lane of XXH32, which the lane's next word cancels. */
function collidingKey(variant) {
  const words = new Int32Array(24);
  for (let bit = 0; bit < 12; bit++) {
    if (!((variant >> bit) & 1)) continue;
    const word = (bit >> 2) * 8 + (bit & 3);
    words[word] = Math.imul(1 << 19, PRIME2_INVERSE);
    words[word + 4] = Math.imul(-PRIME1, PRIME2_INVERSE);
  }
  return Buffer.from(words.buffer);
}

const colliding = range(4096, collidingKey);
const collidingStrings = colliding.map((key) => key.toString('latin1'));

/** How often `work` steps from one slot to the next. */
function stepsOf(work) {
  const prototype = SlotIndex.prototype as unknown as { after(...args): number };
  const { after } = prototype;
  let steps = 0;
  prototype.after = function (...args) {
    steps++;
    return after.apply(this, args);
  };
  try {
    work();
  } finally {
    prototype.after = after;
  }
  expect(steps).toBeGreaterThan(0);
  return steps;
}

describe.each(BACKENDS)('keys that collide in XXH32 under any seed, on %s', (backend) => {
  it('do collide', () => {
    for (const seed of [0, 1, 0xdeadbeef]) expect(new Set(colliding.map((key) => xxhash32(key, seed))).size).toBe(1);
  });

  it('cost a table a bounded number of steps each', () => {
    for (const keys of [colliding, collidingStrings]) {
      const table = new HashTable(null, { backend });
      expect(stepsOf(() => keys.forEach((key, i) => table.set(key, i))) / keys.length).toBeLessThan(200);
      keys.forEach((key, i) => i % 8 < 7 && table.delete(key));
      keys.forEach((key, i) => i % 8 === 7 && table.set(key, -i));
      expect(keys.map((key) => table.get(key))).toEqual(keys.map((_, i) => (i % 8 < 7 ? undefined : -i)));
      expect(table.size).toBe(512);
    }
  });

  it('are stored and found in batches', () => {
    const table = new HashTable(null, { backend });
    expect(stepsOf(() => table.setMany(collidingStrings, range(4096))) / 4096).toBeLessThan(200);
    collidingStrings.slice(0, 20).forEach((key) => table.delete(key));
    const expected = range(4096, (i) => (i < 20 ? undefined : i));
    expect([table.getMany(collidingStrings), collidingStrings.map((key) => table.get(key))]).toEqual([
      expected,
      expected,
    ]);
  });

  it('cost a large pool a bounded number of steps each', () => {
    const pool = new RandomPool(range(70_000), { backend });
    expect(stepsOf(() => collidingStrings.forEach((key) => pool.insert(key))) / 4096).toBeLessThan(200);
    expect(collidingStrings.filter((key, i) => i % 2 === 0 && pool.delete(key))).toHaveLength(2048);
    expect(collidingStrings.map((key) => pool.has(key))).toEqual(range(4096, (i) => i % 2 === 1));
  });
});

describe('a HashTable', () => {
  it('hashes under secrets of its own', () => {
    const hashers = range(4, () => new KeyHasher(undefined));
    expect(new Set(hashers.map((hasher) => hasher.hashInt32(1))).size).toBe(4);
    expect(new Set(hashers.map((hasher) => hasher.hashExact('a'))).size).toBe(4);
  });

  it.each([1, 2 ** 16, 2 ** 32, 2 ** 32 + 1, 2 ** 38])('spreads the multiples of %d', (stride) => {
    const entries = range(20_000, (i) => [i * stride, i]);
    expect(stepsOf(() => new HashTable(entries)) / entries.length).toBeLessThan(30);
  });

  it('is copied in the order of iteration at the usual cost', () => {
    const source = new HashTable(range(50_000, (i) => [i % 2 ? i : `${i}`, i]));
    expect(stepsOf(() => new HashTable(source)) / source.size).toBeLessThan(30);
  });

  it('moves few entries in any one operation, and finds all of them meanwhile', () => {
    const index = new SlotIndex(PLAIN);
    const hashOf = (i) => Math.imul(i, PRIME1);
    const count = 49_153;
    for (let i = 1; i <= count; i++) {
      index.first(hashOf(i));
      index.makeRoom();
      index.insert(i);
    }
    let lookups = 0;
    for (; index['resized']; lookups++) expect(index.first(hashOf(1 + lookups * 96))).toBe(1 + lookups * 96);
    expect(count / lookups).toBeLessThan(128);
  });
});
