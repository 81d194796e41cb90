import { RUN } from '../abi/memory-map';
import type { Hasher } from '../hashing/hasher';

/**
 * The engine behind a filter. It takes an action (../abi/probing) on keys, and tells whether each was present before.
 * `Store` implements it, and a filter of several stores builds one on top of them.
 */
export interface Prober {
  /** With `seed`, gives the digests that `probeRun` takes. Any hasher of the same algorithm works, but is slower. */
  readonly hasher: Hasher;
  readonly seed: number;
  /** Returns 1 if the key was present, else 0. */
  probeKey(action: number, key: unknown): number;
  /**
   * Probes up to RUN digests in order, and returns how many keys were present. Writes a 1 or a 0 for each to
   * `answers`, from `at` on. It does not hash, so it may be called from the visitor of a batch or of lines.
   */
  probeRun(action: number, digests: Int32Array, count: number, answers?: Uint8Array, at?: number): number;
}

/** `probeRun` for any number of 64-bit hashes. */
export function probeAll(prober: Prober, action: number, hashes: Int32Array, answers?: Uint8Array): number {
  let present = 0;
  for (let at = 0; at < hashes.length; at += 2 * RUN) {
    const run = hashes.subarray(at, at + 2 * RUN);
    present += prober.probeRun(action, run, run.length / 2, answers, at / 2);
  }
  return present;
}
