import { BloomFilter, filterFromStream, filterToStream, planBloom, RollingBloomFilter } from 'bitloom';
import fc from 'fast-check';
import { readFileSync } from 'fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { BACKENDS, range, sameBytes, sum, utf8 } from '../support';
import { loadReference, openEnvelope } from '../support/reference';
import { RollingModel } from './rolling-model';

let reference;
beforeAll(async () => void (reference = await loadReference()));

const integers = (count, first = 0) => new Int32Array(count).map((_, i) => first + i);
const rateOf = (filter, count = 400_000) => sum(filter.hasMany(integers(count, -count))) / count;

/** A filter whose clock is `clock.time`. */
function timed(options, time = 0) {
  const clock = { time, now: () => clock.time };
  return [new RollingBloomFilter({ ttl: 1000, ...options, now: clock.now }), clock];
}

/** What a call gave, or for a full filter the answers as far as it got. */
function outcome(work) {
  try {
    return [...work()];
  } catch (error) {
    if (!/^the filter is full/.test(error.message)) throw error;
    return { refusedAfter: sum(error.added) };
  }
}

function addOneByOne(filter, keys) {
  const added = [];
  try {
    for (const key of keys) added.push(+filter.add(key));
  } catch (error) {
    throw Object.assign(error, { added });
  }
  return added;
}

