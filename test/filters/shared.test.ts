import { BloomFilter, CountingBloomFilter, filterFromStream, filterToStream } from 'bitloom';
import { once } from 'events';
import { describe, expect, test } from 'vitest';
import { Worker } from 'worker_threads';
import { BACKENDS, inFreshNode, range, sameBytes, sum, utf8 } from '../support';
import { loadReference } from '../support/reference';

const reference = await loadReference();

const integers = (from, to) => new Int32Array(to - from).map((_, i) => from + i);
const sharedWords = (length) => new Int32Array(new SharedArrayBuffer(4 * length));

/** Runs `work(filter, data)` in a worker thread, and sends back what it returns. */
function start(filter, backend, work, data) {
  const script = `const { parentPort, workerData: [handle, backend, data] } = require('worker_threads');
    parentPort.postMessage((${work})(require('bitloom').BloomFilter.fromShared(handle, { backend }), data));`;
  return new Worker(script, { eval: true, execArgv: [], workerData: [filter.share(), backend, data] });
}

const resultOf = async (worker) => (await once(worker, 'message'))[0];

describe.each(BACKENDS)('on %s', (backend) => {
  test.each([
    [1000, 0.01],
    [2e6, 0.01],
    [1e5, 1e-9],
  ])('a shared filter for %i keys at %f answers and saves as an unshared one', (capacity, errorRate) => {
    const [plain, shared] = [false, true].map(
      (shared) => new BloomFilter({ capacity, errorRate, seed: 9, backend, shared })
    );
    const use = (filter) => [
      filter.add('a'),
      filter.add('a'),
      filter.addEach(range(900, (i) => i % 700)),
      filter.addLines(utf8('a\nb\n')),
      filter.merge(BloomFilter.from(['c'], { capacity, errorRate, seed: 9 })).hasMany(['c', ...range(3000)]),
      filter.estimateSize(),
    ];
    expect(use(shared)).toEqual(use(plain));
    expect(sameBytes(shared.toBytes(), plain.toBytes())).toBe(true);
    expect([shared.shared, shared.clone().shared, shared.clone().equals(plain)]).toEqual([true, false, true]);
    const other = BloomFilter.fromShared(shared.share());
    const stream = filterToStream(shared);
    other.clear();
    expect([other.capacity, shared.has('a'), shared.add('a')]).toEqual([capacity, false, true]);
    expect(sameBytes(Buffer.concat([...stream]), plain.toBytes())).toBe(true);
  });

  test('every loader can load into shared memory', async () => {
    const saved = BloomFilter.from(['a']).toBytes();
    const options = { shared: true, backend };
    for (const loaded of [
      BloomFilter.fromBytes(saved, options),
      BloomFilter.fromBytes(reference.asFormat1(saved), options),
      BloomFilter.fromJSON(BloomFilter.fromBytes(saved).toJSON(), options),
      await filterFromStream([saved], options),
    ]) {
      BloomFilter.fromShared(loaded.share()).add('b');
      expect([...loaded.hasMany(['a', 'b', 'c'])]).toEqual([1, 1, 0]);
    }
  });

  test("a key that a dead thread had claimed is finished by the next, and is nobody's to claim again", () => {
    const filter = new BloomFilter({ capacity: 1000, backend, shared: true });
    const hash = reference.xxh64(utf8('half done'), 0);
    new BigUint64Array(filter.share().memories[0].buffer)[8 * Number(hash % 1024n)] = hash | 1n;
    expect([filter.has('half done'), filter.add('half done')]).toEqual([false, false]);
    expect(filter.equals(BloomFilter.from(['half done'], { capacity: 1000 }))).toBe(true);
  });

  test('it is full whichever handles filled it, and has room again once any clears it', () => {
    const filter = new BloomFilter({ capacity: 20_000, backend, shared: true });
    const handles = range(8, () => BloomFilter.fromShared(filter.share(), { backend }));
    let key = 0;
    expect(() => {
      for (; key < 100_000; key++) handles[key % 8].add(key);
    }).toThrow(/the filter is full/);
    expect(key / 20_000).toBeGreaterThan(1.45);
    expect(key / 20_000).toBeLessThan(1.65);
    filter.clear();
    expect(handles[key % 8].add(key)).toBe(true);
  });
});

