import { HashTable } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { anyKey, BACKENDS, randomSource, range } from '../support';

/** A Map key that is equal for equal table keys. */
const modelKey = (key) => (typeof key === 'object' ? `bytes ${key}` : typeof key === 'string' ? `text ${key}` : key);

const KEY_MAKERS = {
  integers: (i) => i - 1000,
  'wide integers': (i) => (i % 2 ? -1 : 1) * ((i >> 3) * 2 ** 32 + (i & 7) * 2 ** 29) + 0,
  strings: (i) => `${'é吉'[i & 1]}${'x'.repeat(i % 23)}${i}`,
  mixed: (i) => [i >> 2, BigInt(i >> 2), `${i >> 2}`, 2 ** 40 + i][i & 3],
};

const valueOf = (draw) => [draw >> 3, draw >> 3, draw / 3, 0, -0, -(2 ** 31), `${draw}`, undefined][draw & 7];

function same(actual, expected) {
  // `expect` is too slow to call a million times.
  if (!Object.is(actual, expected)) expect(actual).toBe(expected);
}

/** Runs one table and one Map, each with an iterator that is stepped now and then, through phases of growth and decay. */
function compare(table, makeKey, keyCount, steps) {
  const next = randomSource(keyCount);
  const model = new Map();
  let iterators = [table.entries(), model.entries()];
  const stepIterators = () => {
    const [ours, theirs] = iterators.map((iterator) => iterator.next());
    same(ours.done, theirs.done);
    same(ours.value?.[0], theirs.value?.[0]);
    same(ours.value?.[1], theirs.value?.[1]);
    if (ours.done) iterators = [table.entries(), model.entries()];
    return ours.done;
  };
  for (const setsIn16 of [13, 0, 0, 8, 13]) {
    for (let step = 0; step < steps; step++) {
      const key = makeKey(next() % keyCount);
      const action = next() & 15;
      if (action < setsIn16) {
        const value = valueOf(next());
        table.set(key, value);
        model.set(key, value);
      } else if (action < 14) {
        same(table.delete(key), model.delete(key));
      } else if (action < 15) {
        same(table.get(key), model.get(key));
        same(table.has(key), model.has(key));
      } else {
        stepIterators();
      }
    }
    expect(table.size).toBe(model.size);
    for (const [key, value] of model) same(table.get(key), value);
  }
  while (!stepIterators());
  while (!stepIterators());
}

describe.each(BACKENDS)('HashTable on %s', (backend) => {
  it('acts as a Map on any keys and values', () => {
    const steps = fc.array(fc.tuple(fc.nat(9), fc.nat(), fc.oneof(fc.double(), fc.integer(), fc.object())), {
      maxLength: 200,
      size: 'max',
    });
    fc.assert(
      fc.property(fc.array(anyKey, { minLength: 1, maxLength: 40, size: 'max' }), steps, (keys, actions) => {
        const table = new HashTable(null, { backend });
        const model = new Map();
        for (const [action, pick, value] of actions) {
          const key = keys[pick % keys.length];
          if (action < 7) {
            table.set(key, value);
            model.set(modelKey(key), [key, value]);
          } else {
            same(table.delete(key), model.delete(modelKey(key)));
          }
          same(table.get(key), model.get(modelKey(key))?.[1]);
        }
        expect([...table]).toEqual([...model.values()]);
      }),
      { numRuns: 40 }
    );
  });

  it.each(Object.keys(KEY_MAKERS))('acts as a Map on %s while it grows, shrinks and is iterated', (kind) => {
    for (const keyCount of [3, 12, 90, 700, 20_000]) {
      compare(new HashTable(null, { backend }), KEY_MAKERS[kind], keyCount, 2 * keyCount + 1000);
    }
  });
});

describe('a large HashTable', () => {
  it('acts as a Map past the size at which it queues sets', () => {
    compare(new HashTable(), KEY_MAKERS.integers, 150_000, 250_000);
  });

  it('shows the latest sets to whatever is called next', () => {
    const table = new HashTable(range(100_000, (i) => [i, i]));
    const values = table.values();
    expect(table.set(-1, 1).set(-1, 2).get(-1)).toBe(2);
    expect(table.set(-2, 1).has(-2)).toBe(true);
    expect(table.set(-3, 1).size).toBe(100_003);
    expect(table.set(-4, 1).delete(-4)).toBe(true);
    expect(table.set(-5, 1).set(-5, 'text').get(-5)).toBe('text');
    expect(() => table.set(-6, 1).set(0.5, 1)).toThrow(RangeError);
    expect([...table.set('last but one', 1).set(-7, 1).keys()].slice(-3)).toEqual([-6, 'last but one', -7]);
    expect(values.next().value).toBe(0);
    table.set(1, 0.25);
    expect(values.next().value).toBe(0.25);
    table.set(-8, 1).clear();
    expect([...table]).toEqual([]);
  });
});