describe.each(BACKENDS)('on %s', (backend) => {
  const keys = fc.array(fc.nat(150), { maxLength: 60, size: 'max' });
  const step = fc.record({
    keys,
    wait: fc.oneof(fc.integer({ min: 0, max: 600 }), fc.integer({ min: -2000, max: 2000 })),
    how: fc.constantFrom('single', 'batch', 'batch', 'reload', 'clone'),
  });
  const steps = fc.array(step, { maxLength: 12, size: 'max' });

  function followsModel(options, script) {
    let time = -700;
    const now = () => time;
    let filter = new RollingBloomFilter({ ...options, ...(options.ttl && { now }), backend });
    const model = new RollingModel(reference, filter.toBytes(), now);
    for (const { keys, wait, how } of script) {
      time += wait;
      if (how === 'reload') filter = RollingBloomFilter.fromBytes(filter.toBytes(), { backend, now });
      if (how === 'clone') filter = filter.clone();
      const expected = keys.map((key) => +model.has(key));
      expect([[...filter.hasMany(keys)], keys.map((key) => +filter.has(key))]).toEqual([expected, expected]);
      expect(outcome(() => (how === 'single' ? addOneByOne(filter, keys) : filter.addEach(keys)))).toEqual(
        outcome(() => addOneByOne(model, keys))
      );
    }
    expect(sameBytes(filter.toBytes(), model.toBytes())).toBe(true);
  }

  test('small filters give the answers and bytes of the specification', () => {
    const options = fc.record({
      capacity: fc.integer({ min: 1, max: 200 }),
      errorRate: fc.constantFrom(0.6, 0.1, 0.01, 1e-5),
      ttl: fc.constantFrom(undefined, 999),
      seed: fc.constantFrom(0, 0xffffffff),
    });
    fc.assert(fc.property(options, steps, followsModel), { numRuns: 60 });
  });

  // Only a filter of 256 KiB or more is probed in WASM.
  test.each([
    [{ capacity: 200_000 }],
    [{ capacity: 600_000, errorRate: 1e-6 }],
    [{ capacity: 90_000, ttl: 999 }],
    [{ capacity: 200_000, errorRate: 1e-6, ttl: 999, seed: 7 }],
  ])('%j gives the answers and bytes of the specification', (options) => {
    fc.assert(
      fc.property(steps, (script) => followsModel(options, script)),
      { numRuns: 5 }
    );
  });

  test('by count, it has the keys of the last adds, and none from before twice as many', () => {
    const script = fc.array(fc.nat(80), { minLength: 100, maxLength: 300, size: 'max' });
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 40 }), script, (capacity, added) => {
        const filter = new RollingBloomFilter({ capacity, errorRate: 1e-9, backend });
        const lastAdded = new Map();
        added.forEach((key, i) => {
          expect(filter.has(key)).toBe(!filter.add(key));
          lastAdded.set(key, i);
          const wrong = [...lastAdded].filter(([old, at]) =>
            filter.has(old) ? i - at >= 2 * capacity : i - at < capacity
          );
          expect(wrong).toEqual([]);
        });
      }),
      { numRuns: 30 }
    );
  });

  test('by time, it has a key for the ttl whichever way the clock moves, and not 1.5 ttl past the latest add', () => {
    fc.assert(
      fc.property(fc.constantFrom(1, 777, 1000), steps, (ttl, script) => {
        const [filter, clock] = timed({ capacity: 151, errorRate: 1e-9, ttl, backend }, 1.6e12);
        const lastAdded = new Map();
        let latest = -Infinity;
        for (const { keys, wait } of script) {
          clock.time += wait;
          const wrong = [...lastAdded].filter(([key, at]) =>
            filter.has(key) ? clock.time - at >= 1.5 * ttl : Math.max(latest, clock.time) - at <= ttl
          );
          expect(wrong).toEqual([]);
          filter.addMany(keys);
          if (keys.length > 0) latest = Math.max(latest, clock.time);
          for (const key of keys) lastAdded.set(key, latest);
        }
      }),
      { numRuns: 150 }
    );
  });

  test.each([[{ capacity: 150_001 }], [{ capacity: 250_000, errorRate: 0.05 }], [{ capacity: 80_000, ttl: 1000 }]])(
    'large batches and lines give what single calls give, with %j',
    (options) => {
      let time = 0;
      const make = (backend) =>
        new RollingBloomFilter({ ...options, ...(options.ttl && { now: () => time }), backend });
      const [single, batched, lines] = [make('js'), make(backend), make(backend)];
      for (let round = 0; round < 6; round++, time += 400) {
        const keys = range(round === 5 ? 90_000 : 50_000, (i) => `k${i + (options.ttl ? 9000 : 40_000) * round}`);
        const expected = outcome(() => addOneByOne(single, keys));
        expect(JSON.stringify(outcome(() => batched.addEach(keys))) === JSON.stringify(expected)).toBe(true);
        const addLines = () => lines.addLines(utf8(keys.join('\n')));
        if (Array.isArray(expected)) expect(addLines()).toBe(sum(expected));
        else expect(addLines).toThrow(/full/);
      }
      expect([batched, lines].map((filter) => sameBytes(filter.toBytes(), single.toBytes()))).toEqual([true, true]);
    }
  );

  test.each(['count', 'ttl'])('the golden file by %s loads, and is what the same adds give', (name) => {
    const golden = readFileSync(`test/filters/golden/v2-rolling-${name}.bloom`);
    let time = 1_650_000_000_000;
    const now = () => time;
    const options = name === 'ttl' ? { ttl: 1000, now } : {};
    const filter = new RollingBloomFilter({ capacity: 1200, errorRate: 1e-4, seed: 5, backend, ...options });
    for (let i = 0; i < 2800; i++, time++) filter.add(`key-${i}`);
    expect(sameBytes(filter.toBytes(), golden)).toBe(true);
    const loaded = RollingBloomFilter.fromBytes(golden, { backend, now });
    const answers = loaded.hasMany(range(2800, (i) => `key-${i}`));
    expect([sum(answers.subarray(0, 400)), sum(answers.subarray(1800))]).toEqual([0, 1000]);
  });
});

