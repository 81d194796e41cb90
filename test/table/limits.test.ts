import { HashTable } from 'bitloom';
import { expect, it } from 'vitest';

it('refuses JSON of more entries than the heap would take, and keeps them', () => {
  const table = new HashTable();
  for (let i = 0; i <= 2 ** 24; i++) table.set(i, i);
  expect(() => JSON.stringify(table)).toThrow(RangeError);
  expect(() => table.toJSON()).toThrow('the table has 16777217 entries');
  expect(table.get(2 ** 24)).toBe(2 ** 24);
});

it('refuses JSON of more keys than a string holds', () => {
  const table = new HashTable();
  const key = new Uint8Array(60e6);
  for (let i = 0; i < 10; i++) table.set(key.fill(i, 0, 1), i);
  table.delete(key);
  expect(() => JSON.stringify(table)).toThrow('the table has 540000000 bytes of keys');
});
