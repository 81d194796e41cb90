import { Backend, BitArray } from 'bitloom';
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
export const cases: Case[] = Object.entries(SIZES).flatMap(([size, length]) => {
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
