// What every runtime is made to do. It uses nothing but the language, and reports in plain JSON.
import * as bitloom from 'bitloom';

const { BitArray, BloomFilter, FormatError } = bitloom;

const URLS = Array.from({ length: 3000 }, (_, i) => `https://example.com/${i}/${'path/'.repeat(i % 30)}`);
const AWKWARD = ['', 'heiå', '吉 星 高 照', '😀', 'a\nb', '\ud83d', `${'x'.repeat(200)}\ud83d`, '€'.repeat(40_000)];
const STRINGS = [...URLS, ...AWKWARD, ...URLS.map((url) => `é${url}`)];
const KEYS = [...STRINGS, 7, -(2 ** 40), BigInt(2 ** 63), Uint8Array.of(0, 255)];
const ABSENT = URLS.map((url) => `${url}?`);
const LINES = Uint8Array.from(` ${URLS.join('\r\n')}\n\nlast`, (character) => character.charCodeAt(0));

/** The length and FNV-1a of a list of bytes, since some reports travel in an HTTP header. */
function digest(bytes) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193);
  return `${bytes.length}:${(hash >>> 0).toString(16)}`;
}

const digestValues = (values) => digest(Array.from(Array.from(values).join(), (character) => character.charCodeAt(0)));

function hashes() {
  const functions = [bitloom.xxhash32, bitloom.xxhash64, bitloom.murmur3_32, bitloom.murmur3_128];
  const creators = [
    bitloom.createXxhash32,
    bitloom.createXxhash64,
    bitloom.createMurmur3_32,
    bitloom.createMurmur3_128,
  ];
  return {
    published: [bitloom.xxhash32('heiå'), bitloom.murmur3_32('吉 星 高 照')],
    single: functions.map((hash) => digestValues(KEYS.map((key) => hash(key, 42)))),
    batch: digestValues(bitloom.xxhash64Many(KEYS)),
    inPieces: creators.map((create) => String(URLS.reduce((hasher, url) => hasher.update(url), create(42)).digest())),
  };
}

/** The bytes of these filters do not say what their keys are. */
const LOAD_OPTIONS = new Map([
  [bitloom.GuavaBloomFilter, { funnel: 'utf8' }],
  [bitloom.ParquetBloomFilter, { type: 'BYTE_ARRAY' }],
]);

function exercise(filter) {
  filter.add('one');
  filter.addMany(STRINGS);
  filter.addLines(LINES);
  const saved = filter.toBytes();
  const loaded = filter.constructor.fromBytes(saved, LOAD_OPTIONS.get(filter.constructor));
  return {
    backend: loaded.backend,
    saved: digest(saved),
    forgotten: STRINGS.filter((key) => !loaded.has(key)).length,
    absent: digest(loaded.hasMany(ABSENT)),
    lines: digest(loaded.hasLines(LINES)),
    added: digest(loaded.addEach(ABSENT.slice(0, 100))),
  };
}

/** The larger ones own a WASM memory, which is another path. */
function filters() {
  const target = { capacity: 8000, errorRate: 0.01 };
  return [
    new BloomFilter(target),
    new BloomFilter({ capacity: 300_000, errorRate: 1e-4, seed: 9 }),
    new BloomFilter({ bits: 3_000_001, hashes: 5 }),
    new bitloom.CountingBloomFilter(target),
    new bitloom.CountingBloomFilter({ capacity: 300_000 }),
    new bitloom.ScalableBloomFilter({ errorRate: 0.01, initialCapacity: 100 }),
    new bitloom.RollingBloomFilter({ capacity: 200_000 }),
    new bitloom.GuavaBloomFilter(target),
    new bitloom.ParquetBloomFilter(target),
  ].map(exercise);
}

/** The larger one is built and probed in a WASM memory of its own. */
function staticFilters() {
  return [0, 90_000].map((length) => {
    const keys = [...STRINGS, ...Array.from({ length }, (_, i) => i)];
    const filter = bitloom.BinaryFuseFilter.from(keys, { errorRate: 1e-7 });
    return [digest(filter.toBytes()), digest(filter.hasMany([...KEYS, ...ABSENT])), filter.has(URLS[0])];
  });
}

function savedForms() {
  const filter = BloomFilter.from(URLS);
  const damaged = filter.toBytes();
  damaged[100] ^= 1;
  let refused = false;
  try {
    BloomFilter.fromBytes(damaged.buffer);
  } catch (error) {
    refused = error instanceof FormatError;
  }
  return { refused, throughJSON: BloomFilter.fromJSON(JSON.stringify(filter)).equals(filter) };
}

function bits() {
  const multiples = (step) =>
    BitArray.from(
      Array.from({ length: 20_000 }, (_, i) => i * step),
      2 ** 22
    );
  const either = multiples(101).xor(multiples(202));
  return { count: either.count(), indexes: digestValues(either), saved: digest(either.toBytes()) };
}

function rings() {
  const ring = new bitloom.HashRing({ a: 1, b: 2, '😀': 1 });
  const ketama = bitloom.HashRing.ketama(['a:11211', 'b:11211', 'c:11211']);
  return [ring.getMany(KEYS), ketama.getMany(URLS)].map(digestValues);
}

function collections() {
  const table = new bitloom.HashTable(KEYS.map((key, i) => [key, i]));
  const pool = new bitloom.RandomPool(URLS, { seed: 1 });
  for (const url of URLS.slice(0, 1000)) [table, pool].forEach((collection) => collection.delete(url));
  return {
    values: digestValues(KEYS.map((key) => table.get(key))),
    drawn: digestValues(pool.sample(50)),
    // Without a seed it asks the runtime for one.
    unseeded: new bitloom.RandomPool(['only']).getRandom(),
  };
}

export function runScenario() {
  const exercised = filters();
  return {
    // The tests stamp this on each entry of the installed package.
    entry: bitloom.ENTRY,
    ...bitloom.backendInfo(),
    filterBackends: [...new Set(exercised.map(({ backend }) => backend))],
    results: {
      hashes: hashes(),
      filters: exercised.map(({ backend: _backend, ...results }) => results),
      staticFilters: staticFilters(),
      savedForms: savedForms(),
      bits: bits(),
      rings: rings(),
      collections: collections(),
    },
  };
}
