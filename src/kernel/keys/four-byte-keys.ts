// For other libraries' filters, where a 32-bit integer is a key of four bytes and not of eight.
import { RUN } from '../abi/memory-map';
import type { Hasher } from '../hashing/hasher';
import type { RunVisitor } from './batch';

/** Like `hashBatch` with the seed 0, for keys that are each element's own four bytes. */
export function hashFourByteKeys(
  { scratch, kernel }: Hasher,
  keys: Int32Array | Uint32Array,
  visit: RunVisitor
): number {
  const { starts, ends, textWords, hashes } = scratch;
  const words = new Int32Array(keys.buffer, keys.byteOffset, keys.length);
  for (let first = 0; first < words.length; first += RUN) {
    const run = words.subarray(first, first + RUN);
    textWords.set(run);
    for (let i = 0; i < run.length; i++) ends[i] = (starts[i] = 4 * i) + 4;
    kernel.hashRun(run.length, 0, 0);
    visit(run.length, first, hashes);
  }
  return words.length;
}
