import { HashRing, HashTable } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { anyKey, BACKENDS, randomSource, range } from '../support';

/** A `Map` compares byte arrays by identity, so the model names them by their content. */
const nameOf = (key) => `${typeof key} ${typeof key === 'object' ? Buffer.from(key).toString('hex') : key}`;

const anyValue = fc.oneof(fc.integer(), fc.constantFrom(0, -0, -(2 ** 31), 0.5, undefined, null, 'text'));

/** `toEqual` is slow on long arrays. */
const firstDifference = (a, b) => (a.length === b.length ? a.findIndex((item, i) => !Object.is(item, b[i])) : 'length');

describe.each(BACKENDS)('%s', (backend) => {
  const create = () => new HashTable(null, { backend });

  it('batches of any keys follow a Map, in order', () => {
    const step = fc.tuple(fc.array(fc.tuple(fc.nat(), anyValue), { maxLength: 300, size: 'max' }), fc.array(fc.nat()));
    const check = (universe, steps) => {
      const table = create();
      const model = new Map();
      const keyAt = (i) => universe[i % universe.length];
      for (const [pairs, deletions] of steps) {
        const keys = pairs.map(([i]) => keyAt(i));
        const values = pairs.map((pair) => pair[1]);
        expect(table.setMany(keys, values)).toBe(table);
        keys.forEach((key, i) => model.set(nameOf(key), values[i]));
        for (const key of deletions.map(keyAt)) expect(table.delete(key)).toBe(model.delete(nameOf(key)));
        expect(table.getMany(universe)).toEqual(universe.map((key) => model.get(nameOf(key))));
        expect(table.hasMany(universe)).toEqual(Uint8Array.from(universe, (key) => +model.has(nameOf(key))));
      }
      expect(Array.from(table, ([key, value]) => [nameOf(key), value])).toEqual([...model]);
    };
    const universe = fc.array(anyKey, { minLength: 1, maxLength: 200, size: 'max' });
    fc.assert(fc.property(universe, fc.array(step, { maxLength: 4 }), check), { numRuns: 40 });
  });

  const MAKERS = {
    'small integers': (i) => i - 99,
    'large integers': (i) => i * (2 ** 32 + 1),
    strings: (i) => `key ${i}`,
    'long strings': (i) => `ключ ${i}`.padEnd(i % 99),
  };

  // The last key starts a resize of the index, and there are more strings than one group takes.
  it.each(Object.keys(MAKERS))('many %s are found before, during and after a resize', (kind) => {
    const count = 3 * 2 ** 15 + 1;
    const keys = range(count + 5000, MAKERS[kind]);
    const values = range(count, (i) => (i % 5 ? i : i + 0.5));
    const table = create().setMany(keys.slice(0, count), values);
    for (let i = 0; i < 100; i++) table.set(keys[i * 900], (values[i * 900] = -i));
    const expected = keys.map((_, i) => values[i]);
    for (let round = 0; round < 2; round++) expect(firstDifference(table.getMany(keys), expected)).toBe(-1);
    expect(table.hasMany(keys).indexOf(0)).toBe(count);
    expect(table.hasMany(keys).lastIndexOf(1)).toBe(count - 1);
    expect(firstDifference(keys.map(table.get, table), expected)).toBe(-1);
  });

  it('takes keys of any length among short ones', () => {
    const lengths = [5, 40_000, 49_151, 49_152, 3, 98_303, 98_304, 200_000, 0];
    const keys = lengths.flatMap((n) => ['a'.repeat(n), '€'.repeat(n + 1), new Uint8Array(n).fill(97)]);
    const values = range(keys.length);
    expect(keys.map((key) => create().setMany(keys, values).get(key))).toEqual(values);
    expect(new HashTable(keys.map((key, i) => [key, i])).getMany(keys)).toEqual(values);
  });

  it.each([Int16Array, Int32Array, Uint32Array, Float64Array, BigInt64Array, BigUint64Array])(
    'takes array %#',
    (Type) => {
      const keys = Type.from(range(300, randomSource(1)), Type.name.startsWith('Big') ? BigInt : Number).subarray(7);
      const values = Float64Array.from(range(keys.length));
      const table = create().setMany(keys, values);
      expect([...table]).toEqual([...new Map(Array.from(keys, (key, i) => [key, i]))]);
      expect(table.getMany(keys)).toEqual(Array.from(keys, (key) => table.get(key)));
    }
  );

  it('takes iterables, which may use the table, and sees the sets that were waiting', () => {
    const table = create().setMany(new Set(range(70_000)), range(70_000).values());
    function* keys() {
      for (let i = 0; i < 1300; i++) yield table.set(i, -i - 1) && i;
    }
    expect(table.getMany(keys())).toEqual(range(1300, (i) => -i - 1));
    expect(table.set(5, 1).setMany([5], [2]).get(5)).toBe(2);
    expect(table.set(-1, 1).hasMany(new Set([-1, -2]))).toEqual(Uint8Array.of(1, 0));
    expect([table.getMany([]), table.hasMany([])]).toEqual([[], new Uint8Array()]);
  });

  it('stores what a generator yielded before it threw', () => {
    const table = create();
    function* keys() {
      yield* range(600);
      throw new Error('the source broke');
    }
    expect(() => table.setMany(keys(), range(1000))).toThrow('the source broke');
    expect(table.size).toBe(600);
  });

  it('refuses bad batches, and keeps what it has', () => {
    const table = create().set('a', 1);
    for (const method of ['getMany', 'hasMany', 'setMany']) {
      for (const batch of ['ab', Buffer.from('ab'), 7, undefined]) {
        expect(() => table[method](batch, [1, 2])).toThrow(/batch must be an array or iterable/);
      }
      for (const key of [1.5, NaN, null, undefined, {}, 2n ** 64n])
        expect(() => table[method]([key], [1])).toThrow(/key/);
    }
    expect(() => table.setMany(['a', 'b'], [5])).toThrow('got 1 for 2 keys');
    expect(() => table.setMany(['a'], [5, 6])).toThrow('got 2 for 1 keys');
    expect(() => table.setMany(new Set(['a', 'b']), [5])).toThrow('got 1 for at least 2 keys');
    expect(() => table.setMany(new Set(), [5])).toThrow('got 1 for 0 keys');
    expect(() => table.setMany(['a', 'b'], 'xy')).toThrow(/values must be an array/);
    expect([...table]).toEqual([['a', 1]]);
  });
});

it('refuses a batch whose answers no array could hold', () => {
  const keys = new Int32Array(2e8);
  for (const owner of [new HashTable(), new HashRing(['a'])])
    expect(() => owner.getMany(keys)).toThrow(/split the batch/);
});
