import type { HashKernel } from './interfaces';
import { longKeyBytes, NO_ROOM, writeKey } from './keys';
import type { Workspace } from './workspace';

/** A multiple of every algorithm's stripe that stays in the first-level cache. */
const PIECE_BYTES = 32 * 1024;

/** One hash algorithm on one backend. Digests land in `scratch.hashes`, until the next call. */
export class Hasher {
  // Copied out of the kernel, so that every hasher has one shape and call sites stay monomorphic.
  private readonly hashKey: HashKernel['hashKey'];

  constructor(readonly scratch: Workspace, readonly kernel: HashKernel) {
    this.hashKey = kernel.hashKey;
  }

  /** Returns the low 32 bits of the digest, signed. Throws if `key` is not a key. */
  hash(key: unknown, seedLow: number, seedHigh: number): number {
    const length = writeKey(this.scratch, key, 0);
    if (length !== NO_ROOM) return this.hashKey(length, seedLow, seedHigh);
    return this.hashLong(longKeyBytes(key as string | Uint8Array), seedLow, seedHigh);
  }

  /** Hashes a key of any length in pieces, so that the scratch space never has to grow. */
  private hashLong(bytes: Uint8Array, seedLow: number, seedHigh: number): number {
    for (let before = 0; ; before += PIECE_BYTES) {
      const piece = bytes.subarray(before, before + PIECE_BYTES);
      const last = before + PIECE_BYTES >= bytes.length;
      this.scratch.text.set(piece);
      const low = this.kernel.hashPiece(piece.length, before, +last, seedLow, seedHigh);
      if (last) return low;
    }
  }
}
