import { BitArray, BloomFilter, FormatError } from 'bitloom';
import { readFileSync } from 'fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { BACKENDS, inFreshNode, range, sameBytes, sum, utf8 } from '../support';
import { loadReference } from '../support/reference';

let reference;
beforeAll(async () => {
  reference = await loadReference();
});

const KEYS = [
  '',
  'größe',
  '😀',
  'x'.repeat(100),
  -1,
  2 ** 53 - 1,
  2n ** 63n,
  Uint8Array.of(0, 255),
  ...range(500, (i) => `key ${i}`),
];

function filled(options) {
  const filter = new BloomFilter(options);
  filter.addMany(KEYS);
  return filter;
}

// These files are what version 1 wrote. They must load for ever: add files, never regenerate them.
const golden = (name) => readFileSync(`test/format/golden/${name}`);

describe.each(BACKENDS)('%s', (backend) => {
  test.each([
    ['v1-paged.bloom', { capacity: 5000, errorRate: 1e-4, seed: 0xffffffff }],
    ['v1-textbook.bloom', { bits: 5003, hashes: 5 }],
  ])('reads and writes %s', (name, options) => {
    const loaded = BloomFilter.fromBytes(golden(name), { backend });
    expect(sum(loaded.hasMany(KEYS))).toBe(KEYS.length);
    expect(sameBytes(filled({ ...options, backend }).toBytes(), golden(name))).toBe(true);
  });

  test('reads and writes v1.bits', () => {
    const indexes = [0, 7, 8, 32_767, 32_768, 40_002];
    const loaded = BitArray.fromBytes(golden('v1.bits'), { backend });
    expect([loaded.length, [...loaded]]).toEqual([40_003, indexes]);
    expect(sameBytes(BitArray.from(indexes, undefined, { backend }).toBytes(), golden('v1.bits'))).toBe(true);
  });

  test('loads from offset views, array buffers, JSON and JSON text, and keeps no link to them', () => {
    for (const capacity of [1, 600, 601, 650, 300_000]) {
      const filter = filled({ capacity, seed: 3, backend });
      const shifted = new Uint8Array(filter.toBytes().length + 1);
      shifted.set(filter.toBytes(), 1);
      const copies = [
        BloomFilter.fromBytes(shifted.subarray(1), { backend }),
        BloomFilter.fromBytes(filter.toBytes().buffer, { backend }),
        BloomFilter.fromJSON(filter.toJSON(), { backend }),
        BloomFilter.fromJSON(JSON.stringify(filter), { backend }),
      ];
      shifted.fill(0);
      expect(copies.map((copy) => copy.equals(filter) && copy.backend)).toEqual(Array(4).fill(backend));
      expect(filter.toJSON().data).toBe(Buffer.from(filter.toBytes()).toString('base64'));
    }
  });

  test('notices any flipped, missing or extra byte', () => {
    const saved = filled({ capacity: 3500, backend }).toBytes();
    const load = (bytes) => () => BloomFilter.fromBytes(bytes, { backend });
    for (let at = 0; at < saved.length; at += at < 70 || at > 4150 ? 1 : 37) {
      const flipped = saved.slice();
      flipped[at] ^= 1 << (at & 7);
      expect(load(flipped)).toThrow(FormatError);
      expect(load(saved.subarray(0, at))).toThrow(FormatError);
    }
    expect(load(Uint8Array.of(...saved, 0))).toThrow(/too long/);
  });

  test('notices zeroed pages, swapped pages and pages of another filter', () => {
    const saved = filled({ capacity: 10_000, backend }).toBytes();
    const foreign = filled({ capacity: 10_000, seed: 1, backend }).toBytes();
    for (const page of [new Uint8Array(4100), saved.subarray(64, 4164), foreign.subarray(4164, 8264)]) {
      const damaged = saved.slice();
      damaged.set(page, 4164);
      expect(() => BloomFilter.fromBytes(damaged, { backend })).toThrow('page 1 is damaged');
    }
  });
});

test('says what foreign data is', () => {
  const valid = { kind: 2, parameters: [1, 512, 1, 7], payload: new Uint8Array(64) };
  const load = (changes) => () => BloomFilter.fromBytes(reference.envelope({ ...valid, ...changes }));
  expect(load({})().bits).toBe(512);
  expect(load({ version: 2 })).toThrow(/version 2 is unknown/);
  expect(load({ hash: 9 })).toThrow(/hash 9 is unknown/);
  expect(load({ kind: 1 })).toThrow(/it is a BitArray/);
  expect(load({ parameters: [1, 2 ** 41, 1, 7], length: 2 ** 38 })).toThrow(/cut short/);
  expect(load({ parameters: [2, 3, 1, 1], payload: Uint8Array.of(8) })).toThrow(/past the last/);
  for (const parameters of [
    [3, 512, 1, 7],
    [1, 1024, 1, 7],
    [1, 512, 0, 7],
    [1, 512, 9, 7],
    [1, 512, 1, 8],
    [1, 511, 1, 1],
    [2, 512, 1e9, 1],
    [1, NaN, 1, 1],
  ]) {
    expect(load({ parameters })).toThrow(/no BloomFilter has the parameters/);
  }
  expect(() => BloomFilter.fromBytes(utf8('https://example.com\n'))).toThrow(/signature is missing/);
  for (const json of ['{', 'null', {}, { type: 'BloomFilter', data: 'AAAA' }, new BitArray(1).toJSON()]) {
    expect(() => BloomFilter.fromJSON(json)).toThrow(FormatError);
  }
  expect(() => BloomFilter.fromBytes('text')).toThrow(TypeError);
});

test('another process loads what this one saved', () => {
  const json = JSON.stringify(filled({ capacity: 600, seed: 0xffffffff }));
  const script = `const filter = require('bitloom').BloomFilter.fromJSON(${json});
    console.log(JSON.stringify([filter.has('größe'), filter.has('absent')]))`;
  expect(inFreshNode(script)).toEqual([true, false]);
});
