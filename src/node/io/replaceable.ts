// The rule for what an output may replace. A filter can be built again, but anything else at that path may be
// somebody's only copy. The option `force` lifts the rule.
import { closeSync, openSync, readSync } from 'fs';
import { ParquetBloomFilter } from '../../filters/parquet/parquet-filter';
import { MAGIC } from '../../format/header';
import { onFile, orUndefined } from './files';

/** A strategy of 0 or 1, the number of hashes, and the number of 64-bit words that follow. */
const GUAVA_HEADER_BYTES = 6;
/** Enough to recognise any kind. */
const START_BYTES = 64;

function readStart(path: string): Buffer {
  const start = Buffer.alloc(START_BYTES);
  const fd = openSync(path, 'r');
  try {
    readSync(fd, start, 0, start.length, 0);
    return start;
  } finally {
    closeSync(fd);
  }
}

/** Guava's and Parquet's filters have no signature, so they are known by a header that gives the file's exact size. */
function isFilter(start: Buffer, size: number): boolean {
  return (
    start.readUInt32LE(0) === MAGIC ||
    (start[0] <= 1 && start[1] > 0 && GUAVA_HEADER_BYTES + 8 * start.readInt32BE(2) === size) ||
    orUndefined(() => ParquetBloomFilter.savedLength(start)) === size
  );
}

/** The error for an output that stays as it is. */
export function notReplaced(name: string, reason: string): Error {
  const message = `${name}: not replaced, as ${reason}; to replace it anyway, use --force (force: true in code)`;
  return Object.assign(new Error(message), { code: 'EEXIST' });
}

/** Refuses a file of `size` bytes unless it is empty or a filter, of any kind and even a damaged one. */
export function checkReplaceable(name: string, size: number): void {
  if (size > 0 && !onFile(name, () => isFilter(readStart(name), size))) throw notReplaced(name, 'it is not a filter');
}
