import { execFileSync } from 'child_process';
import fc from 'fast-check';

export const BACKENDS = ['wasm', 'js'] as const;

export const utf8 = (text) => new Uint8Array(Buffer.from(text));

export const range = (length, make = (i) => i) => Array.from({ length }, (_, i) => make(i));

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** A repeatable source of uint32. */
export function randomSource(seed) {
  return () => {
    seed = (seed + 0x9e3779b9) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return (mixed ^ (mixed >>> 16)) >>> 0;
  };
}

export function randomBytes(length, seed = 1) {
  return new Uint8Array(length).map(randomSource(seed));
}

/** The bytes that the manual says a key stands for, worked out with Node's own tools. */
export function keyBytes(key) {
  if (typeof key === 'string') return utf8(key);
  return typeof key === 'object' ? key : new Uint8Array(BigUint64Array.of(BigInt(key)).buffer);
}

/** Strings that mix the awkward units: line feeds, lone surrogates, and every length of UTF-8. */
export const anyString = fc.oneof(
  fc.asciiString({ maxLength: 70 }),
  fc.string16bits(),
  fc.stringOf(fc.constantFrom('a', '\n', '\r', ' ', 'é', '€', '\ud83d', '\ude00'), { maxLength: 150, size: 'max' })
);

export const anyKey = fc.oneof(
  anyString,
  fc.uint8Array({ maxLength: 80, size: 'max' }),
  fc.maxSafeInteger(),
  fc.integer(),
  fc.bigInt(-(2n ** 63n), 2n ** 64n - 1n)
);

/** Runs a CommonJS script in a fresh Node, where `require('bitloom')` works, and parses the JSON that it prints. */
export function inFreshNode(script, flags = []) {
  const output = execFileSync(process.execPath, [...flags, '-e', script], { stdio: ['ignore', 'pipe', 'pipe'] });
  return JSON.parse(output.toString());
}

/** Much faster than `toEqual` on long arrays. */
export function sameBytes(a, b) {
  return Buffer.compare(a, b) === 0;
}

/** What `fromBytes` must be told of the classes whose bytes do not tell the type of their keys. */
export const KEY_OPTIONS = { GuavaBloomFilter: { funnel: 'utf8' }, ParquetBloomFilter: { type: 'any' } };
