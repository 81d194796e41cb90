import { BloomFilter } from 'bitloom';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { createRequire } from 'module';
import { tmpdir } from 'os';
import { join } from 'path';
import { afterAll, expect, test } from 'vitest';
import { BACKENDS, range } from '../support';
import { loadReference, openEnvelope, savedShape } from '../support/reference';
import { fuzz } from './harness';
import { damageBytes, forge } from './mutations';
import { expectSameBytes, KEYS, SEALED } from './samples';

// Vite refuses the way in which the ES module finds its worker.
const load = createRequire(import.meta.url);
const { addToFilter, filterFromStream, filterInfo, loadFilter, mergeFilters, openFilter, verifyFilter } =
  load('bitloom/node');

const folder = mkdtempSync(join(tmpdir(), 'bitloom-fuzz-'));
afterAll(() => rmSync(folder, { recursive: true }));

const saved = SEALED.BloomFilter[1].map((filter) => filter.toBytes());
const QUERIES = [...KEYS, ...range(300)];

function fileOf(bytes) {
  writeFileSync(join(folder, 'input.bloom'), bytes);
  return join(folder, 'input.bloom');
}

function piecesOf(bytes, length) {
  return range(Math.ceil(bytes.length / length), (i) => bytes.subarray(i * length, (i + 1) * length));
}

/** How each reader is called, and what must hold when it does not refuse. `fromBytes` is the judge of what is valid. */
const READERS = {
  filterFromStream: [
    (bytes, round) => filterFromStream(piecesOf(bytes, 61 + 97 * (round % 50)), { backend: BACKENDS[round & 1] }),
    (filter, bytes) => expectSameBytes(filter, BloomFilter.fromBytes(bytes).toBytes()),
  ],
  loadFilter: [
    (bytes, round) => loadFilter(fileOf(bytes), { backend: BACKENDS[round & 1] }),
    (filter, bytes) => expectSameBytes(filter, BloomFilter.fromBytes(bytes).toBytes()),
  ],
  verifyFilter: [
    (bytes) => verifyFilter(fileOf(bytes)),
    ({ bits }, bytes) => expect(bits).toBe(BloomFilter.fromBytes(bytes).bits),
  ],
  // It reads only the header.
  filterInfo: [(bytes) => filterInfo(fileOf(bytes)), ({ bits }, bytes) => expect(bits).toBe(savedShape(bytes).bits)],
  mergeFilters: [
    async (bytes) => {
      try {
        await mergeFilters([fileOf(bytes), fileOf(bytes)], join(folder, 'merged.bloom'));
      } catch (error) {
        // A forged header can make a filter overfull, which is a valid reason to refuse it.
        if (/too many for capacity/.test(error.message)) error.name = 'FormatError';
        throw error;
      }
      return readFileSync(join(folder, 'merged.bloom'));
    },
    (merged, bytes) => expectSameBytes(BloomFilter.fromBytes(bytes), merged),
  ],
  addToFilter: [
    async (bytes) => {
      const input = (async function* () {
        yield 'new key';
      })();
      try {
        await addToFilter(fileOf(bytes), input);
      } catch (error) {
        // A forged header can make a filter full, or of another kind.
        if (/the filter is full|only a BloomFilter/.test(error.message)) error.name = 'FormatError';
        throw error;
      }
      return readFileSync(join(folder, 'input.bloom'));
    },
    (after, bytes) => {
      // A key that is there already changes nothing, so damage to other pages stays as it is.
      if (after.equals(bytes)) return;
      const expected = BloomFilter.fromBytes(bytes);
      expected.add('new key');
      expectSameBytes(expected, after);
    },
  ],
  openFilter: [
    async (bytes) => {
      const file = await openFilter(fileOf(bytes), { memory: 2 ** 22 });
      try {
        return [...file.hasMany(QUERIES)];
      } finally {
        file.close();
      }
    },
    (answers, bytes) => expect(answers).toEqual([...BloomFilter.fromBytes(bytes).hasMany(QUERIES)]),
  ],
};

test.each(Object.entries(READERS))(
  '%s reads a damaged or forged filter correctly, or refuses it',
  async (_, [read, check]) => {
    const mutate = (random) => random.pick([damageBytes, forge])(random, random.pick(saved));
    const { loaded, refused } = await fuzz({ rounds: 300, mutate, read, check });
    expect(Math.min(loaded, refused)).toBeGreaterThan(15);
  }
);

const { envelope } = await loadReference();
const additions = [['one'], range(200), range(40, (i) => 200 + i)];
const withAdditions = saved.flatMap((bytes) =>
  [0x2e, 0x73].map((lastMark) => [bytes.length - 1, envelope({ ...openEnvelope(bytes), additions, lastMark })])
);

test.each(Object.entries(READERS))(
  '%s reads damaged additions correctly, or refuses them',
  async (_, [read, check]) => {
    const mutate = (random) => {
      const [start, bytes] = random.pick(withAdditions);
      // What follows an open mark is ignored, so damage that lands there must do no harm.
      const unfinished = Buffer.alloc(bytes.at(-1) === 0x73 ? 2000 : 0, 0xc5);
      const from = random.pick([start, start + 17, bytes.length - 1, bytes.length]);
      return Buffer.concat([
        bytes.subarray(0, from),
        damageBytes(random, Buffer.concat([bytes.subarray(from), unfinished])),
      ]);
    };
    const { loaded, refused } = await fuzz({ rounds: 150, mutate, read, check });
    expect(Math.min(loaded, refused)).toBeGreaterThan(15);
  }
);
