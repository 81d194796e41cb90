import { FormatError, HashRing } from 'bitloom';
import { describe, expect, test } from 'vitest';
import xxhashWasm from 'xxhash-wasm';
import { BACKENDS, utf8 } from '../support';

// Rings saved by the first release. Every later one must read them.
const SAVED = {
  standard:
    '{"type":"HashRing","version":1,"placement":"standard","options":{"virtualNodes":50,"seed":4294967295},"nodes":[{"name":"b","weight":0.5},{"name":"__proto__","weight":2}],"checksum":3212597244}',
  ketama:
    '{"type":"HashRing","version":1,"placement":"ketama","options":{"flavor":"libketama","defaultPort":1,"digestsPerServer":40,"pointsPerDigest":4},"nodes":[{"name":"b:1","weight":3},{"name":"a","weight":1,"vnodes":9}],"checksum":2713504813}',
};

const rings = {
  standard: () => new HashRing(JSON.parse('{ "b": 0.5, "__proto__": 2 }'), { virtualNodes: 50, seed: 0xffffffff }),
  ketama: () => HashRing.ketama({ 'b:1': 3, a: { vnodes: 9 } }, { flavor: 'libketama', defaultPort: 1 }),
};

describe.each(BACKENDS)('a saved ring on %s', (backend) => {
  const load = (json) => HashRing.fromJSON(json, { backend });

  describe.each(Object.keys(SAVED))('%s', (placement) => {
    const text = SAVED[placement];

    test('is written as it always was, and loads from text or an object', () => {
      const ring = rings[placement]();
      expect(JSON.stringify(ring)).toBe(text);
      for (const loaded of [load(text), load(ring.toJSON())]) {
        expect([loaded.nodes, loaded.diff(ring)]).toEqual([ring.nodes, []]);
        expect(loaded.add('new').diff(ring.clone().add('new'))).toEqual([]);
        expect(loaded.backend).toBe(placement === 'ketama' ? 'js' : backend);
      }
    });

    test('has the checksum that the manual specifies', async () => {
      const { h32Raw } = await xxhashWasm();
      const { options, nodes, checksum } = JSON.parse(text);
      const values = [placement, ...Object.values(options), ...nodes.flatMap((n) => [n.name, n.weight, n.vnodes ?? 0])];
      const bytesOf = (value) =>
        typeof value === 'string' ? utf8(value) : new Uint8Array(Float64Array.of(value).buffer);
      expect(values.reduce((seed, value) => h32Raw(bytesOf(value), seed) >>> 0, 0)).toBe(checksum);
    });

    test('survives a store that reorders fields and reformats', () => {
      const reversed = (_, value) =>
        value.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
      expect(JSON.stringify(load(JSON.stringify(JSON.parse(text, reversed), null, 2)))).toBe(text);
    });

    test('is a FormatError with any character flipped or missing', () => {
      for (let i = 0; i < text.length; i++) {
        for (const replacement of ['', String.fromCharCode(text.charCodeAt(i) ^ 1)]) {
          expect(() => load(text.slice(0, i) + replacement + text.slice(i + 1))).toThrow(FormatError);
        }
      }
    });
  });

  test('may be empty', () => {
    expect(load(JSON.stringify(new HashRing([], { seed: -0 }))).size).toBe(0);
  });

  test.each([
    [{ type: 'BloomFilter' }, /its type is "BloomFilter"/],
    [{ version: 2 }, /version 2 is unknown/],
    [{ placement: 'jump' }, /placement .* got "jump"/],
    [{ options: null }, /options must be an object/],
    [{ nodes: {} }, /nodes must be an array/],
    [{ nodes: [null] }, /a node must be an object/],
    [{ nodes: [{ name: 'a', weight: 0 }] }, /weight of "a"/],
    [{ nodes: [{ name: 'a', weight: 1e15 }] }, /limit/],
    [{ nodes: [] }, /checksum/],
  ])('names what is wrong with %j', (change, message) => {
    const damaged = { ...JSON.parse(SAVED.standard), ...change };
    expect(() => load(damaged)).toThrow(FormatError);
    expect(() => load(damaged)).toThrow(message);
  });

  test('is not just any value', () => {
    for (const json of [undefined, null, 7, '', 'null', [], {}]) expect(() => load(json)).toThrow(FormatError);
  });
});

test('a bad backend is not blamed on the saved ring', () => {
  expect(() => HashRing.fromJSON(SAVED.standard, { backend: 'gpu' })).toThrow(RangeError);
});
