import { INSPECT, summarize } from '../inspect';
import { Batch, hashBatch, knownLength, RunVisitor } from '../kernel/keys/batch';
import type { Hasher } from '../kernel/hashing/hasher';
import type { Backend } from '../kernel/interfaces';
import type { Key } from '../kernel/keys/keys';
import { hashText, LineOptions, LineVisitor } from '../kernel/keys/lines';
import { Results } from '../kernel/results';

/** Setting up a run costs more than it saves for an array shorter than this. */
const MIN_RUN_KEYS = 12;

function isShort(batch: Batch): batch is Key[] {
  return Array.isArray(batch) && batch.length < MIN_RUN_KEYS;
}

export function countZeros(answers: Uint8Array, count: number): number {
  let zeros = count;
  for (let i = 0; i < count; i++) zeros -= answers[i];
  return zeros;
}

/** What every filter does with batches and lines. A filter itself only has to probe hashes. */
export abstract class Filter {
  /** @internal */
  protected readonly hasher: Hasher;
  /** The seed of the hash. */
  readonly seed: number;

  /** @internal */
  protected constructor(hasher: Hasher, seed: number) {
    this.hasher = hasher;
    this.seed = seed;
  }

  /** The backend that hashes this filter's keys. */
  get backend(): Backend {
    return this.hasher.scratch.backend;
  }

  /** The memory that the filter takes. */
  abstract get byteLength(): number;

  /** Adds a key. Returns true if it was new, and false if `has` would already have said true. */
  abstract add(key: Key): boolean;

  /** False if the key was certainly never added; true if it was, or, at the error rate, if not. */
  abstract has(key: Key): boolean;

  /**
   * Tests, or adds, the run of hashes in the scratch space, and leaves 1 in its answers for each key
   * that was present and 0 for the others.
   * @internal
   */
  protected abstract probeRun(count: number, write: boolean): void;

  /** Adds every key, and returns how many were new. If a key is invalid, some before it may be added. */
  addMany(batch: Batch): number {
    let added = 0;
    if (isShort(batch)) for (let i = 0; i < batch.length; i++) added += +this.add(batch[i]);
    else this.hashKeys(batch, (count) => (added += this.addRun(count)));
    return added;
  }

  /** One answer a key, in order: 1 for present and 0 for absent. */
  hasMany(batch: Batch): Uint8Array {
    if (isShort(batch)) {
      const answers = new Uint8Array(batch.length);
      for (let i = 0; i < batch.length; i++) answers[i] = +this.has(batch[i]);
      return answers;
    }
    const results = new Results(Uint8Array, knownLength(batch));
    const total = this.hashKeys(batch, (count, first) => {
      this.probeRun(count, false);
      results.put(this.hasher.scratch.answers, count, first);
    });
    return results.finish(total);
  }

  /** Adds each line of UTF-8 text as a key, and returns how many were new. Empty lines are skipped. */
  addLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): number {
    let added = 0;
    this.hashText(bytes, options, (count) => (added += this.addRun(count)));
    return added;
  }

  /** One answer a line of UTF-8 text, in order: 1 for present, and 0 for absent or empty. */
  hasLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): Uint8Array {
    const { answers, lineNumbers } = this.hasher.scratch;
    const results = new Results(Uint8Array, 0);
    const total = this.hashText(bytes, options, (count, first) => {
      this.probeRun(count, false);
      const lines = lineNumbers[count - 1] + 1;
      if (lines === count) return results.put(answers, count, first);
      const array = results.reserve(first + lines);
      for (let i = 0; i < count; i++) array[first + lineNumbers[i]] = answers[i];
    });
    return results.finish(total);
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['byteLength', 'seed', 'backend']);
  }

  /** @internal */
  protected hashKeys(batch: Batch, visit: RunVisitor): number {
    return hashBatch(this.hasher, batch, this.seed | 0, 0, visit);
  }

  /** @internal */
  protected hashText(bytes: Uint8Array | ArrayBuffer, options: LineOptions | undefined, visit: LineVisitor): number {
    return hashText(this.hasher, bytes, options, this.seed, visit);
  }

  private addRun(count: number): number {
    this.probeRun(count, true);
    return countZeros(this.hasher.scratch.answers, count);
  }
}
