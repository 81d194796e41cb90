// The calls around the hot loop, and a process that uses many filters at once.
import { Backend, BitArray, BloomFilter, optimalBits } from 'bitloom';
import type { BloomFilter as Peer } from 'bloomfilter';
import type { Case, Work } from '../case';
import { makeKeys } from '../keys';
import { importBloomfilter } from '../peers';

const PEER = 'bloomfilter 1.1.0';
const LOOP = 'plain loop';
const KEYS = 100_000;

type Create<Filter> = (capacity: number) => Filter;

function filterCase(
  name: string,
  operations: number,
  ours: (create: Create<BloomFilter>, backend: Backend) => Work,
  theirs: (create: Create<Peer>, type: typeof Peer) => Work
): Case {
  const on = (backend: Backend) => () => ours((capacity) => new BloomFilter({ capacity, backend }), backend);
  const peer = async (): Promise<Work> => {
    const type = (await importBloomfilter()).BloomFilter;
    return theirs((capacity) => new type(optimalBits(capacity, 0.01), 7), type);
  };
  return { name, operations, contenders: { wasm: on('wasm'), js: on('js'), [PEER]: peer } };
}

function filled<Filter extends BloomFilter | Peer>(filter: Filter): Filter {
  for (const key of makeKeys('10-byte strings', KEYS)) filter.add(key);
  return filter;
}

function countIn<Key>(keys: Iterable<Key>, has: (key: Key) => unknown): number {
  let found = 0;
  for (const key of keys) if (has(key)) found++;
  return found;
}

function batchesCase(size: number): Case {
  const batches = (): string[][] =>
    Array.from({ length: 10_000 }, (_, i) => makeKeys('10-byte strings', size, i * size));
  const work =
    (ask: (batch: string[]) => unknown, all = batches()): Work =>
    () =>
      countIn(all, ask);
  return filterCase(
    `hasMany, batches of ${size}`,
    10_000 * size,
    (create, _, filter = filled(create(1e6))) => work((batch) => filter.hasMany(batch)),
    (create, _, filter = filled(create(1e6))) => work((batch) => batch.map((key) => filter.test(key)))
  );
}

function* generate(keys: string[]): Generator<string> {
  for (let i = 0; i < keys.length; i++) yield keys[i];
}

/** Sixteen filters from 100 to 3M keys take turns, with strings, URLs and numbers. */
function takingTurns<Filter>(
  create: (capacity: number, i: number) => Filter,
  ask: (filter: Filter, key: string | number) => unknown
): Work {
  const filters = Array.from({ length: 16 }, (_, i) => create(100 * 2 ** i, i));
  const [words, urls] = [makeKeys('10-byte strings', KEYS), makeKeys('60-byte URLs', KEYS)];
  const keys = words.map((word, i) => [word, urls[i], i * 7919][i % 3]);
  let turn = 0;
  return () => countIn(keys, (key) => ask(filters[turn++ & 15], key));
}

/** Against the loop that a user would otherwise write over the same bits. */
function bitsCase(name: string, ours: (bits: BitArray) => unknown, loop: (words: Int32Array) => unknown): Case {
  const length = 2 ** 23;
  const on = (backend: Backend) => (): Work => {
    const bits = new BitArray(length, { backend }).fill(true);
    return () => ours(bits);
  };
  const plain = (): Work => {
    const words = new Int32Array(length / 32).fill(-1);
    return () => loop(words);
  };
  return {
    name: `${name}, 1 MB of bits`,
    operations: 1,
    contenders: { wasm: on('wasm'), js: on('js'), [LOOP]: plain },
  };
}

/** Counts set bits until `limit` is passed. */
function countUpTo(words: Int32Array, limit: number): number {
  let count = 0;
  for (let at = 0; at < words.length && count <= limit; at++) {
    const pairs = (words[at] - ((words[at] >>> 1) & 0x55555555)) | 0;
    const nibbles = ((pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)) | 0;
    count += Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return count;
}

const manyKeys = (): string[] => makeKeys('10-byte strings', KEYS);
const longKeys = (): string[] => makeKeys('60-byte URLs', 1000).map((url) => Buffer.from(url.repeat(17)).toString());

// prettier-ignore
export const cases: Case[] = [
  ...[1000, 1e6].map((capacity) =>
    filterCase(`new filter for ${capacity.toLocaleString('en')} keys`, 1, (create) => () => create(capacity), (create) => () => create(capacity))
  ),
  filterCase('save and load 100,000 keys, each in its fastest form', 1,
    (create, backend, filter = filled(create(KEYS))) => () => BloomFilter.fromBytes(filter.toBytes(), { backend }),
    (create, type, filter = filled(create(KEYS))) => () => new type(filter.buckets.slice(), 7)),
  filterCase('save and load 100,000 keys as JSON', 1,
    (create, backend, filter = filled(create(KEYS))) => () => BloomFilter.fromJSON(JSON.stringify(filter), { backend }),
    (create, type, filter = filled(create(KEYS))) => () => type.fromJSON(JSON.stringify(filter))),
  ...[1, 8, 64].map(batchesCase),
  filterCase('hasMany of a generator', KEYS,
    (create, _, filter = filled(create(1e6)), keys = manyKeys()) => () => filter.hasMany(generate(keys)),
    (create, _, filter = filled(create(1e6)), keys = manyKeys()) => () => countIn(generate(keys), (key) => filter.test(key))),
  filterCase('has, 1 KB keys', 1000,
    (create, _, filter = create(1e6), keys = longKeys()) => () => countIn(keys, (key) => filter.has(key)),
    (create, _, filter = create(1e6), keys = longKeys()) => () => countIn(keys, (key) => filter.test(key))),
  filterCase('add, 16 filters and 3 kinds of key in turn', KEYS,
    (create) => takingTurns(create, (filter, key) => filter.add(key)),
    (create) => takingTurns(create, (filter, key) => filter.add(key))),
  filterCase('the same, a quarter of the filters on the other backend', KEYS,
    (create, backend) => takingTurns((capacity, i) => i % 4 ? create(capacity) : new BloomFilter({ capacity, backend: backend === 'js' ? 'wasm' : 'js' }), (filter, key) => filter.add(key)),
    (create) => takingTurns(create, (filter, key) => filter.add(key))),
  bitsCase('rank of the end', (bits) => bits.rank(bits.length), (words) => countUpTo(words, Infinity)),
  bitsCase('select of the middle', (bits) => bits.select(2 ** 22), (words) => countUpTo(words, 2 ** 22)),
];
