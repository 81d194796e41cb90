// What an exact job is to find, and how each of its threads divides its memory.
import { clamp, KIB, MIB } from '../io/job';
import { countPiles, MIN_PILES, PILE_BYTES } from '../io/piles';

export interface Goal {
  /** Which keys are selected as they arrive: SELECT_NONE, SELECT_NEW or SELECT_SHARED. */
  readonly selection: number;
  /** Once all is counted, the first record of each key that came at least this often is printed. */
  readonly minCount?: number;
  /** Whether those records are printed after their counts. */
  readonly withCounts?: boolean;
  /** How many of the most frequent keys are wanted. */
  readonly top?: number;
}

export interface Budget {
  readonly batchBytes: number;
  readonly tableBytes: number;
  /** How many piles the keys that overflow the table are dealt into, and the size of all their buffers. */
  readonly piles: number;
  readonly pileBytes: number;
  /** The size of all the buffers for lines that wait to be printed. */
  readonly heldBytes: number;
}

/** A thread's addresses are signed 32-bit integers, and its buffers need some of them. */
const MAX_TABLE_BYTES = 1664 * MIB;
const MIN_BUFFER_BYTES = 4 * KIB;
/**
 * The memory for a thread's batches, in batch sizes. Each is held twice, and with short lines its columns outweigh its
 * text.
 */
const BATCHES_OF_MEMORY = 12;

/** `memory` and `inputBytes` are one thread's share. */
export function budgetFor(memory: number, inputBytes = 512 * MIB): Budget {
  const batchBytes = clamp(memory / 64, 64 * KIB, MIB);
  const pileBytes = clamp(memory / 8, MIN_PILES * MIN_BUFFER_BYTES, 16 * MIB);
  const heldBytes = clamp(memory / 8, MIN_PILES * MIN_BUFFER_BYTES, 64 * MIB);
  const rest = Math.max(memory / 2, memory - BATCHES_OF_MEMORY * batchBytes - pileBytes - heldBytes);
  const tableBytes = clamp(rest, 16 * KIB, MAX_TABLE_BYTES);
  const piles = countPiles(Math.max(inputBytes, 128 * PILE_BYTES), pileBytes);
  return { batchBytes, tableBytes, piles, pileBytes, heldBytes };
}
