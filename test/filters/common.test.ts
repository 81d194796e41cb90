import { BloomFilter, CountingBloomFilter, GuavaBloomFilter, ParquetBloomFilter, ScalableBloomFilter } from 'bitloom';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { BACKENDS, inFreshNode, KEY_OPTIONS, range, sum, utf8 } from '../support';
import { xxh64 } from './models';

const FIXED = { CountingBloomFilter, GuavaBloomFilter, ParquetBloomFilter };
const ALL = { ...FIXED, ScalableBloomFilter };
/** A small filter is probed in JS on either backend, and a large one in a WASM memory of its own. */
const CAPACITIES = [3000, 300_000];

const keys = (count, prefix = 'key') => range(count, (i) => `${prefix}-${i}`);

function make(Type, capacity, options = {}) {
  return new Type({ [Type === ScalableBloomFilter ? 'initialCapacity' : 'capacity']: capacity, ...options });
}

function filled(Type, capacity, batch, options = {}) {
  const filter = make(Type, capacity, options);
  filter.addMany(batch);
  return filter;
}

describe.each(Object.entries(ALL))('%s', (name, Type) => {
  describe.each(BACKENDS.flatMap((backend) => CAPACITIES.map((n) => [backend, n])))(
    'on %s for %i keys',
    (backend, capacity) => {
      const members = [...keys(1500), 'key-7', 'é€😀', 'x'.repeat(200_000), ...keys(20)];
      const queries = [...keys(700, 'other'), ...members];

      test('gives the same answers and bytes key by key, in batches and in lines', () => {
        const [single, many, lazy, lines] = range(4, () => make(Type, capacity, { backend }));
        const added = sum(members.map((key) => +single.add(key)));
        expect(added).toBeLessThanOrEqual(1502);
        expect(added).toBeGreaterThan(1490);
        expect([many.addMany(members), lazy.addMany(members.values())]).toEqual([added, added]);
        expect(lines.addLines(utf8(`\ufeff${members.join(' \r\n')}`))).toBe(added);
        expect([many, lazy, lines].map((filter) => filter.equals(single))).toEqual([true, true, true]);

        const answers = queries.map((key) => +single.has(key));
        expect(sum(answers.slice(700))).toBe(members.length);
        expect(sum(answers.slice(0, 700))).toBeLessThan(10);
        expect([...many.hasMany(queries)]).toEqual(answers);
        expect([...many.hasLines(utf8(`\n${queries.join('\n')}\n`))]).toEqual([0, ...answers]);
      });

      test('tells which keys of a batch were new, and is made from a batch', () => {
        const [single, many, short] = range(3, () => make(Type, capacity, { backend }));
        const wereNew = members.map((key) => +single.add(key));
        expect([...many.addEach(members)]).toEqual(wereNew);
        expect([...short.addEach(['a', 'b', 'a'])]).toEqual([1, 1, 0]);
        const size = Type === ScalableBloomFilter ? { initialCapacity: capacity } : { capacity };
        expect(Type.from(members.values(), { ...size, backend }).equals(single)).toBe(true);
        const fitted = Type.from(new Set(members), { errorRate: 0.001, backend });
        expect([fitted.hasMany(members).includes(0), fitted.errorRate]).toEqual([false, 0.001]);
      });

      test('loads its bytes and its JSON on the other backend', () => {
        const other = backend === 'js' ? 'wasm' : 'js';
        const filter = filled(Type, capacity, members, { backend });
        expect(filter.equals(filled(Type, capacity, members, { backend: other }))).toBe(true);
        const offset = Buffer.concat([Buffer.of(9), filter.toBytes()]).subarray(1);
        for (const loaded of [
          Type.fromBytes(offset, { backend: other, ...KEY_OPTIONS[name] }),
          Type.fromBytes(filter.toBytes().buffer, { backend: other, ...KEY_OPTIONS[name] }),
          Type.fromJSON(JSON.stringify(filter), { backend: other }),
        ]) {
          expect([loaded.backend, loaded.equals(filter)]).toEqual([other, true]);
          expect(sum(loaded.hasMany(members))).toBe(members.length);
        }
      });

      test('clones, and clears only itself', () => {
        const filter = filled(Type, capacity, members, { backend });
        const copy = filter.clone();
        expect([copy.backend, copy.equals(filter)]).toEqual([backend, true]);
        filter.clear();
        expect([filter.equals(make(Type, capacity)), filter.equals(copy)]).toEqual([true, false]);
        expect([filter.estimateSize(), filter.estimateErrorRate()]).toEqual([0, 0]);
        expect(sum(copy.hasMany(members))).toBe(members.length);
      });
    }
  );

  test('estimates its size and its rate, which meets the target at capacity', () => {
    const filter = filled(Type, 50_000, keys(50_000));
    const rate = sum(filter.hasMany(keys(200_000, 'other'))) / 200_000;
    expect(rate).toBeLessThan(Type === GuavaBloomFilter ? 0.011 : 0.01);
    expect(Math.abs(filter.estimateErrorRate() / rate - 1)).toBeLessThan(0.25);
    expect(Math.abs(filter.estimateSize() / 50_000 - 1)).toBeLessThan(0.02);
  });

  test('never forgets a key at the error rate 0.6', () => {
    expect(sum(filled(Type, 1, keys(100), { errorRate: 0.6 }).hasMany(keys(100)))).toBe(100);
  });

  test('names what is wrong with an argument', () => {
    expect(() => make(Type, 0)).toThrow(/apacity must be an integer from 1 .*, got 0/);
    expect(() => make(Type, 1e15)).toThrow(RangeError);
    expect(() => make(Type, 10, { errorRate: 1 })).toThrow(/errorRate .* got 1/);
    expect(() => make(Type, 10, { errorRate: 1e-300 })).toThrow(/errorRate/);
    expect(() => make(Type, 10, { fpp: 0.1 })).toThrow(/"fpp"/);
    expect(() => make(Type, 10, { backend: 'gpu' })).toThrow(/backend .* "gpu"/);
    expect(() => Type.fromBytes('text')).toThrow(/bytes must be a Uint8Array/);
    const filter = filled(Type, 10, ['kept']);
    for (const key of [undefined, null, {}, 1.5]) expect(() => filter.add(key)).toThrow(/key/);
    expect(() => filter.addMany('abc')).toThrow(/batch/);
    expect(() => filter.hasMany(utf8('abc'))).toThrow(/batch/);
    expect(() => filter.equals(new BloomFilter({ capacity: 10 }))).toThrow(`other must be a ${name}`);
    expect(filter.equals(filled(Type, 10, ['kept']))).toBe(true);
  });

  test('carries on when no more WASM memories can be had', () => {
    const digest = inFreshNode(`
      const { ${name}: Type, backendInfo, xxhash64 } = require('bitloom');
      backendInfo();
      WebAssembly.Memory = function () { throw new RangeError('out of memories'); };
      const filter = new Type({ ${Type === ScalableBloomFilter ? 'initialCapacity' : 'capacity'}: 300000 });
      filter.addMany(['a', 'b']);
      console.log(JSON.stringify(String(xxhash64(filter.toBytes()))));`);
    expect(BigInt(digest)).toBe(xxh64(filled(Type, 300_000, ['a', 'b']).toBytes()));
  });
});

