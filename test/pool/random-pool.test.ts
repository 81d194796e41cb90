import { RandomPool } from 'bitloom';
import { buildSync } from 'esbuild';
import { describe, expect, it } from 'vitest';
import { drawsFor } from '../../src/pool/draws';
import { BACKENDS, inFreshNode, range, sum } from '../support';

function tally(count, draw) {
  const counts = new Map();
  for (let i = 0; i < count; i++) {
    const outcome = draw();
    counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  }
  return counts;
}

/** Pearson's test, at about one false alarm in 30,000 (four deviations in the Wilson-Hilferty approximation). */
function expectUniform(counts, outcomes) {
  expect(counts.size).toBe(outcomes);
  const expected = sum([...counts.values()]) / outcomes;
  const chiSquare = sum([...counts.values()].map((count) => (count - expected) ** 2 / expected));
  const variance = 2 / (9 * (outcomes - 1));
  expect(chiSquare).toBeLessThan((outcomes - 1) * (1 - variance + 4 * Math.sqrt(variance)) ** 3);
}

describe.each(BACKENDS)('the draws of a RandomPool on %s', (backend) => {
  const seeded = (items, seed = 1) => new RandomPool(items, { seed, backend });

  it('come from the backend asked for', () => {
    const pool = seeded([1]);
    pool.clear();
    expect(pool.backend).toBe(backend);
  });

  it('are even after the first and last members are deleted', () => {
    const pool = seeded(range(10));
    pool.delete(0);
    pool.delete(9);
    const counts = tally(80_000, () => pool.getRandom());
    expect([...counts.keys()].sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    expectUniform(counts, 8);
  });

  it.each([3, 7, 1000])('are even among %d members', (size) => {
    const pool = seeded(range(size, (i) => `member ${i}`));
    const counts = tally(100_000, () => pool.getRandom());
    expectUniform(counts, size);
  });

  it('make every ordered sample equally likely, and leave the members as they were', () => {
    const pool = seeded(range(5));
    const counts = tally(30_000, () => pool.sample(3).join());
    expectUniform(counts, 5 * 4 * 3);
    expect([...pool]).toEqual(range(5));
    expect(pool.sample(5).sort()).toEqual(range(5));
    expect(pool.sample(0)).toEqual([]);
  });

  it('pop in every order equally often', () => {
    const pool = seeded([]);
    const counts = tally(12_000, () => {
      range(4, (i) => pool.insert(i));
      return range(4, () => pool.popRandom()).join();
    });
    expectUniform(counts, 24);
  });

  it('are even over consecutive seeds', () => {
    let seed = 0;
    const counts = tally(5000, () => seeded(range(8), seed++).getRandom());
    expectUniform(counts, 8);
  });

  it('follow sfc32 for a seed', () => {
    const wrap = (value) => BigInt.asUintN(32, value);
    let [a, b, c, counter] = [0n, 0xffffffffn, 0n, 1n];
    const outputs = range(32, () => {
      const output = wrap(a + b + counter++);
      [a, b, c] = [b ^ (b >> 9n), wrap(c * 9n), wrap(((c << 21n) | (c >> 11n)) + output)];
      return Number((output >> 1n) % 1000n);
    });
    const pool = seeded(range(1000), 0xffffffff);
    expect(range(20, () => pool.getRandom())).toEqual(outputs.slice(12));
  });
});

describe('RandomPool', () => {
  it('has no modulo bias', () => {
    // At this limit a plain remainder would make the first third twice as likely as the others.
    const draws = drawsFor(1, undefined);
    const counts = tally(30_000, () => draws.below(3 * 2 ** 29) >> 29);
    expectUniform(counts, 3);
  });

  it('draws differently in each run without a seed', () => {
    const script = `console.log(new (require('bitloom').RandomPool)(Array(1000).keys()).sample(6))`;
    expect(inFreshNode(script)).not.toEqual(inFreshNode(script));
  });

  it('gives undefined when empty', () => {
    const pool = new RandomPool([1, 'a', {}]);
    pool.clear();
    expect([pool.getRandom(), pool.popRandom(), pool.size, pool.has(1)]).toEqual([undefined, undefined, 0, false]);
  });

  it('tells apart in a large pool what Set does', () => {
    const items = [1, 1n, '1', -1n, 2n ** 64n - 1n, '\ud800', '\ud801', '\ufffd', 'Ł', 'A', 'A\x01', '', '\0'];
    const bytes = [Uint8Array.of(49), Uint8Array.of(49), '__proto__'];
    const pool = new RandomPool(range(70_000, (i) => `filler ${i}`));
    expect([...items, ...bytes].filter((item) => !pool.insert(item))).toEqual([]);
    expect([...items, ...bytes].filter((item) => pool.insert(item))).toEqual([]);
  });

  it('draws with the function given as random', () => {
    const fractions = [0, 0.5, 1 - 2 ** -53];
    const pool = new RandomPool(['a', 'b', 'c'], { random: () => fractions.shift() });
    expect(range(3, () => pool.getRandom())).toEqual(['a', 'b', 'c']);
  });

  it('keeps its members when random fails', () => {
    const fractions = [0.9, 1, NaN];
    const pool = new RandomPool(range(4), { random: () => fractions.shift() });
    expect(() => pool.sample(3)).toThrow('the result of random must be at least 0 and below 1, got 1');
    expect(() => pool.popRandom()).toThrow('got NaN');
    expect([...pool]).toEqual(range(4));
  });

  it('visits each remaining member once in a loop that changes it', () => {
    const pool = new RandomPool(range(6));
    const visited: unknown[] = [];
    for (const item of pool) {
      visited.push(item);
      pool.delete(item);
      pool.delete(3);
      pool.insert(item + 100);
    }
    expect(visited).toEqual([0, 1, 2, 4, 5]);
  });

  it('names a bad argument', () => {
    expect(() => new RandomPool([1, 2]).sample(3)).toThrow('n must be an integer from 0 to 2, got 3');
    expect(() => new RandomPool([1, 2]).sample(0.5)).toThrow(RangeError);
    expect(() => new RandomPool({ seed: 1 } as never)).toThrow('items must be');
    expect(() => new RandomPool([], { seed: -1 })).toThrow('seed must be an integer from 0 to 4294967295, got -1');
    expect(() => new RandomPool([], { random: 4 } as never)).toThrow('random must be a function, got 4');
    expect(() => new RandomPool([], { seed: 1, random: Math.random })).toThrow('seed must be left out');
    expect(() => new RandomPool([], { sede: 1 } as never)).toThrow('got "sede"');
  });

  it('is bundled without the filters or the table', () => {
    const bundle = (name) => {
      const stdin = { contents: `export { ${name} } from './dist/index.mjs'`, resolveDir: '.' };
      return buildSync({ stdin, bundle: true, write: false, format: 'esm' }).outputFiles[0].text;
    };
    const unwanted = /errorRate|hasLines|the table is full/;
    expect(bundle('BloomFilter')).toMatch(unwanted);
    expect(bundle('HashTable')).toMatch(unwanted);
    expect(bundle('RandomPool')).not.toMatch(unwanted);
  });
});

it('keeps bigints that differ only above bit 64 apart from each other and from their digits', () => {
  const members = Array.from({ length: 2000 }, (_, i) => BigInt(i - 1000) << 64n);
  const pool = new RandomPool([...members, ...members, (1n << 64n).toString(16)]);
  expect(pool.size).toBe(2001);
  expect(members.every((member) => pool.delete(member))).toBe(true);
  expect([...pool]).toEqual(['10000000000000000']);
});