describe('the error rate', () => {
  /** Three deviations of the measurement. */
  const limitOf = (rate) => rate + 3 * Math.sqrt(rate / 400_000);

  test.each([0.3, 0.05, 0.01, 0.001])('by count stays under %f, also just before a generation ends', (errorRate) => {
    const filter = new RollingBloomFilter({ capacity: 120_000, errorRate });
    const planes = openEnvelope(filter.toBytes()).parameters[3];
    filter.addMany(integers((planes * 120_000) / (planes - 1) - 1));
    const rate = rateOf(filter);
    expect([rate < limitOf(errorRate), rate > 0.8 * errorRate]).toEqual([true, true]);
    expect(filter.estimateErrorRate() / rate).toBeCloseTo(1, 0.7);
  });

  const bursts = {
    'a steady flow': range(8, (i) => [250 * i, 25_000 * i, 25_000]),
    'the same keys renewed': range(4, (i) => [500 * i, 0, 100_000]),
    'two full bursts that are both live': [
      [499, 0, 100_000],
      [1499, 100_000, 100_000],
    ],
  };
  describe.each([0.3, 0.01, 0.001])('by time stays under %f', (errorRate) => {
    test.each(Object.entries(bursts))('with %s', (_, script) => {
      const [filter, clock] = timed({ capacity: 100_000, errorRate });
      const rates = script.map(([time, first, count]) => {
        clock.time = time;
        filter.addMany(integers(count, first));
        expect(filter.estimateErrorRate()).toBeLessThan(errorRate);
        return rateOf(filter);
      });
      for (let i = 0; i < 3; i++) rates.push(((clock.time += 500), rateOf(filter)));
      expect(Math.max(...rates)).toBeLessThan(limitOf(errorRate));
      expect(Math.max(...rates)).toBeGreaterThan(0.5 * errorRate);
      expect(rates.pop()).toBe(0);
    });
  });

  test('holds for keys that have just expired', () => {
    const [filter, clock] = timed({ capacity: 100_000 });
    for (let i = 0; i < 6; i++, clock.time += 500) filter.addMany(integers(50_000, 50_000 * i));
    expect(sum(filter.hasMany(integers(50_000, 150_000))) / 50_000).toBeLessThan(0.0115);
  });

  test('holds for a caller that goes on adding to a full filter', () => {
    const [filter, clock] = timed({ capacity: 2000, errorRate: 0.2 });
    for (let key = 0; key < 18_000; key++) {
      clock.time = key / 9;
      outcome(() => filter.addEach([key]));
    }
    expect(rateOf(filter)).toBeLessThan(0.2);
  });
});

test.each([1000, 12_345, 1e5, 1e7])(
  '%i keys take at most twice the plain memory, or three times with a ttl',
  (capacity) => {
    for (const errorRate of [0.01, 0.005, 1e-3, 1e-4, 1e-6, 1e-9]) {
      const { bytes } = planBloom({ capacity, errorRate });
      expect(new RollingBloomFilter({ capacity, errorRate, backend: 'js' }).byteLength).toBeLessThanOrEqual(2 * bytes);
      expect(new RollingBloomFilter({ capacity, errorRate, ttl: 1, backend: 'js' }).byteLength).toBe(3 * bytes);
    }
  }
);