test.each([
  ['wasm', 'wasm', 'wasm'],
  ['js', 'js'],
  ['wasm', 'js'],
])('of threads that add the same keys, exactly one hears "new": %s, %s', async (...backends) => {
  const count = 100_000;
  const options = { capacity: count, errorRate: 1e-12 };
  const filter = new BloomFilter({ ...options, shared: true });
  // The threads meet before each batch, so that they reach each key at nearly the same moment.
  const work = (filter, { count, arrived, threads }) => {
    const answers = new Uint8Array(count);
    for (let first = 0, round = 1; first < count; first += 1000, round++) {
      Atomics.add(arrived, 0, 1);
      while (Atomics.load(arrived, 0) < round * threads);
      answers.set(filter.addEach(new Int32Array(1000).map((_, i) => first + i)), first);
    }
    return answers;
  };
  const data = { count, arrived: sharedWords(1), threads: backends.length };
  const all = await Promise.all(backends.map((backend) => resultOf(start(filter, backend, work, data))));
  expect(range(count).filter((key) => sum(all.map((answers) => answers[key])) !== 1)).toEqual([]);
  expect(filter.equals(BloomFilter.from(integers(0, count), options))).toBe(true);
});

test.each(BACKENDS)('threads that add different keys to the same few words lose none on %s', async (backend) => {
  const options = { capacity: 100_000 };
  const filter = new BloomFilter({ ...options, shared: true });
  const work = (filter, { thread, arrived }) => {
    Atomics.add(arrived, 0, 1);
    while (Atomics.load(arrived, 0) < 2);
    return filter.addMany(new Int32Array(50_000).map((_, i) => 50_000 * thread + i));
  };
  const arrived = sharedWords(1);
  await Promise.all(range(2, (thread) => resultOf(start(filter, backend, work, { thread, arrived }))));
  expect(filter.equals(BloomFilter.from(integers(0, 100_000), options))).toBe(true);
});

test.each(BACKENDS)('threads that are terminated in mid-add on %s hold up nobody', async (backend) => {
  const options = { capacity: 3e6, errorRate: 1e-6 };
  const filter = new BloomFilter({ ...options, shared: true });
  const done = sharedWords(1);
  const work = (filter, done) => {
    for (let key = done[0]; key < 3e6; key++) {
      filter.add(key);
      Atomics.store(done, 0, key + 1);
    }
  };
  for (let round = 0; round < 10; round++) {
    const before = done[0];
    const worker = start(filter, backend, work, done);
    while (Atomics.load(done, 0) === before && before < 3e6) await new Promise((resolve) => setTimeout(resolve, 1));
    await worker.terminate();
  }
  expect(filter.hasMany(integers(0, done[0])).includes(0)).toBe(false);
  const keys = integers(0, done[0] + 20_000);
  filter.addMany(keys);
  expect(filter.equals(BloomFilter.from(keys, options))).toBe(true);
});

test('says what cannot be shared, and why', async () => {
  const handle = new BloomFilter({ capacity: 10, shared: true }).share();
  for (const wrong of [undefined, {}, JSON.parse(JSON.stringify(handle))]) {
    expect(() => BloomFilter.fromShared(wrong)).toThrow(/handle must be what share\(\) returned/);
  }
  expect(() => new BloomFilter({ capacity: 10 }).share()).toThrow(/shared: true/);
  expect(() => new BloomFilter({ capacity: 10, shared: 1 })).toThrow(/shared must be a boolean/);
  const textbook = new BloomFilter({ bits: 100, hashes: 2 });
  expect(() => BloomFilter.fromBytes(textbook.toBytes(), { shared: true })).toThrow(/made from a capacity/);
  const counting = filterFromStream([CountingBloomFilter.from(['a']).toBytes()], { shared: true });
  await expect(counting).rejects.toThrow(/as sharing needs: it is a CountingBloomFilter/);
  const message = inFreshNode(`delete globalThis.SharedArrayBuffer;
    try { new (require('bitloom').BloomFilter)({ capacity: 10, shared: true }); }
    catch (error) { console.log(JSON.stringify(error.message)); }`);
  expect(message).toMatch(/cross-origin isolated/);
});
