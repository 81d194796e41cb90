// Keys that were added to a filter file in place follow its trailer, as lists of their hashes.
import type { Hasher } from '../kernel/hashing/hasher';
import { ByteReader, Steps, take, takeEnd } from './byte-reader';
import { FormatError } from './format-error';
import { isCount } from './header';
import { bytesOf, MARK_ADDITION, MARK_END, MARK_OPEN } from './pages';

/** The most hashes in one addition. */
export const MAX_ADDITION_HASHES = 2 ** 16;

/** Each addition's checksum is seeded by the one before, and the first by the root, so none can be moved. */
export function checksumOfAddition(xxh64: Hasher, hashes: Int32Array, previous: number): number {
  return xxh64.hash(bytesOf(hashes), previous, 0);
}

export function* takeWords(reader: ByteReader, count: number): Steps<Int32Array> {
  const words = new Int32Array(count);
  yield* take(reader, bytesOf(words));
  return words;
}

function damagedFrom(position: number): FormatError {
  return new FormatError(`the data is damaged from byte ${position} on`);
}

/**
 * Reads all the additions, and leaves the reader after the last mark. `visit` gets the hashes of each; without `visit`,
 * an addition is an error. Returns the last checksum, which seeds that of the next addition.
 */
export function* readAdditions(
  reader: ByteReader,
  xxh64: Hasher,
  checksum: number,
  visit?: (hashes: Int32Array) => unknown
): Steps<number> {
  for (;;) {
    const [mark] = yield* take(reader, new Uint8Array(1));
    if (mark === MARK_END) yield* takeEnd(reader);
    if (mark === MARK_END || (visit && mark === MARK_OPEN)) return checksum;
    const start = reader.position - 1;
    if (!visit || mark !== MARK_ADDITION) throw damagedFrom(start);
    const [count] = yield* takeWords(reader, 1);
    if (!isCount(count, MAX_ADDITION_HASHES)) throw damagedFrom(start);
    const words = yield* takeWords(reader, 2 * count + 1);
    const hashes = words.subarray(0, -1);
    checksum = checksumOfAddition(xxh64, hashes, checksum);
    if (checksum !== words[2 * count]) throw damagedFrom(start);
    visit(hashes);
  }
}
