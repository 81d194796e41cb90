import type { HashKernel } from '../interfaces';
import { jsScratch } from './scratch';

/**
 * Hashes the piece [at, end) of TEXT and returns the low 32 bits. A wider digest is also written to
 * its place in HASHES for key `index`.
 */
type Digest = (
  at: number,
  end: number,
  before: number,
  last: boolean,
  seedLow: number,
  seedHigh: number,
  index: number
) => number;

/** The entry points of a hash module, around one algorithm whose digests are `words` words long. */
export function hashKernel(digest: Digest, words: number): HashKernel {
  return {
    hashKey: (length, seedLow, seedHigh) => digest(0, length, 0, true, seedLow | 0, seedHigh | 0, 0),
    hashPiece: (length, before, last, seedLow, seedHigh) =>
      digest(0, length, before, last === 1, seedLow | 0, seedHigh | 0, 0),
    hashRun(count, seedLow, seedHigh) {
      const { starts, ends, hashes } = jsScratch;
      for (let i = 0; i < count; i++) {
        hashes[i * words] = digest(starts[i], ends[i], 0, true, seedLow | 0, seedHigh | 0, i);
      }
    },
  };
}
