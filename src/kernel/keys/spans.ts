// For keys that are a part of each line: the caller splits the text, picks the keys, and has them hashed.
import { RUN } from '../abi/memory-map';
import { scratchFor } from '../backend';
import type { Hasher } from '../hashing/hasher';
import { LineVisitor, scanLines, WINDOW_BYTES } from './lines';

/** Like `hashLines`, but the runs have no hashes. */
export function splitText(bytes: Uint8Array, mode: number, visit?: LineVisitor): number {
  const scratch = scratchFor();
  return scanLines(scratch, bytes, mode, (count, firstLine, offset) => visit?.(count, firstLine, offset, scratch));
}

/** Hashes `count` keys, which lie in rising order in `bytes`, into two words each of `hashes`. */
export function hashSpans(
  hasher: Hasher,
  bytes: Uint8Array,
  starts: Int32Array,
  ends: Int32Array,
  count: number,
  seedLow: number,
  seedHigh: number,
  hashes: Int32Array
): void {
  const { scratch } = hasher;
  const { starts: stagedStarts, ends: stagedEnds } = scratch;
  for (let first = 0, run; first < count; first += run || 1) {
    const offset = starts[first];
    for (run = 0; run < RUN && first + run < count && ends[first + run] - offset <= WINDOW_BYTES; run++) {
      stagedStarts[run] = starts[first + run] - offset;
      stagedEnds[run] = ends[first + run] - offset;
    }
    if (run === 0) {
      hasher.hashInto(
        bytes.subarray(offset, ends[first]),
        seedLow,
        seedHigh,
        hashes.subarray(2 * first, 2 * first + 2)
      );
    } else {
      scratch.text.set(bytes.subarray(offset, ends[first + run - 1]));
      hasher.kernel.hashRun(run, seedLow, seedHigh);
      hashes.set(scratch.hashes.subarray(0, 2 * run), 2 * first);
    }
  }
}
