import { RandomPool } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { anyString, BACKENDS, randomSource, range } from '../support';

/** The textbook pool, whose order the real one must keep. */
class Model {
  items: unknown[] = [];
  positions = new Map();

  insert(item) {
    if (this.positions.has(item)) return false;
    this.positions.set(item, this.items.push(Object.is(item, -0) ? 0 : item) - 1);
    return true;
  }

  delete(item) {
    if (!this.positions.has(item)) return false;
    const last = this.items[this.items.length - 1];
    this.items[this.positions.get(item)] = last;
    this.positions.set(last, this.positions.get(item));
    this.items.pop();
    return this.positions.delete(item);
  }
}

function step(pool, model, action, item) {
  let agrees;
  if (action === 'pop') agrees = model.items.length > 0 ? model.delete(pool.popRandom()) : pool.size === 0;
  else if (action === 'has') agrees = pool.has(item) === model.positions.has(item);
  else agrees = pool[action](item) === model[action](item);
  // `expect` is too slow to call a million times.
  if (!agrees || pool.size !== model.items.length) throw new Error(`${action} differs for ${String(item)}`);
}

function expectSameOrder(pool, model) {
  const members = [...pool];
  expect(members.length).toBe(model.items.length);
  expect(members.findIndex((item, i) => !Object.is(item, model.items[i]))).toBe(-1);
}

const ITEM_MAKERS = {
  integers: (i) => i - 500,
  strings: (i) => `${'é吉\ud800\ud801'[i & 3]}${i >> 2}`,
  mixed: (i) => [i, `${i - 1}`, i + 0.5, 2 ** 40 + i, BigInt(i), { i }, `${i}`.padEnd(90 + (i % 13)), -i][i & 7],
};

describe.each(BACKENDS)('RandomPool on %s', (backend) => {
  it('acts as a Set on any values', () => {
    const odd = fc.constantFrom(0, -0, NaN, undefined, null, false, 1, 1n, '1', '__proto__', Infinity, Symbol.iterator);
    const long = fc.constantFrom(96, 97, 16_383, 16_384, 100_000).map((length) => 'x'.repeat(length));
    const items = fc.array(fc.oneof(odd, anyString, long, fc.double(), fc.integer(), fc.object()), { minLength: 1 });
    const action = fc.constantFrom('insert', 'insert', 'insert', 'delete', 'has', 'pop');
    fc.assert(
      fc.property(items, fc.array(fc.tuple(action, fc.nat()), { maxLength: 80, size: 'max' }), (values, steps) => {
        const pool = new RandomPool(null, { seed: 1, backend });
        const model = new Model();
        for (const [name, pick] of steps) step(pool, model, name, values[pick % values.length]);
        expectSameOrder(pool, model);
      })
    );
  });

  // The backend hashes nothing but strings.
  const kinds = backend === 'wasm' ? Object.keys(ITEM_MAKERS) : ['strings'];

  it.each(kinds)('keeps track of %s from empty to large and back, twice', (kind) => {
    const items = range(200_000, ITEM_MAKERS[kind]);
    const next = randomSource(7);
    const pool = new RandomPool(null, { seed: 2, backend });
    const model = new Model();
    const run = (actions) => step(pool, model, actions[next() % actions.length], items[next() % items.length]);
    for (let round = 0; round < 2; round++) {
      while (pool.size < 70_000) run(['insert', 'insert', 'insert', 'insert', 'insert', 'delete', 'has']);
      expectSameOrder(pool, model);
      while (pool.size > 10) run(['pop', 'pop', 'pop', 'pop', 'delete', 'insert']);
      expectSameOrder(pool, model);
    }
  });
});
