import { RandomPool } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { inFreshNode, range } from '../support';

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
  it('leaves nothing behind when one member is deleted and inserted over and over', () => {
    const members = range(5000, MAKERS[kind]);
    const pool = new RandomPool(members);
    let changes = 0;
    const churn = () => members.forEach(() => (changes += pool.delete(members[7]) + pool.insert(members[7])));
    expect([mapDeletionsIn(churn), changes, pool.size]).toEqual([0, 10_000, 5000]);
  });

  it('follows a Set as it fills and empties', () => {
    const members = range(60, MAKERS[kind]);
    const check = (rounds) => {
      const pool = new RandomPool();
      const model = new Set();
      for (const [inserting, picks] of rounds) {
        for (const member of picks.map((i) => members[i])) {
          if (inserting) expect(pool.insert(member)).toBe(model.size < model.add(member).size);
          else expect(pool.delete(member)).toBe(model.delete(member));
        }
        expect(members.map((member) => pool.has(member))).toEqual(members.map((member) => model.has(member)));
      }
    };
    const round = fc.tuple(fc.boolean(), fc.shuffledSubarray(range(60)));
    fc.assert(fc.property(fc.array(round), check), { numRuns: 25 });
  });
});

it('a pool lets go of a deleted object at once, and of deleted strings in time', () => {
  const script = `
    const pool = new (require('bitloom').RandomPool)([{}, {}, 'stays']);
    const deleted = new WeakRef({});
    pool.insert(deleted.deref());
    pool.delete(deleted.deref());
    for (let i = 0; i < 1e4; i++) {
      const text = Buffer.alloc(1e4, i + ' ').toString();
      pool.insert(text);
      pool.delete(text);
    }
    setImmediate(() => {
      gc();
      console.log(JSON.stringify([deleted.deref() === undefined, process.memoryUsage().heapUsed < 2e7, pool.size]));
    });`;
  expect(inFreshNode(script, ['--expose-gc'])).toEqual([true, true, 3]);
});

it('a pool keeps track of more objects than one WeakMap takes', () => {
  const members = range(2 ** 20 + 500, MAKERS.objects);
  const pool = new RandomPool(members);
  const moved = [...members.slice(0, 300), ...members.slice(-300)];
  expect(moved.every((member) => pool.delete(member) && !pool.has(member))).toBe(true);
  expect(moved.reverse().every((member) => pool.insert(member))).toBe(true);
  expect([...members.slice(0, 600), ...members.slice(-600)].every((member) => pool.delete(member))).toBe(true);
  expect(pool.size).toBe(members.length - 1200);
});
