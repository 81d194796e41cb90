import { describe, expect, it } from 'vitest';
import { EntryFormat, KeyRun } from '../../src/node/lines/entries';
import { KeyTable } from '../../src/node/lines/key-table';
import { PileDealer } from '../../src/node/io/piles';
import { Tally } from '../../src/node/lines/tally';
import { keyColumns } from '../../src/node/text/key-scanner';
import { randomSource, range } from '../support';
import { KIB, MIB, useFolder } from './support';

const { path } = useFolder();

/** The positions of the keys that a tally takes for new, when all 64 bits of their hashes are the same. */
function firstPositions(keys, tableBytes) {
  const dealer = new PileDealer(16, 64 * KIB, path());
  const table = new KeyTable(new EntryFormat(false, false), tableBytes);
  const tally = new Tally('new', table, dealer, new EntryFormat(true, false), [1, 2]);
  const found = [];
  const takeSelected = (run, selected, count) => found.push(...range(count, (n) => run.positions[selected[n]]));
  const run = new KeyRun(new DataView(new ArrayBuffer(64)), keyColumns(1, false));
  run.count = 1;
  keys.forEach((key, position) => {
    run.columns.keyEnds[0] = Buffer.from(run.text.buffer).write(key);
    run.positions[0] = position;
    takeSelected(run, tally.selected, tally.count(run));
  });
  Array.from(tally.finish({ takeSelected, takeTable: () => [] }));
  dealer.close();
  return found.sort((a, b) => a - b);
}

describe('keys whose hashes all collide', () => {
  const random = randomSource(3);
  const keys = range(6000, () => random() % 3000).map((key) => String(key).padStart(key % 40, 'x'));

  it.each([4 * KIB, MIB])('are told apart by their bytes, in a table of %i bytes', (tableBytes) => {
    expect(firstPositions(keys, tableBytes)).toEqual([...new Set(keys)].map((key) => keys.indexOf(key)));
  });
});
