import { BinaryFuseFilter, filterFromStream } from 'bitloom';
import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { createRequire } from 'module';
import { tmpdir } from 'os';
import { join } from 'path';
import { afterAll, expect, test } from 'vitest';
import { BACKENDS, range } from '../support';
import { answersOf, savedFuse } from '../support/fuse-reference';
import { fuzz } from './harness';
import { damageBytes, damageText, forge } from './mutations';
import { expectSameBytes, KEYS } from './samples';

// Vite refuses the way in which the ES module finds its worker.
const { openFilter } = createRequire(import.meta.url)('bitloom/node');

const folder = mkdtempSync(join(tmpdir(), 'bitloom-fuzz-'));
afterAll(() => rmSync(folder, { recursive: true }));

const QUERIES = [...KEYS.slice(0, 30), ...range(30)];
const SAVED = [
  ...[[], KEYS, [...KEYS, ...range(5000)]].map((keys) => Buffer.from(BinaryFuseFilter.from(keys).toBytes())),
  savedFuse(KEYS, { shards: 3, segments: 20, segmentLength: 16, slotBits: 9, salt: 1, seed: 9, errorRate: 0.01 }),
];

const backendOf = (round) => ({ backend: BACKENDS[round & 1] });

function expectLoadedExactly(filter, input) {
  expectSameBytes(filter, input);
  expect(filter.hasMany(QUERIES)).toEqual(answersOf(input, QUERIES));
}

async function askFile(bytes) {
  writeFileSync(join(folder, 'input.bloom'), bytes);
  const file = await openFilter(join(folder, 'input.bloom'));
  try {
    return file.info.kind === 'BinaryFuseFilter' && file.hasMany(QUERIES);
  } finally {
    file.close();
  }
}

test.each([
  ['fromBytes', (bytes, round) => BinaryFuseFilter.fromBytes(bytes, backendOf(round))],
  [
    'filterFromStream',
    (bytes, round) => filterFromStream([bytes.subarray(0, round), bytes.subarray(round)], backendOf(round)),
  ],
])('%s refuses every accident to a binary fuse filter', async (_, read) => {
  const check = (__, input) => expect(SAVED.some((bytes) => bytes.equals(input))).toBe(true);
  const mutate = (random) => damageBytes(random, random.pick(SAVED));
  expect((await fuzz({ rounds: 300, mutate, read, check })).refused).toBeGreaterThan(220);
});

test.each([
  ['fromBytes', (bytes, round) => BinaryFuseFilter.fromBytes(bytes, backendOf(round)), expectLoadedExactly],
  ['openFilter', askFile, (answers, input) => answers && expect(answers).toEqual(answersOf(input, QUERIES))],
])('%s answers as a forged header says, or refuses it', async (_, read, check) => {
  const { loaded, refused } = await fuzz({
    rounds: 500,
    mutate: (random) => forge(random, random.pick(SAVED)),
    read,
    check,
  });
  expect(Math.min(loaded, refused)).toBeGreaterThan(30);
});

test('fromJSON loads what was saved, or refuses it', async () => {
  const filter = BinaryFuseFilter.from(KEYS);
  const { refused } = await fuzz({
    rounds: 200,
    mutate: (random) => damageText(random, JSON.stringify(filter)),
    read: (text) => BinaryFuseFilter.fromJSON(text),
    check: (loaded) => expect(loaded.equals(filter)).toBe(true),
  });
  expect(refused).toBeGreaterThan(150);
});
