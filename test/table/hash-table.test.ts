import { HashTable } from 'bitloom';
import { runInNewContext } from 'vm';
import { describe, expect, it } from 'vitest';
import { BACKENDS, inFreshNode, randomBytes, range, utf8 } from '../support';

// prettier-ignore
const LOOKALIKES = [
  0, 0n, '', '\0', '\0\0', '\0\0\0\0', new Uint8Array(0), new Uint8Array(1), new Uint8Array(8),
  1, 1n, '1', utf8('1'), Uint8Array.of(1, 0, 0, 0, 0, 0, 0, 0), 2 ** 32 + 1, 1 - 2 ** 32,
  -1, -1n, 2n ** 64n - 1n, 2 ** 32 - 1, 2 ** 31, -(2 ** 31), 2n ** 63n, -(2n ** 63n),
  Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER,
  '\ud800', '\ud801', '\udc00', '\ufffd', '\ud83d\ude00', '\ude00\ud83d', '\ufeff',
  'abcŁ', 'abcA', 'Ł', 'A\x01', 'é', 'e\u0301', utf8('é'), Uint8Array.of(0xe9),
  '__proto__', 'constructor',
];

describe.each(BACKENDS)('HashTable on %s', (backend) => {
  const tableOf = (keys) =>
    new HashTable(
      keys.map((key, i) => [key, i]),
      { backend }
    );

  it('reports its backend', () => {
    expect(tableOf([]).backend).toBe(backend);
  });

  it('tells apart keys that look alike, and gives each back as it was', () => {
    const table = tableOf(LOOKALIKES);
    expect(LOOKALIKES.map((key) => table.get(key))).toEqual(range(LOOKALIKES.length));
    expect([...table.keys()]).toStrictEqual(LOOKALIKES);
  });

  it('takes -0 as the key 0', () => {
    expect([...tableOf([-0, 0])]).toStrictEqual([[0, 1]]);
  });

  it('compares byte keys by content, and keeps its own copy', () => {
    const key = Uint8Array.of(9, 1, 2, 3, 9).subarray(1, 4);
    const table = tableOf([key]);
    key.fill(0);
    table.keys().next().value.fill(0);
    expect(table.get(Buffer.from([1, 2, 3]))).toBe(0);
    expect(table.get(runInNewContext('Uint8Array.of(1, 2, 3)'))).toBe(0);
    expect(table.has(key)).toBe(false);
  });

  it('holds keys longer than the scratch space and than a block of records', () => {
    const keys = [49_151, 49_152, 98_303, 98_304, 300_001].flatMap((length) =>
      ['a', 'b'].flatMap((last) => ['x'.repeat(length - 1) + last, '€'.repeat(length - 1) + last])
    );
    const bytes = [98_303, 98_304, 300_001].map((length) => randomBytes(length));
    const table = tableOf([...keys, ...bytes]);
    expect([...keys, ...bytes].map((key) => table.get(key))).toEqual(range(keys.length + bytes.length));
    expect(keys.filter((_, i) => i % 2).map((key) => table.delete(key))).not.toContain(false);
    const left = [...table.keys()];
    expect(keys.filter((_, i) => i % 2 === 0).map((key, i) => key === left[i])).not.toContain(false);
    expect(left.slice(-3).map((key, i) => Buffer.compare(key as Uint8Array, bytes[i]))).toEqual([0, 0, 0]);
  });

  it.each([
    [1.5, RangeError, 'got 1.5'],
    [NaN, RangeError, 'got NaN'],
    [2 ** 53, RangeError, 'got 9007199254740992'],
    [2n ** 64n, RangeError, 'got 18446744073709551616n'],
    [undefined, TypeError, 'got undefined'],
    [{}, TypeError, 'got [object Object]'],
    [new Uint16Array(1), TypeError, 'got [object Uint16Array]'],
  ])('refuses the bad key of case %# and keeps what it has', (key, type, message) => {
    const table = tableOf([1, 'a']);
    for (const method of ['set', 'get', 'has', 'delete']) {
      expect(() => table[method](key, 5)).toThrow(type);
      expect(() => table[method](key, 5)).toThrow(message);
    }
    expect([...table].flat()).toEqual([1, 0, 'a', 1]);
  });
});

