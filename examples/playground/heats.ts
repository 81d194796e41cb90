// The jobs that the two backends race on.
import { Backend, BitArray, BloomFilter } from 'bitloom';

const KEY_COUNT = 100_000;
const KILOBYTES = 1000;

export interface Job {
  run(): unknown;
  /** What the runs have made, to compare between the backends. */
  outcome(): Uint8Array;
}

export interface Heat {
  method: string;
  input: string;
  /** The time of a run is shown divided by this. */
  operations: number;
  prepare(backend: Backend): Job;
}

export interface HeatRequest {
  heat: number;
  backend: Backend;
}

export interface HeatResult {
  nanoseconds: number;
  fingerprint: string;
}

function urls(): string {
  return Array.from({ length: KEY_COUNT }, (_, i) => `https://example.com/articles/${i * 7919}?ref=feed`).join('\n');
}

function filterHeat<Keys>(
  method: string,
  input: string,
  makeKeys: () => Keys,
  add: (filter: BloomFilter, keys: Keys) => void
): Heat {
  return {
    method,
    input: `${input}, per key`,
    operations: KEY_COUNT,
    prepare(backend) {
      const filter = new BloomFilter({ capacity: 1_000_000, backend });
      const keys = makeKeys();
      return { run: () => add(filter, keys), outcome: () => filter.toBytes() };
    },
  };
}

/** Parsed, as keys from a file or the network would be. Slices of one long string are slower to read. */
const urlList = (): string[] => JSON.parse(JSON.stringify(urls().split('\n')));

export const HEATS: Heat[] = [
  filterHeat('filter.add', 'URLs one by one', urlList, (filter, keys) => {
    for (const key of keys) filter.add(key);
  }),
  filterHeat('filter.addMany', 'URLs in an array', urlList, (filter, keys) => filter.addMany(keys)),
  filterHeat(
    'filter.addLines',
    'URLs as lines of a file',
    () => new TextEncoder().encode(urls()),
    (filter, text) => filter.addLines(text)
  ),
  filterHeat(
    'filter.addMany',
    'Integers',
    () => new Int32Array(KEY_COUNT).map((_, i) => i),
    (filter, keys) => filter.addMany(keys)
  ),
  {
    method: 'bits.count',
    input: 'A megabyte of bits, per kB',
    operations: KILOBYTES,
    prepare(backend) {
      const bits = new BitArray(KILOBYTES * 8000, { backend });
      for (let i = 0; i < bits.length; i += 7) bits.set(i);
      return { run: () => bits.count(), outcome: () => new Uint8Array(Uint32Array.of(bits.count()).buffer) };
    },
  },
];
