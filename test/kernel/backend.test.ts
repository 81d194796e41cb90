import { expect, test } from 'vitest';
import { inFreshNode } from '../support';

/** Reaches every kernel that has a SIMD build, and both ways of encoding strings. */
const SCENARIO = `
  const { backendInfo, BitArray, BloomFilter, xxhash64 } = require('bitloom');
  const filter = new BloomFilter({ capacity: 3e5 });
  const words = Array.from({ length: 3000 }, (_, i) => 'größe\\ud83d'.repeat(i % 25) + i);
  filter.addLines(Buffer.from(words.join(' \\r\\n')));
  const bits = new BitArray(3e6).fill(true, 77, 2e6);
  const other = new BitArray(3e6).fill(true, 1e6, 2.5e6);
  const counts = ['and', 'or', 'xor', 'andNot'].map((name) => bits.clone()[name](other).count());
  let explicit = 'works';
  try {
    new BitArray(1, { backend: 'wasm' });
  } catch (error) {
    explicit = error.message;
  }
  const found = filter.hasMany(words).every(Boolean) && words.every((word) => filter.has(word));
  console.log(JSON.stringify({ ...backendInfo(), explicit, answers: [found, counts, String(xxhash64(filter.toBytes()))] }));`;

const normal = inFreshNode(SCENARIO);

test('WASM with SIMD is on at once', () => {
  expect(normal).toMatchObject({ backend: 'wasm', simd: true, explicit: 'works' });
  expect(normal.reason).toBeUndefined();
  expect(normal.answers.slice(0, 2)).toEqual([true, [1e6, 2_499_923, 1_499_923, 999_923]]);
});

test('without SIMD it stays WASM, with the same answers', () => {
  expect(inFreshNode(SCENARIO, ['--no-experimental-wasm-simd'])).toEqual({ ...normal, simd: false });
});

test('without TextEncoder it gives the same answers', () => {
  expect(inFreshNode(`delete globalThis.TextEncoder; ${SCENARIO}`)).toEqual(normal);
});

test('without WASM it says why, gives the same answers, and refuses an explicit request', () => {
  const result = inFreshNode(SCENARIO, ['--jitless']);
  expect(result).toMatchObject({ backend: 'js', simd: false, answers: normal.answers });
  expect(result.reason).toMatch(/WebAssembly/);
  expect(result.explicit).toMatch(/"wasm" is not available: .*WebAssembly/);
});

test.each(['wasm', 'js'])('long keys hash alike on %s where TextEncoder has no encodeInto', (backend) => {
  const script = `const { BloomFilter } = require('bitloom');
    const keys = Array.from({ length: 40 }, (_, i) => 'ké'.repeat(i * i * 20));
    const filter = BloomFilter.from(keys, { backend: '${backend}' });
    filter.add('x'.repeat(112));
    console.log(JSON.stringify(filter));`;
  const polyfill = 'globalThis.TextEncoder = class { encode(text) { return Buffer.from(text); } };';
  expect(inFreshNode(polyfill + script)).toEqual(inFreshNode(script));
});
