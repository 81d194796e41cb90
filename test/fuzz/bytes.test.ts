import { BloomFilter } from 'bitloom';
import { readFileSync } from 'fs';
import { describe, expect, test } from 'vitest';
import { BACKENDS, KEY_OPTIONS } from '../support';
import { fuzz, withinMemory, withinTime } from './harness';
import { damageBytes, forge, forgeFormat1 } from './mutations';
import { expectSameBytes, expectUsable, FOREIGN, SEALED } from './samples';

const readerOf = (Type) => (bytes, round) =>
  Type.fromBytes(bytes, { backend: BACKENDS[round & 1], ...KEY_OPTIONS[Type.name] });

describe.each(Object.entries(SEALED))('%s.fromBytes', (_, [Type, samples]) => {
  const saved = samples.map((sample) => Buffer.from(sample.toBytes()));

  test('refuses every accident', async () => {
    const { refused } = await fuzz({
      rounds: 400,
      mutate: (random) => damageBytes(random, random.pick(saved)),
      read: readerOf(Type),
      check: (__, input) => expect(saved.some((bytes) => bytes.equals(input))).toBe(true),
    });
    expect(refused).toBeGreaterThan(300);
  });

  test('loads a header with valid checksums exactly, or refuses it', async () => {
    const { loaded, refused } = await fuzz({
      rounds: 600,
      mutate: (random) => forge(random, random.pick(saved)),
      read: readerOf(Type),
      check(structure, input) {
        expectSameBytes(structure, input);
        expectUsable(structure);
      },
    });
    expect(Math.min(loaded, refused)).toBeGreaterThan(40);
  });
});

describe.each([
  ['BitArray', 'format/golden/v1.bits'],
  ['BloomFilter', 'format/golden/v1-paged.bloom'],
  ['BloomFilter', 'format/golden/v1-textbook.bloom'],
  ['CountingBloomFilter', 'filters/golden/v1-counting.bloom'],
  ['ScalableBloomFilter', 'filters/golden/v1-scalable.bloom'],
])('%s.fromBytes of %s', (name, file) => {
  const saved = readFileSync(`test/${file}`);
  const read = readerOf(SEALED[name][0]);

  test('refuses every accident', async () => {
    const check = (_, input) => expect(saved.equals(input)).toBe(true);
    expect(
      (await fuzz({ rounds: 200, mutate: (random) => damageBytes(random, saved), read, check })).refused
    ).toBeGreaterThan(150);
  });

  test('loads a forged header as something usable, or refuses it', async () => {
    const mutate = (random) => forgeFormat1(random, saved);
    const { loaded, refused } = await fuzz({ rounds: 300, mutate, read, check: expectUsable });
    expect(Math.min(loaded, refused)).toBeGreaterThan(15);
  });
});

// These formats have no checksums, so damage to their bits makes another valid filter.
test.each(Object.entries(FOREIGN))(
  '%s.fromBytes loads what the bytes say, or refuses them',
  async (_, [Type, samples]) => {
    const { loaded, refused } = await fuzz({
      rounds: 800,
      mutate: (random) => damageBytes(random, random.pick(samples).toBytes()),
      read: readerOf(Type),
      check(filter, input) {
        expectSameBytes(filter, input);
        expectUsable(filter);
      },
    });
    expect(Math.min(loaded, refused)).toBeGreaterThan(40);
  }
);

test('the harness notices a hang, a huge allocation and another error', async () => {
  const hang = () => {
    for (;;);
  };
  expect(() => withinTime(hang, 20)).toThrow(/timed out/);
  for (const backend of BACKENDS) {
    await expect(withinMemory(() => new BloomFilter({ capacity: 1e8, backend }))).rejects.toThrow(/asked for/);
  }
  await expect(fuzz({ rounds: 1, mutate: () => 5, read: readerOf(BloomFilter) })).rejects.toThrow(/TypeError/);
});
