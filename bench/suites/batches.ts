// HashTable's batches, against a loop over a Map.
import { HashTable } from 'bitloom';
import type { Case } from '../case';
import { Key, MILLION, newStrings, sameKeys, sumOf, Table, tableCase } from '../table-cases';

/** A table answers in one call. A `Map` takes a loop, which need not even keep its answers. */
function lookUpAll(table: Table, picks: Key[]): number {
  return table instanceof HashTable ? table.getMany(picks).length : sumOf(table, picks);
}

export const cases: Case[] = [
  tableCase('getMany', sameKeys(lookUpAll), 'integers', 10 * MILLION, 4),
  tableCase('getMany', sameKeys(lookUpAll), '10-byte strings', 10 * MILLION, 2),
  tableCase('getMany by new strings', newStrings(lookUpAll), '10-byte strings', 10 * MILLION, 4),
];
