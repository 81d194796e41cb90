import { BloomFilter } from 'bitloom';
import { describe, expect, test } from 'vitest';
import { BACKENDS } from '../support';
import { fuzz, withinMemory, withinTime } from './harness';
import { damageBytes, forge } from './mutations';
import { expectSameBytes, expectUsable, FOREIGN, SEALED } from './samples';

const readerOf = (Type) => (bytes, round) => Type.fromBytes(bytes, { backend: BACKENDS[round & 1] });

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
