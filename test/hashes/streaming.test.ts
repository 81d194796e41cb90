// The one-shot functions are the reference here. ./functions.test.ts checks them against other implementations.
import * as js from 'bitloom/js';
import * as wasm from 'bitloom';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { anyString, BACKENDS, randomBytes, range } from '../support';

const ALGORITHMS = {
  xxhash32: 'createXxhash32',
  xxhash64: 'createXxhash64',
  murmur3_32: 'createMurmur3_32',
  murmur3_128: 'createMurmur3_128',
};

/** The bytes that the pieces stand for. Neighbouring strings are joined first, so surrogates can pair up. */
function bytesOf(pieces) {
  const joined = [];
  for (const piece of pieces.filter(({ length }) => length > 0)) {
    if (typeof piece === 'string' && typeof joined[joined.length - 1] === 'string') joined[joined.length - 1] += piece;
    else joined.push(piece);
  }
  return Buffer.concat(joined.map((piece) => Buffer.from(piece)));
}

const anyPiece = fc.oneof(
  anyString,
  fc.constantFrom('', '\ud83d', '\ude00'),
  fc.uint8Array({ maxLength: 140, size: 'max' })
);

describe.each(BACKENDS)('%s', (backend) => {
  const library = { wasm, js }[backend];

  describe.each(Object.keys(ALGORITHMS))('%s', (name) => {
    const create = library[ALGORITHMS[name]];
    const oneShot = library[name];

    it('gives the one-shot digest after every piece', () => {
      const check = (pieces, seed) => {
        const hash = create(seed);
        expect(hash.digest()).toBe(oneShot('', seed));
        pieces.forEach((piece, i) =>
          expect(hash.update(piece).digest()).toBe(oneShot(bytesOf(pieces.slice(0, i + 1)), seed))
        );
      };
      fc.assert(fc.property(fc.array(anyPiece), fc.nat(2 ** 32 - 1), check));
    });

    it('gives one digest for every split of a text, inside a surrogate pair too', () => {
      const text = 'a😀é€'.repeat(15) + '\ud83d';
      const digests = range(text.length, (at) => create().update(text.slice(0, at)).update(text.slice(at)).digest());
      expect(new Set(digests)).toEqual(new Set([oneShot(text)]));
    });

    it('takes pieces longer than the scratch space', () => {
      for (const first of ['', 'a', 'x'.repeat(63)]) {
        const pieces = [first, '😀'.repeat(70_000), randomBytes(200_001).subarray(3), '€'.repeat(50_000)];
        expect(pieces.reduce((hash, piece) => hash.update(piece), create(7)).digest()).toBe(
          oneShot(bytesOf(pieces), 7)
        );
      }
    });

    it('refuses other data and bad seeds, and carries on', () => {
      const hash = create().update('\ud83d');
      for (const data of [1, 1n, null, undefined, [1], new Uint16Array(1)])
        expect(() => hash.update(data)).toThrow(TypeError);
      expect(hash.update('\ude00').digest()).toBe(oneShot('😀'));
      for (const seed of [-1, 0.5, '1', 2n ** 64n]) expect(() => create(seed)).toThrow(/seed/);
    });
  });

  it('takes a 64-bit seed for xxhash64', () => {
    for (const seed of [2 ** 40 + 1, 2n ** 64n - 1n]) {
      expect(library.createXxhash64(seed).update('x'.repeat(99)).digest()).toBe(library.xxhash64('x'.repeat(99), seed));
    }
  });

  it('keeps many hashes apart while they take turns with each other and with a filter', () => {
    const names = Object.keys(ALGORITHMS);
    const hashes = range(400, (i) => library[ALGORITHMS[names[i % 4]]](i));
    const filter = new library.BloomFilter({ capacity: 1000 });
    const input = randomBytes(2000);
    // The buffer is reused, as a reader's would be.
    const buffer = new Uint8Array(500);
    for (let turn = 0; turn < 4; turn++) {
      hashes.forEach((hash, i) => {
        buffer.set(input.subarray(turn * i, (turn + 1) * i));
        hash.update(buffer.subarray(0, i));
        filter.addLines(Buffer.from('one\ntwo\n'));
      });
    }
    expect(hashes.map((hash) => hash.digest())).toEqual(
      range(400, (i) => library[names[i % 4]](input.subarray(0, 4 * i), i))
    );
  });
});
