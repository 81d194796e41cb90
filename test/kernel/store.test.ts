import { BloomFilter } from 'bitloom';
import { beforeAll, describe, expect, test } from 'vitest';
import { storePlanOf } from '../../src/filters/filter-store';
import { ADD, DELETE, TEST } from '../../src/kernel/abi/probing';
import { hashBatch } from '../../src/kernel/keys/batch';
import { COUNTING, PAGED, TEXTBOOK } from '../../src/kernel/probing/layouts';
import { Store } from '../../src/kernel/probing/store';
import { PageWindow } from '../../src/node/filter-file/page-window';
import { BACKENDS, range, sameBytes, sum } from '../support';
import { loadReference } from '../support/reference';

let reference;
beforeAll(async () => {
  reference = await loadReference();
});

const paged = (bits, visitsPerKey, probesPerVisit) => ({
  layout: 'paged',
  bits,
  visitsPerKey,
  probesPerVisit,
  seed: 5,
});
const textbook = (bits) => ({ layout: 'textbook', bits, visitsPerKey: 3, probesPerVisit: 1, seed: 5 });

/** The answers to a batch, which must add up to what the runs return. */
function probe(store, action, keys) {
  const answers = new Uint8Array(keys.length);
  let present = 0;
  hashBatch(store.hasher, keys, store.seed, 0, (count, first, digests) => {
    present += store.probeRun(action, digests, count, answers, first);
  });
  expect(present).toBe(sum(answers));
  return [...answers];
}

describe.each(BACKENDS)('%s', (backend) => {
  test.each([
    ['paged', PAGED, paged(512 * 12_345, 2, 3)],
    ['textbook', TEXTBOOK, textbook(512 * 12_345)],
    ['counting', COUNTING, paged(512 * 3456, 2, 3)],
  ])('a store in several windows is the store in one: %s', (_, layout, shape) => {
    const plan = storePlanOf(layout, shape);
    const whole = new Store(plan, backend);
    const split = new Store(plan, backend, { windowBytes: 72 * 4096 });
    expect(split.windows.length).toBeGreaterThan(2);
    const keys = range(3000, (i) => i % 2000);
    expect(probe(split, ADD, keys)).toEqual(probe(whole, ADD, keys));
    const addEach = (store) => range(300, (i) => store.probeKey(ADD, `${i % 200}`));
    expect(addEach(split)).toEqual(addEach(whole));
    expect(probe(split, TEST, range(4000))).toEqual(range(4000, (i) => +(i < 2000)));
    expect(range(4000, (i) => split.probeKey(TEST, i))).toEqual(range(4000, (i) => +(i < 2000)));
    if (layout === COUNTING) expect(probe(split, DELETE, range(2500))).toEqual(probe(whole, DELETE, range(2500)));
    expect([split.count(), split.share(split, Infinity)]).toEqual([whole.count(), whole.count() / shape.bits]);
    expect(sameBytes(Buffer.concat(split.parts), whole.parts[0])).toBe(true);
  });

  // The sizes are on both sides of the one from which kernels fetch ahead.
  test.each([300_000, 2_000_000])('every number of lines and probes gets the specified bits in %i bytes', (bytes) => {
    for (const [lines, probes] of range(8, (i) => [8 - i, (i % 7) + 1]).concat([
      [1, 7],
      [2, 5],
    ])) {
      const shape = paged(512 * Math.ceil(bytes / 64), lines, probes);
      const store = new Store(storePlanOf(PAGED, shape), backend);
      const [bits] = store.parts;
      // Nearly every bit is set, so that many absent keys fail on a single one.
      bits.fill(0xff).forEach((_, i) => (bits[i] ^= i % 5 ? 0 : 1 << i % 8));
      const keys = Int32Array.from(range(700, (i) => -i));
      const isSet = (bit) => (bits[bit >> 3] >> (bit & 7)) & 1;
      const expected = [...keys].map((key) => +reference.bitsOf(key, shape).every(isSet));
      expect(new Set(expected).size).toBe(2);
      expect(probe(store, TEST, keys)).toEqual(expected);
      expect([...keys].map((key) => store.probeKey(TEST, key))).toEqual(expected);
      bits.fill(0);
      probe(store, ADD, keys);
      const wanted = new Set([...keys].flatMap((key) => reference.bitsOf(key, shape)));
      expect([store.count(), [...wanted].every(isSet)]).toEqual([wanted.size, true]);
    }
  });

  test.each([
    [PAGED, paged(2 ** 41 - 512, 2, 3)],
    [TEXTBOOK, textbook(2 ** 41 - 512)],
  ])('the last pages of the largest filter get the specified bits: %#', (layout, shape) => {
    const firstPage = 2 ** 26 - 2 ** 15;
    const window = new PageWindow(storePlanOf(layout, shape), 2 ** 15, backend);
    window.moveTo(firstPage);
    const keys = range(20_000);
    probe(window, ADD, keys);
    const bits = keys.flatMap((key) => reference.bitsOf(key, shape).map((bit) => bit - firstPage * 32768));
    const inside = new Set(bits.filter((bit) => bit >= 0));
    expect(inside.size).toBeGreaterThan(10);
    expect([...inside].every((bit) => window.bytes[bit >>> 3] & (1 << (bit & 7)))).toBe(true);
    expect(window.count()).toBe(inside.size);
  });

  test('500 million keys of capacity pass 2^32 bits without aliasing', () => {
    const filter = new BloomFilter({ capacity: 5e8, backend });
    expect(filter.bits).toBeGreaterThan(2 ** 32);
    filter.addMany(range(20_000));
    expect([sum(filter.hasMany(range(20_000))), sum(filter.hasMany(range(40_000)))]).toEqual([20_000, 20_000]);
    expect(filter.estimateSize() / 20_000).toBeCloseTo(1, 2);
    expect(filter.estimateErrorRate()).toBeLessThan(1e-9);
  });
});