describe('with a ttl', () => {
  test('too many keys make it full, it keeps and renews the others, and it recovers', () => {
    const [filter, clock] = timed({ capacity: 1000, errorRate: 1e-9 });
    expect(() => filter.addMany(integers(2000))).toThrow(
      /^the filter is full: .* 1000 keys within one ttl of 1000 ms.*Wait for keys to expire.*larger capacity/
    );
    clock.time = 999;
    expect(() => filter.add('new')).toThrow(RangeError);
    expect([filter.addMany(integers(1000)), sum(filter.hasMany(integers(2000)))]).toEqual([0, 1000]);
    clock.time = 1999;
    expect([filter.addMany(integers(1000, 5000)), filter.estimateSize()]).toEqual([1000, 2000]);
    expect(sum(filter.hasMany(integers(1000)))).toBe(1000);
  });

  test('a clock that is wrong during a lookup loses nothing', () => {
    const [filter, clock] = timed({ capacity: 10 });
    filter.add('a');
    const saved = filter.toBytes();
    clock.time = 1e15;
    expect([filter.has('a'), filter.estimateSize(), filter.estimateErrorRate()]).toEqual([false, 0, 0]);
    clock.time = 1000;
    expect([filter.has('a'), sameBytes(filter.toBytes(), saved)]).toEqual([true, true]);
  });

  test('a filter that fills up because the clock stepped back says so, and clear() ends that', () => {
    const [filter, clock] = timed({ capacity: 2, errorRate: 1e-9 }, 1e9);
    filter.add('a');
    clock.time = 0;
    expect(() => filter.addMany(['b', 'c'])).toThrow(/clock is at least 1000000000 ms behind/);
    filter.clear();
    filter.add('c');
    clock.time = 1500;
    expect(filter.has('c')).toBe(false);
  });

  test('the default clock is Date.now', () => {
    const [filter] = timed({ capacity: 10, ttl: 3_600_000 }, Date.now() - 1_000_000);
    const [older] = timed({ capacity: 10, ttl: 3_600_000 }, Date.now() - 6_000_000);
    const reloaded = [filter, older].map((each) => (each.add('a'), RollingBloomFilter.fromJSON(JSON.stringify(each))));
    expect(reloaded.map((each) => each.has('a'))).toEqual([true, false]);
  });

  test.each([NaN, Infinity, undefined, '5', new Date(0), 5n])('a clock that gives %s is refused', (time) => {
    const [filter, clock] = timed({ capacity: 10 });
    filter.add('a');
    clock.time = time;
    expect(() => filter.add('b')).toThrow(/the result of now\(\) must be a number of milliseconds/);
    clock.time = 0;
    expect([filter.has('a'), filter.has('b')]).toEqual([true, false]);
  });
});

test.each([undefined, 1000])('a save under way is the filter at the call, with ttl %s', async (ttl) => {
  let time = 0;
  const now = () => time;
  const filter = new RollingBloomFilter({ capacity: 1e6, ...(ttl && { ttl, now }) });
  filter.addMany(integers(1e6));
  const before = filter.clone();
  const stream = filterToStream(filter);
  const pieces = [stream.next().value, stream.next().value];
  time = 1500;
  filter.addMany(integers(1e6, 1e6));
  const loaded = await filterFromStream([...pieces, ...stream], { now });
  expect([loaded.equals(before), loaded.equals(filter)]).toEqual([true, false]);
  time = 1000;
  expect(sum(loaded.hasMany(integers(1e6)))).toBe(1e6);
});

test('from, clear, clone, equals and the properties', () => {
  const filter = RollingBloomFilter.from(['a', 'b', 'a'], { errorRate: 1e-6 });
  expect([filter.capacity, filter.errorRate, filter.ttl, filter.estimateSize()]).toEqual([3, 1e-6, undefined, 2]);
  const copy = filter.clone();
  expect(copy.equals(filter)).toBe(true);
  copy.clear();
  expect([copy.has('a'), filter.has('a'), copy.equals(filter)]).toEqual([false, true, false]);
  expect(copy.equals(new RollingBloomFilter({ capacity: 3, errorRate: 1e-6 }))).toBe(true);
  expect(RollingBloomFilter.from(new Set(['a']), { ttl: 60_000 }).ttl).toBe(60_000);
  expect(() => filter.equals(BloomFilter.from(['a']))).toThrow(TypeError);
});

test.each([
  [{}, /capacity must be an integer/],
  [{ capacity: 10, errorRate: 1e-15 }, /errorRate must be at least 1e-14/],
  [{ capacity: 10, ttl: 0 }, /ttl must be an integer from 1/],
  [{ capacity: 10, ttl: '1h' }, /ttl must be an integer/],
  [{ capacity: 10, now: Date.now }, /ttl must be given together with now/],
  [{ capacity: 10, ttl: 5, now: 5 }, /now must be a function/],
  [{ capacity: 10, overfill: true }, /an option must be one of/],
  [{ capacity: 1e11, ttl: 5 }, /capacity 100000000000 .* 256 GiB/],
])('%j is refused', (options, message) => {
  expect(() => new RollingBloomFilter(options)).toThrow(message);
});
