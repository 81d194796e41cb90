import { BloomFilter, CountingBloomFilter, GuavaBloomFilter, ParquetBloomFilter, ScalableBloomFilter } from 'bitloom';
import { RollingBloomFilter } from 'bitloom';
import { inspect } from 'util';
import { expect, test } from 'vitest';
import { BACKENDS } from '../support';

const TYPES = [
  BloomFilter,
  CountingBloomFilter,
  GuavaBloomFilter,
  ParquetBloomFilter,
  RollingBloomFilter,
  ScalableBloomFilter,
];

/** Whether the text is in any buffer that the object's own properties lead to, hidden ones included. */
function leadsTo(text, value, seen = new Set()) {
  if (typeof value !== 'object' || value === null || seen.has(value)) return false;
  seen.add(value);
  if (ArrayBuffer.isView(value)) return Buffer.from(value.buffer).includes(text);
  return Reflect.ownKeys(value).some((name) => leadsTo(text, value[name], seen));
}

test.each(BACKENDS)("a filter shows no internals, and does not lead to another's keys, on %s", (backend) => {
  const filters = TYPES.map((Type) => Type.from(['a'], { backend }));
  new BloomFilter({ capacity: 10, backend }).add('a secret');
  for (const filter of filters) {
    expect(Object.getOwnPropertyNames(filter)).toEqual([]);
    expect(inspect(filter)).toMatch(/^\w+Filter \{ [^\n]* \}$/);
    expect(leadsTo('a secret', filter)).toBe(false);
  }
  expect(leadsTo('a secret', { deep: [Buffer.from('a secret')] })).toBe(true);
});

test("a filter works behind a proxy that wraps what it reads, as Vue's reactive state does", () => {
  const wrap = (value) =>
    Object.prototype.toString.call(value) === '[object Object]' && Object.isExtensible(value)
      ? new Proxy(value, { get: (...access) => wrap(Reflect.get(...access)) })
      : value;
  for (const Type of TYPES) {
    const filter = wrap(Type.from(['a', 'b']));
    expect([filter.add('c'), filter.has('a'), filter.has('c'), filter.has('d')]).toEqual([true, true, true, false]);
  }
});
