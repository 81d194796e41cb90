import { BitArray, BloomFilter, CountingBloomFilter, FormatError, ScalableBloomFilter } from 'bitloom';
import { readFileSync } from 'fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { BACKENDS, inFreshNode, range, sameBytes, sum, utf8 } from '../support';
import { loadReference, openEnvelope } from '../support/reference';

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

// These files are what each version wrote. They must always load: add new files, and never regenerate these.
const golden = (name) => readFileSync(`test/format/golden/${name}`);

describe.each(BACKENDS)('%s', (backend) => {
  test.each([
    ['paged.bloom', { capacity: 5000, errorRate: 1e-4, seed: 0xffffffff }],
    ['textbook.bloom', { bits: 5003, hashes: 5 }],
  ])('reads and writes %s', (name, options) => {
    const filter = filled({ ...options, backend });
    const [old, current] = ['v1', 'v2'].map((version) =>
      BloomFilter.fromBytes(golden(`${version}-${name}`), { backend })
    );
    expect([sum(old.hasMany(KEYS)), old.equals(filter), current.equals(filter)]).toEqual([KEYS.length, true, true]);
    expect([old.capacity, old.errorRate]).toEqual([undefined, undefined]);
    expect([current.capacity, current.errorRate]).toEqual([options.capacity, options.errorRate]);
    expect(sameBytes(filter.toBytes(), golden(`v2-${name}`))).toBe(true);
    expect(sameBytes(reference.asFormat1(filter.toBytes()), golden(`v1-${name}`))).toBe(true);
  });

  test.each([
    [CountingBloomFilter, 'counting'],
    [ScalableBloomFilter, 'scalable'],
  ])('takes a golden filter of format 1 to its golden form in format 2: %#', (Type, name) => {
    const [old, current] = ['v1', 'v2'].map((version) => readFileSync(`test/filters/golden/${version}-${name}.bloom`));
    expect(sameBytes(Type.fromBytes(old, { backend }).toBytes(), current)).toBe(true);
    expect(Type.fromBytes(current, { backend }).equals(Type.fromBytes(old))).toBe(true);
    expect(sameBytes(reference.envelope(openEnvelope(current)), current)).toBe(true);
  });

  test('adds the keys that follow the trailer, and reads nothing after an open mark', () => {
    const options = { capacity: 600, seed: 3, backend };
    const fields = {
      ...openEnvelope(new BloomFilter(options).toBytes()),
      additions: [KEYS.slice(0, 9), KEYS.slice(9)],
    };
    const closed = reference.envelope(fields);
    const open = Buffer.concat([reference.envelope({ ...fields, lastMark: 0x73 }), utf8('unfinished')]);
    for (const saved of [closed, open])
      expect(BloomFilter.fromBytes(saved, { backend }).equals(filled(options))).toBe(true);
    for (let at = closed.length - 8 * KEYS.length - 30; at < closed.length; at += at < closed.length - 3900 ? 1 : 7) {
      const flipped = Buffer.from(closed);
      flipped[at] ^= 1 << (at & 7);
      expect(() => BloomFilter.fromBytes(flipped, { backend })).toThrow(FormatError);
      expect(() => BloomFilter.fromBytes(closed.subarray(0, at), { backend })).toThrow(FormatError);
    }
  });

  test('reads and writes bit arrays', () => {
    const indexes = [0, 7, 8, 32_767, 32_768, 40_002];
    for (const loaded of ['v1.bits', 'v2.bits'].map((name) => BitArray.fromBytes(golden(name), { backend }))) {
      expect([loaded.length, [...loaded]]).toEqual([40_003, indexes]);
    }
    expect(sameBytes(BitArray.from(indexes, undefined, { backend }).toBytes(), golden('v2.bits'))).toBe(true);
  });

  test('loads from offset views, array buffers, JSON and JSON text, and keeps no link to them', () => {
    for (const capacity of [1, 600, 601, 650, 300_000]) {
      const filter = filled({ capacity, seed: 3, overfill: true, backend });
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
    for (let at = 0; at < saved.length; at += at < 90 || at > 4150 ? 1 : 37) {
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
    for (const page of [new Uint8Array(4096), saved.subarray(76, 4172), foreign.subarray(4172, 8268)]) {
      const damaged = saved.slice();
      damaged.set(page, 4172);
      expect(() => BloomFilter.fromBytes(damaged, { backend })).toThrow('page 1 is damaged');
    }
  });
});

test.each(['envelopeV1', 'envelope'])('says what foreign data is: %s', (format) => {
  const valid = { kind: 2, parameters: [1, 512, 1, 7, 0], payload: new Uint8Array(64) };
  const load = (changes) => () => BloomFilter.fromBytes(reference[format]({ ...valid, ...changes }));
  expect(load({})().bits).toBe(512);
  expect(load({ version: 3 })).toThrow(/version 3 is unknown/);
  expect(load({ hash: 9 })).toThrow(/hash 9 is unknown/);
  expect(load({ kind: 1 })).toThrow(/it is a BitArray/);
  expect(load({ parameters: [1, 2 ** 41, 1, 7, 0], length: 2 ** 38 })).toThrow(/cut short/);
  expect(load({ parameters: [2, 3, 1, 1, 0], payload: Uint8Array.of(8) })).toThrow(/past the last/);
  for (const parameters of [
    [3, 512, 1, 7],
    [1, 512, 0, 7],
    [1, 512, 9, 7],
    [1, 512, 1, 8],
    [1, 511, 1, 1],
    [2, 512, 1e9, 1],
    [1, NaN, 1, 1],
  ]) {
    expect(load({ parameters: [...parameters, 0] })).toThrow(/no BloomFilter has the parameters/);
  }
  expect(load({ parameters: [1, 1024, 1, 7, 0] })).toThrow(FormatError);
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
