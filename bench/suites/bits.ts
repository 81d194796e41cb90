import { Backend, BitArray, BitOrder } from 'bitloom';
import { createCipheriv } from 'crypto';
import type TypedFastBitSet from 'typedfastbitset';
import type { Case, Work } from '../case';
import { scatter } from '../keys';

const PEER = 'typedfastbitset';
/** 8 MB. */
const LENGTH = 2 ** 26;
const ACCESSES = 1e6;

function indexes(count: number, first: number, length = LENGTH): Int32Array {
  return Int32Array.from({ length: count }, (_, i) => scatter(first + i) % length);
}

/** Each contender gets two arrays with the same sixteenth of their bits set. */
function bitsCase(
  name: string,
  operations: number,
  ours: (a: BitArray, b: BitArray) => Work,
  theirs: (a: TypedFastBitSet, b: TypedFastBitSet) => Work,
  ratio: number,
  length = LENGTH
): Case {
  const contents = (): Int32Array[] => [0, length].map((first) => indexes(length / 16, first, length));
  const onBackend = (backend: Backend) => (): Work => {
    const [a, b] = contents().map((set) => BitArray.from(set, length, { backend }));
    return ours(a, b);
  };
  const peer = async (): Promise<Work> => {
    const { default: Peer } = await import('typedfastbitset');
    const [a, b] = contents().map((set) => {
      // Left to grow by itself, it would have up to twice the words to work through.
      const bits = Object.assign(new Peer(), { words: new Uint32Array(length / 32) });
      set.forEach((index) => bits.add(index));
      return bits;
    });
    return theirs(a, b);
  };
  const contenders = { wasm: onBackend('wasm'), js: onBackend('js'), [PEER]: peer };
  return { name, operations, contenders, targets: [{ ours: 'wasm', peer: PEER, ratio }] };
}

function atRandom(length: number, access: (index: number) => unknown): Work {
  const list = indexes(ACCESSES, 7, length);
  return () => {
    let found = 0;
    for (let i = 0; i < list.length; i++) found += +(access(list[i]) === true);
    return found;
  };
}

function sum(bits: Iterable<number>): number {
  let total = 0;
  for (const index of bits) total += index;
  return total;
}

const SIZES = { '8 MB': LENGTH, '8 KB': 2 ** 16 };

// prettier-ignore
const peerCases: Case[] = Object.entries(SIZES).flatMap(([size, length]) => {
  const large = length === LENGTH;
  return [
    bitsCase(`count, ${size}`, 1, (a) => () => a.count(), (a) => () => a.size(), large ? 15 : 2, length),
    bitsCase(`or, ${size}`, 1, (a, b) => () => a.or(b), (a, b) => () => a.union(b), large ? 5 : 2, length),
    bitsCase(`andCount, ${size}`, 1, (a, b) => () => a.andCount(b), (a, b) => () => a.intersection_size(b), 2, length),
    bitsCase(`get, ${size}`, ACCESSES, (a) => atRandom(length, (i) => a.get(i)), (a) => atRandom(length, (i) => a.has(i)), 0.9, length),
    bitsCase(`set, ${size}`, ACCESSES, (a) => atRandom(length, (i) => a.set(i)), (a) => atRandom(length, (i) => a.add(i)), 0.9, length),
    bitsCase(`iterate, ${size}`, length / 16, (a) => () => sum(a), (a) => () => sum(a), 1, length),
  ];
});

const HUGE = 1e8;

/** The same random bytes in every process. */
function randomBitmap(): Uint8Array {
  return createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(HUGE / 8));
}

const FILLINGS = {
  dense: () => BitArray.fromBitmap(randomBitmap(), { bitOrder: 'lsb' }),
  sparse: () => BitArray.from(indexes(HUGE / 1000, 0, HUGE), HUGE),
};

function total(list: Int32Array, query: (item: number) => number): Work {
  return () => {
    let result = 0;
    for (let i = 0; i < list.length; i++) result += query(list[i]);
    return result;
  };
}

function rankCase(filling: string, fill: () => BitArray): Case {
  const querying = (query: (bits: BitArray, item: number) => number, limit: (bits: BitArray) => number) => (): Work => {
    const bits = fill();
    return total(indexes(ACCESSES, HUGE, limit(bits)), (item) => query(bits, item));
  };
  // prettier-ignore
  const contenders = {
    get: querying((bits, index) => +bits.get(index), () => HUGE),
    rank: querying((bits, index) => bits.rank(index), () => HUGE),
    select: querying((bits, n) => bits.select(n), (bits) => bits.count()),
  };
  const targets = [
    { ours: 'rank', peer: 'get', ratio: 1 / 5 },
    { ours: 'select', peer: 'get', ratio: 1 / 15 },
  ];
  return { name: `rank and select, 100M bits, ${filling}`, operations: ACCESSES, contenders, targets };
}

/** `count` never builds an index, so it shows the cost of scanning. */
function alternationCase(length: number): Case {
  const operations = 200;
  const alternating = (query: (bits: BitArray, index: number) => number) => (): Work => {
    const bits = new BitArray(length).fill(true);
    return total(indexes(operations, 7, length), (index) => query(bits.set(length - 1 - index, false), index));
  };
  const contenders = {
    rank: alternating((bits, index) => bits.rank(index)),
    scan: alternating((bits, index) => bits.count(0, index)),
  };
  const name = `set and rank in turn, ${length.toLocaleString('en')} bits`;
  return { name, operations, contenders, targets: [{ ours: 'rank', peer: 'scan', ratio: 0.9 }] };
}

function bitmapCase(name: string, exchange: (bitmap: Uint8Array, bitOrder: BitOrder) => Work): Case {
  const copy = (): Work => {
    const bitmap = randomBitmap();
    return () => new Uint8Array(bitmap);
  };
  const contenders = { copy, lsb: () => exchange(randomBitmap(), 'lsb'), msb: () => exchange(randomBitmap(), 'msb') };
  const targets = ['lsb', 'msb'].map((ours) => ({ ours, peer: 'copy', ratio: 0.5 }));
  return { name: `${name}, 100M bits`, operations: 1, contenders, targets };
}

export const cases: Case[] = [
  ...peerCases,
  ...Object.entries(FILLINGS).map(([filling, fill]) => rankCase(filling, fill)),
  ...[1e5, HUGE].map(alternationCase),
  bitmapCase('fromBitmap', (bitmap, bitOrder) => () => BitArray.fromBitmap(bitmap, { bitOrder })),
  bitmapCase('toBitmap', (bitmap, bitOrder) => {
    const bits = BitArray.fromBitmap(bitmap, { bitOrder });
    return () => bits.toBitmap({ bitOrder });
  }),
];
