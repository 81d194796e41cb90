import { RandomPool } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { inFreshNode, randomSource, range } from '../support';

const MAKERS = {
  objects: (i) => ({ i }),
  functions: (i) => () => i,
  strings: (i) => `member ${i}`,
  bigints: (i) => BigInt(i),
  symbols: (i) => Symbol(i),
};

/** A deletion from a `Map` leaves an entry in the key's hash chain, which each later insertion of it walks past. */
function mapDeletionsIn(work) {
  const original = Map.prototype.delete;
  let deletions = 0;
  Map.prototype.delete = function (key) {
    deletions++;
    return original.call(this, key);
  };
  try {
    work();
  } finally {
    Map.prototype.delete = original;
  }
  return deletions;
}

describe.each(Object.keys(MAKERS))('a pool of %s', (kind) => {
  it.each([1, 2, 16, 50])('leaves few deleted entries behind when %d members keep coming and going', (busy) => {
    const members = range(5000, MAKERS[kind]);
    const pool = new RandomPool(members);
    let changes = 0;
    const churn = () => {
      for (let i = 0; i < 20_000; i++) changes += pool.delete(members[i % busy]) + pool.insert(members[i % busy]);
    };
    expect(mapDeletionsIn(churn) / busy).toBeLessThan(150);
    expect([changes, pool.size]).toEqual([40_000, 5000]);
  });

  it('follows a Set while members turn busy and back', () => {
    const members = range(600, MAKERS[kind]);
    const check = (seed, phases) => {
      const random = randomSource(seed);
      const pool = new RandomPool(members, { seed });
      const model = new Set(members);
      let wrong = 0;
      for (const span of phases) {
        for (let i = 0; i < 3000; i++) {
          const member = members[random() % span];
          if (i % 50 === 0 && pool.size > 0) wrong += !model.delete(pool.popRandom());
          else if (random() % 2) wrong += pool.insert(member) !== model.size < model.add(member).size;
          else wrong += pool.delete(member) !== model.delete(member);
        }
        wrong += members.filter((member) => pool.has(member) !== model.has(member)).length;
        wrong += [...pool].filter((member) => !model.has(member)).length;
      }
      expect([wrong, pool.size]).toEqual([0, model.size]);
    };
    fc.assert(fc.property(fc.nat(), fc.array(fc.constantFrom(1, 5, 600), { minLength: 4 }), check), { numRuns: 10 });
  });
});

it('a pool lets go of a deleted object at once, and of deleted strings in time', () => {
  const script = `
    const pool = new (require('bitloom').RandomPool)(Array.from({ length: 1000 }, () => ({})));
    const deleted = new WeakRef({});
    for (let i = 0; i < 500; i++) pool.insert(deleted.deref()) && pool.delete(deleted.deref());
    setImmediate(() => {
      gc();
      const collected = deleted.deref() === undefined;
      for (let i = 0; i < 5e4; i++) {
        const text = Buffer.alloc(1e4, i + ' ').toString();
        pool.insert(text);
        pool.delete(text);
      }
      gc();
      console.log(JSON.stringify([collected, process.memoryUsage().heapUsed < 2e7, pool.size]));
    });`;
  expect(inFreshNode(script, ['--expose-gc'])).toEqual([true, true, 1000]);
});
