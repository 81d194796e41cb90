import type { Backend, HashKernel } from '../interfaces';
import { longKeyBytes, NO_ROOM, writeKey } from '../keys/keys';
import type { Workspace } from '../memory/workspace';

/** A multiple of every algorithm's stripe, and small enough to stay in the first-level cache. */
const PIECE_BYTES = 32 * 1024;

/** One hash algorithm in one workspace. Only the kernel may use `scratch` and `kernel`. */
export class Hasher {
  // Copied out of the kernel, so that every hasher has one shape and call sites stay monomorphic.
  private readonly hashKey: HashKernel['hashKey'];

  /** A closure, not a field, so that printing or copying a hasher's owner cannot reveal other structures' keys. */
  private readonly getScratch: () => Workspace;

  constructor(scratch: Workspace, readonly kernel: HashKernel) {
    this.hashKey = kernel.hashKey;
    this.getScratch = () => scratch;
  }

  get scratch(): Workspace {
    return this.getScratch();
  }

  get backend(): Backend {
    return this.scratch.backend;
  }

  /**
   * Writes the key's digest to `digest`, low word first. It fills the whole array, which must have at least 2 words.
   */
  hashInto(key: unknown, seedLow: number, seedHigh: number, digest: Int32Array): void {
    const { hashes } = this.scratch;
    digest[0] = this.hash(key, seedLow, seedHigh);
    digest[1] = hashes[1];
    for (let word = 2; word < digest.length; word++) digest[word] = hashes[word];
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
