import { BitArray } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BACKENDS, inFreshNode, randomSource, range } from '../support';

/** Whether the bit at a fraction of the length is set, given a random fraction. */
const PATTERNS = {
  empty: () => false,
  full: () => true,
  half: (_, chance) => chance < 0.5,
  sparse: (_, chance) => chance < 1e-4,
  'clustered at both ends': (place, chance) => (place < 0.01 || place > 0.99) && chance < 0.9,
};

const isIndexed = (bits) => bits.ranker?.current !== undefined;

/** Asks until the array has indexed itself, and sampled its set bits. */
function warm(bits) {
  for (let i = 0; i < 30; i++) bits.rank(bits.length);
  for (let i = 0; i < bits.length / 30_000; i++) bits.select(0);
}

/** Iteration does not use the index. Checks up to about `checks` set bits, and the bit after each. */
function expectAgreement(bits, checks) {
  const indexes = [...bits];
  const wrong = [];
  const stride = 2 * Math.floor(indexes.length / checks / 2) + 1;
  for (let n = indexes.length - 1; n >= 0; n -= stride) {
    const index = indexes[n];
    if (bits.select(n) !== index || bits.rank(index) !== n || bits.rank(index + 1) !== n + 1) wrong.push(n);
  }
  expect(wrong).toEqual([]);
  const { length } = indexes;
  expect([bits.rank(0), bits.rank(bits.length), bits.count(), bits.select(length)]).toEqual([0, length, length, -1]);
}

describe.each(BACKENDS)('%s', (backend) => {
  function make(length, pattern) {
    const random = randomSource(length);
    const bits = new BitArray(length, { backend });
    for (let i = 0; i < length; i++) if (PATTERNS[pattern](i / length, random() / 2 ** 32)) bits.set(i);
    return bits;
  }

  // The shortest indexed array, the edges of a cache line and of a group, and one with a WASM memory of its own.
  describe.each([2 ** 15, 2 ** 16 - 1, 2 ** 16, 2 ** 16 + 1, 2 ** 17 + 512, 2_100_300])('%d bits', (length) => {
    test.each(Object.keys(PATTERNS))('%s', (pattern) => {
      const bits = make(length, pattern);
      warm(bits);
      expect(isIndexed(bits)).toBe(true);
      expectAgreement(bits, 50_000);
    });
  });

  const CHANGES = {
    set: (bits, at) => bits.set(at),
    clear: (bits, at) => bits.set(Math.max(0, bits.nextSetBit(at)), false),
    toggle: (bits, at) => bits.toggle(at),
    setFew: (bits, at) => bits.setMany([at, at >> 1]),
    setMany: (bits, at) => bits.setMany(range(99, (i) => (at * i) % bits.length)),
    fill: (bits, at) => bits.fill(at % 2, at, Math.min(bits.length, at + 700)),
    not: (bits) => bits.not().andNot(new BitArray(bits.length - 999).fill(true)),
    resize: (bits, at) => bits.resize(400_000 + at),
    and: (bits, at) => bits.and(new BitArray(at).fill(true)),
    or: (bits, at) => bits.or(BitArray.from([at, at + 300_000])),
    xor: (bits, at) => bits.xor(BitArray.from([at])),
    andNot: (bits, at) => bits.andNot(new BitArray(at).fill(true)),
  };

  test('no change leaves the index stale', () => {
    const start = make(600_000, 'clustered at both ends');
    const step = fc.tuple(fc.constantFrom(...Object.keys(CHANGES)), fc.nat(), fc.boolean());
    const check = (steps) => {
      const bits = start.clone();
      for (const [name, at, warming] of steps) {
        if (warming) warm(bits);
        CHANGES[name](bits, at % bits.length);
        expectAgreement(bits, 40);
      }
    };
    const examples = Object.keys(CHANGES).map((name) => [[[name, 333_333, true]]]);
    fc.assert(fc.property(fc.array(step), check), { numRuns: 80, examples });
  });

  test('`not` alone drops the index', () => {
    const bits = make(70_000, 'sparse');
    warm(bits);
    expectAgreement(bits.not(), 40);
  });

  test('one query builds no index, and a large array keeps its index between single changes', () => {
    const bits = new BitArray(2e7, { backend });
    bits.rank(2e7);
    expect(isIndexed(bits)).toBe(false);
    for (let i = 1; i <= 1000; i++) expect(bits.set(i * 19_999).rank(2e7)).toBe(i);
    expect(isIndexed(bits)).toBe(true);
    for (let i = 1; i <= 1000; i++) expect(bits.toggle(5).select(999)).toBe((1000 - (i % 2)) * 19_999);
    expect(isIndexed(bits)).toBe(true);
    expectAgreement(bits, 1000);
  });

  test('the index takes at most 4% of the array', () => {
    const script = `
      const bits = new (require('bitloom').BitArray)(1e8, { backend: '${backend}' }).fill(true);
      const used = () => (gc(), gc(), process.memoryUsage().arrayBuffers);
      const before = used();
      for (let i = 0; i < 1e4; i++) bits.select(1e8 - 1 - i);
      console.log((used() - before) / bits.byteLength);`;
    const share = inFreshNode(script, ['--expose-gc']);
    expect(share).toBeGreaterThan(0.035);
    expect(share).toBeLessThanOrEqual(0.04);
  });
});

test('counts past 2^32 set bits', () => {
  const length = 2 ** 32 + 100_000;
  const bits = new BitArray(length).fill(true, 7);
  warm(bits);
  expect(isIndexed(bits)).toBe(true);
  for (const index of [7, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 32 + 300, length - 1]) {
    expect([bits.rank(index), bits.select(index - 7)]).toEqual([index - 7, index]);
  }
});
