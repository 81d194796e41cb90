import { describe, expect, it } from 'vitest';
import * as abi from '../../src/kernel/abi/tally';
import { TallyMemory } from '../../src/kernel/tally';
import { PileDealer } from '../../src/node/io/piles';
import { EntryPiles } from '../../src/node/lines/entry-piles';
import { KeyTable } from '../../src/node/lines/key-table';
import { BatchCopy, sharedBatch } from '../../src/node/lines/shared-batch';
import { Tally } from '../../src/node/lines/tally';
import { BACKENDS, randomSource, range } from '../support';
import { KIB, MIB, useFolder } from './support';

const { path } = useFolder();

/** The positions of the keys that a tally takes for new, when all 64 bits of their hashes are the same. */
function firstPositions(keys, tableBytes, backend) {
  const batch = sharedBatch(MIB, false);
  let end = 0;
  keys.forEach((key, i) => {
    batch.columns.keyStarts[i] = end;
    batch.columns.keyEnds[i] = end += Buffer.from(batch.text.buffer).write(key, end);
  });
  const memory = new TallyMemory(40 * MIB, backend);
  const copy = new BatchCopy(memory, batch, false);
  const piles = new EntryPiles(
    memory,
    new PileDealer(16, 64 * KIB, path(), memory.allocate),
    abi.WITH_POSITION,
    copy.text
  );
  const tally = new Tally(abi.SELECT_NEW, new KeyTable(memory, abi.WITH_COUNT, tableBytes), piles, [1, 2]);
  const found = [];
  const positionOf = (n) => memory.view.getFloat64(memory.itemOf(abi.SELECTED, n) + abi.ITEM_POSITION, true);
  const takeSelected = () => found.push(...range(memory.get(abi.SELECTED), positionOf));
  copy.forEachRun(batch, keys.length, 0, { thread: 0, threads: 1 }, () => {
    tally.countRun();
    takeSelected();
  });
  Array.from(tally.finish({ takeSelected, takeTable: () => [] }));
  piles.dealer.close();
  return found.sort((a, b) => a - b);
}

describe.each(BACKENDS)('on %s, keys whose hashes all collide', (backend) => {
  const random = randomSource(3);
  /** A key of each length, and each way to change one of its bytes. */
  const similar = range(70, (length) =>
    range(length + 2, (at) => range(length + 1, (i) => (i === at ? 'y' : 'x')).join(''))
  ).flat();
  const keys = [...range(3000, () => similar[random() % similar.length]), ...similar];

  it.each([4 * KIB, MIB])('are told apart by their bytes, in a table of %i bytes', (tableBytes) => {
    expect(firstPositions(keys, tableBytes, backend)).toEqual([...new Set(keys)].map((key) => keys.indexOf(key)));
  });
});