describe.each(Object.entries(FIXED))('%s with another', (name, Type) => {
  const [left, both, right] = ['left', 'both', 'right'].map((prefix) => keys(500, prefix));

  test.each(BACKENDS.flatMap((backend) => CAPACITIES.map((n) => [backend, n])))(
    'combines on %s for %i keys',
    (backend, capacity) => {
      const a = filled(Type, capacity, [...left, ...both], { backend });
      const b = filled(Type, capacity, [...both, ...right]);
      const all = filled(Type, capacity, [...left, ...both, ...both, ...right]);
      const shared = a.intersection(b);
      expect(sum(shared.hasMany(both))).toBe(500);
      expect(sum(shared.hasMany([...left, ...right]))).toBeLessThan(5);
      expect([a.union(b).equals(all), a.equals(all)]).toEqual([true, false]);
      expect(a.merge(b)).toBe(a);
      expect(a.equals(all)).toBe(true);
    }
  );

  test('refuses another shape or class', () => {
    const filter = make(Type, 100);
    const Other = Type === GuavaBloomFilter ? ParquetBloomFilter : GuavaBloomFilter;
    expect(filter.equals(make(Type, 1000))).toBe(false);
    expect(() => filter.merge(make(Type, 1000))).toThrow(/same shape and seed, got \(.*\) and \(.*\)/);
    expect(() => filter.union(make(Other, 100))).toThrow(`other must be a ${name}`);
  });

  test('shows that it is overfilled', () => {
    const filter = filled(Type, 5000, keys(100_000), Type === CountingBloomFilter ? { overfill: true } : {});
    expect(filter.estimateErrorRate()).toBeGreaterThan(0.99);
    expect(filter.estimateSize()).toBeLessThan(Infinity);
  });
});

describe('a bundle', () => {
  const MARKS = {
    CountingBloomFilter: /deleteMany/,
    ScalableBloomFilter: /initialCapacity/,
    GuavaBloomFilter: /MITZ|utf16le/,
    ParquetBloomFilter: /Thrift|BYTE_ARRAY/,
  };

  function bundle(name) {
    const stdin = { contents: `export { ${name} } from './dist/index.mjs'`, resolveDir: process.cwd() };
    return buildSync({ stdin, bundle: true, format: 'esm', write: false }).outputFiles[0].text;
  }

  test.each(['BloomFilter', ...Object.keys(MARKS)])('of %s has nothing of the other filters', (name) => {
    const code = bundle(name);
    expect(Object.keys(MARKS).filter((other) => MARKS[other].test(code))).toEqual(name in MARKS ? [name] : []);
  });
});

test.each([
  [GuavaBloomFilter, { funnel: 'int32' }, Int32Array],
  [ParquetBloomFilter, { type: 'INT32' }, Int32Array],
  [ParquetBloomFilter, { type: 'INT32' }, Uint32Array],
])('a typed array of 32-bit keys is the same as an array of them: %#', (Type, options, Integers) => {
  const typed = Integers.from(range(1301, (i) => Math.imul(i, 0x9e3779b9))).subarray(1);
  for (const [backend, capacity] of BACKENDS.flatMap((backend) => CAPACITIES.map((n) => [backend, n]))) {
    const [fast, slow] = [typed, [...typed]].map((batch) => Type.from(batch, { ...options, capacity, backend }));
    expect([fast.equals(slow), slow.hasMany(typed).includes(0)]).toEqual([true, false]);
  }
});
