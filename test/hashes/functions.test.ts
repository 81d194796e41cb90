import * as wasmBuild from 'bitloom';
import * as jsBuild from 'bitloom/js';
import fc from 'fast-check';
import murmur from 'murmurhash3js-revisited';
import { beforeAll, describe, expect, test } from 'vitest';
import xxhashWasm from 'xxhash-wasm';
import { anyKey, anyString, keyBytes, randomBytes, range } from '../support';

let xxhash;
beforeAll(async () => {
  xxhash = await xxhashWasm();
});

const references = {
  xxhash32: (bytes, seed) => xxhash.h32Raw(bytes, seed) >>> 0,
  xxhash64: (bytes, seed) => BigInt.asUintN(64, xxhash.h64Raw(bytes, BigInt(seed))),
  murmur3_32: (bytes, seed) => murmur.x86.hash32(bytes, seed),
  murmur3_128: (bytes, seed) => {
    const hex = murmur.x64.hash128(bytes, seed);
    return BigInt(`0x${hex.slice(16)}${hex.slice(0, 16)}`);
  },
};

describe.each([
  ['wasm', wasmBuild],
  ['js', jsBuild],
])('%s', (backend, library) => {
  test('is the backend under test', () => {
    expect(library.backendInfo().backend).toBe(backend);
  });

  describe.each(Object.keys(references))('%s', (name) => {
    const hash = library[name];
    const reference = references[name];

    test('equals the reference at every length to 300, on offset views', () => {
      const data = randomBytes(320);
      for (const seed of [0, 1, 0xffffffff]) {
        const views = range(301, (length) => data.subarray(length % 13, (length % 13) + length));
        expect(views.map((view) => hash(view, seed))).toEqual(views.map((view) => reference(view, seed)));
      }
    });

    test('equals the reference around the size of the scratch space, and on megabytes', () => {
      const data = randomBytes(5_000_003);
      for (const length of [98303, 98304, 98305, 131071, 131072, 131073, 131072 + 31, 131072 + 32, 5_000_000]) {
        const view = data.subarray(3, 3 + length);
        expect(hash(view, 7)).toBe(reference(view, 7));
      }
    });

    test('hashes long strings as their UTF-8', () => {
      const texts = [32767, 32768, 1e6].flatMap((length) => ['€'.repeat(length), `${'a'.repeat(length)}\ud800`]);
      for (const text of [...texts, `${'€'.repeat(1e6)}!`]) expect(hash(text)).toBe(reference(keyBytes(text), 0));
    });

    test('hashes every kind of key as its documented bytes', () => {
      fc.assert(
        fc.property(anyKey, fc.nat(0xffffffff), (key, seed) => hash(key, seed) === reference(keyBytes(key), seed)),
        { numRuns: 1000 }
      );
    });

    test.each([undefined, null, {}, [1], true, new Uint16Array(1)].map((key) => [key]))('refuses the key %s', (key) => {
      expect(() => hash(key)).toThrow(TypeError);
    });

    test('refuses numbers that are not 64-bit integers', () => {
      for (const key of [1.5, NaN, Infinity, 2 ** 53, 2n ** 64n, -(2n ** 63n) - 1n]) {
        expect(() => hash(key)).toThrow(RangeError);
        expect(() => hash(key)).toThrow(String(key));
      }
    });

    test('refuses bad seeds', () => {
      for (const seed of [-1, 0.5, NaN, '1', null, 2 ** 64, -1n, 2n ** 64n])
        expect(() => hash('a', seed)).toThrow('seed');
    });
  });

  test('gives the values that other languages give', () => {
    expect(library.murmur3_32('吉 星 高 照')).toBe(3435142074);
    expect(library.murmur3_32('foo')).toBe(4138058784);
    expect(library.murmur3_32(new Uint8Array(65537))).toBe(1955252949);
    expect(library.xxhash32('heiå')).toBe(0xdb5abccc);
    expect(library.xxhash64('', 16269921104521594740n)).toBe(0x2cc0263a54c86210n);
    expect(library.xxhash64('a', 2 ** 40 + 5)).toBe(library.xxhash64('a', 2n ** 40n + 5n));
  });

  describe.each(['xxhash32', 'xxhash64', 'murmur3_32'])('%sMany', (name) => {
    const many = library[`${name}Many`];
    const expectSameAsSingle = (batch) => {
      expect([...many(batch, 9)]).toEqual([...batch].map((key) => library[name](key, 9)));
    };

    test('equals one call a key, for strings and for mixed keys', () => {
      for (const key of [anyString, fc.string16bits(), fc.hexaString(), anyKey]) {
        fc.assert(fc.property(fc.array(key, { maxLength: 700, size: 'max' }), expectSameAsSingle), { numRuns: 8 });
      }
    });

    test('keeps lone surrogates of neighbouring keys apart', () => {
      expectSameAsSingle(range(100, (i) => (i % 2 ? '\ude00b' : 'a\ud83d')));
    });

    test('copes with keys of every size in one batch', () => {
      const sizes = [0, 5, 20_000, 32_767, 32_768, 100_000, 1, 98_304];
      expectSameAsSingle(range(40, (i) => (i % 3 ? 'x' : '€').repeat(sizes[i % 8])));
      expectSameAsSingle(range(40, (i) => (i % 5 ? randomBytes(sizes[i % 8]) : i)));
    });

    test('takes typed arrays of integers, also as offset views', () => {
      const numbers = range(1300, (i) => (i - 650) * 3_300_000);
      for (const Type of [Int32Array, Uint32Array, Float64Array, Int16Array])
        expectSameAsSingle(Type.from(numbers).subarray(3));
      for (const Type of [BigInt64Array, BigUint64Array]) expectSameAsSingle(Type.from(numbers, BigInt).subarray(3));
      expectSameAsSingle(Float64Array.of(2 ** 53 - 1, -(2 ** 53 - 1), -0, 2 ** 32, -(2 ** 32) - 1));
      expect(() => many(Float64Array.of(1, 1.5))).toThrow(/1\.5/);
    });

    test('takes a generator that refills one buffer and hashes as it goes', () => {
      const expected = [];
      function* keys() {
        const buffer = Buffer.alloc(4);
        for (let i = 0; i < 1500; i++) {
          buffer.writeUInt32LE(i);
          expected.push(library[name](buffer));
          yield buffer;
        }
      }
      expect([...many(keys())]).toEqual(expected);
    });

    test('refuses a single key as a batch', () => {
      for (const batch of ['abc', new Uint8Array(3), Buffer.from('a'), 5, undefined, {}])
        expect(() => many(batch)).toThrow(/batch must be/);
    });
  });
});