describe('HashTable', () => {
  const numbered = (count) => new HashTable(range(count, (i) => [i, i]));

  it('gives back any value as it was', () => {
    const values = [0, -0, NaN, -(2 ** 31), 2 ** 31, 0.1, Infinity, 1n, '', null, undefined, {}, Symbol(), 7];
    const table = new HashTable();
    for (const value of values) {
      for (const key of [1, 'a']) expect(table.set(key, value).get(key)).toBe(value);
      expect(new HashTable([[1, value]]).get(1)).toBe(value);
    }
  });

  it('calls forEach as Map does', () => {
    const table = new HashTable([['a', 1]]);
    const calls: unknown[] = [];
    table.forEach(function (this: unknown, ...args) {
      calls.push(this, ...args);
    }, 'self');
    expect(calls.slice(0, 3)).toEqual(['self', 1, 'a']);
    expect(calls[3]).toBe(table);
  });

  it('visits every entry of a loop that deletes them', () => {
    const table = numbered(40_000);
    let visits = 0;
    for (const key of table.keys()) if (key === visits && table.delete(key)) visits++;
    expect([visits, table.size]).toEqual([40_000, 0]);
  });

  it('goes on after a clear with the entries set since, and stays finished once finished', () => {
    const table = numbered(100);
    const keys = table.keys();
    keys.next();
    table.clear();
    expect([...table.set('new', 1).keys()]).toEqual(['new']);
    expect([...keys]).toEqual(['new']);
    table.set('later', 2);
    expect(keys.next().done).toBe(true);
  });

  it('refuses a key past 64 MiB', () => {
    expect(() => numbered(1).set(new Uint8Array(2 ** 26 + 1), 1)).toThrow('at most 67108864 bytes, got 67108865');
  });

  it('names a bad argument', () => {
    expect(() => new HashTable({ backend: 'js' } as never)).toThrow('entries must be an iterable');
    expect(() => new HashTable(['ab'] as never)).toThrow('an entry must be a [key, value] pair, got "ab"');
    expect(() => new HashTable([], { backend: 'gpu' } as never)).toThrow('got "gpu"');
    expect(() => new HashTable([], { capacity: 5 } as never)).toThrow('got "capacity"');
    expect(() => numbered(0).forEach(5 as never)).toThrow('callback must be a function, got 5');
  });
});

describe('the memory of a HashTable', () => {
  /** The megabytes on and off the heap that a script leaves in use. */
  function megabytesAfter(script) {
    const measure = `
      const { HashTable } = require('bitloom');
      const table = new HashTable();
      const used = () => (gc(), gc(), process.memoryUsage());
      const before = used();
      ${script};
      const after = used();
      const grown = (part) => (after[part] - before[part]) / 1e6;
      console.log(JSON.stringify({ heap: grown('heapUsed'), buffers: grown('arrayBuffers'), size: table.size }));`;
    return inFreshNode(measure, ['--expose-gc']);
  }

  it('is off the heap for keys and numbers', () => {
    const { heap, size } = megabytesAfter(`for (let i = 0; i < 5e5; i++) table.set('key ' + i, i / 3)`);
    expect(size).toBe(5e5);
    expect(heap).toBeLessThan(1.5);
  });

  it('stays bounded under churn with survivors, changing key lengths and an abandoned iterator', () => {
    const { heap, buffers, size } = megabytesAfter(`
      globalThis.abandoned = table.set(0, 0).keys();
      abandoned.next();
      const key = (i) => (i & 1 ? i : 'x'.repeat(i >> 13) + i);
      for (let i = 1; i <= 6e5; i++) {
        table.set(key(i), i % 3 ? i : [i]).set(0, i & 1 ? i : 'text');
        if (i > 1000 && i % 1000) table.delete(key(i - 1000));
      }`);
    expect(size).toBe(1600);
    expect(heap).toBeLessThan(1.5);
    expect(buffers).toBeLessThan(1);
  });

  it('is given back as entries are deleted', () => {
    const { heap, buffers } = megabytesAfter(`
      for (let i = 0; i < 3e5; i++) table.set(i, { i });
      for (let i = 10; i < 3e5; i++) table.delete(i)`);
    expect(heap).toBeLessThan(1.5);
    expect(buffers).toBeLessThan(0.5);
  });

  it('is small for many small tables', () => {
    const script = `globalThis.tables = Array.from({ length: 2e4 }, (_, i) => new HashTable([[i, i], ['a', 1]]))`;
    const { heap, buffers } = megabytesAfter(script);
    expect(((heap + buffers) * 1e6) / 2e4).toBeLessThan(3000);
  });
});
