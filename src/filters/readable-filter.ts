import { INSPECT, summarize } from '../inspect';
import { TEST } from '../kernel/abi/probing';
import type { Backend } from '../kernel/interfaces';
import { Batch, hashBatch, knownLength, RunVisitor } from '../kernel/keys/batch';
import type { Key } from '../kernel/keys/keys';
import { hashText, LineOptions, LineVisitor } from '../kernel/keys/lines';
import type { Prober } from '../kernel/probing/prober';
import { Results } from '../kernel/results';
import { spreadOverLines } from './line-answers';

/**
 * The property that holds all of a filter's state. It is a symbol, so that it stays out of the public interface.
 *
 * @internal
 */
export const ENGINE = /* @__PURE__ */ Symbol('engine');

/** Setting up a run costs more than it saves for an array shorter than this. */
const MIN_RUN_KEYS = 12;

/** @internal */
export function isShort(batch: Batch): batch is Key[] {
  return Array.isArray(batch) && batch.length < MIN_RUN_KEYS;
}

/** What every filter can do: tell whether it has a key. */
export abstract class ReadableFilter {
  /** @internal */
  declare readonly [ENGINE]: Prober;

  /** @internal */
  protected constructor(engine: Prober) {
    // A proxy that wraps what it reads, as in Vue's reactive state, throws on a property that cannot be configured.
    Object.defineProperty(this, ENGINE, { value: engine, configurable: true });
  }

  /** The seed of the hash. */
  get seed(): number {
    return this[ENGINE].seed;
  }

  /** The backend that hashes this filter's keys. */
  get backend(): Backend {
    return this[ENGINE].hasher.backend;
  }

  /** The memory that the filter takes. */
  abstract get byteLength(): number;

  /**
   * False means that the key was never added. True means that it was, or is a false positive.
   *
   * @param key A string, a `Uint8Array`, a safe integer or a bigint.
   * @throws TypeError or RangeError for anything else.
   */
  has(key: Key): boolean {
    return this[ENGINE].probeKey(TEST, key) === 1;
  }

  /**
   * One answer a key, in order: 1 for present and 0 for absent. Faster than a loop over `has`.
   * @example BloomFilter.from(['a']).hasMany(['a', 'b']); // Uint8Array [1, 0]
   */
  hasMany(batch: Batch): Uint8Array {
    if (isShort(batch)) {
      const answers = new Uint8Array(batch.length);
      for (let i = 0; i < batch.length; i++) answers[i] = +this.has(batch[i]);
      return answers;
    }
    const results = new Results(Uint8Array, knownLength(batch));
    const total = this.hashKeys(batch, (count, first, digests) =>
      this[ENGINE].probeRun(TEST, digests, count, results.reserve(first + count), first)
    );
    return results.finish(total);
  }

  /**
   * One answer a line of text, in order: 1 for present, and 0 for absent or empty.
   * @param bytes Whole lines, in UTF-8 unless `options.encoding` names another.
   * @example filter.hasLines(readFileSync('visited.txt'));
   */
  hasLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): Uint8Array {
    const results = new Results(Uint8Array, 0);
    const total = this.hashText(bytes, options, (count, first, _offset, { hashes, lineNumbers }) => {
      const answers = results.reserve(first + lineNumbers[count - 1] + 1);
      this[ENGINE].probeRun(TEST, hashes, count, answers, first);
      spreadOverLines(answers, first, lineNumbers, count);
    });
    return results.finish(total);
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['byteLength', 'seed', 'backend']);
  }

  // A filter that encodes its keys in another way overrides these two methods, as well as `has` and `add`.

  /** @internal */
  protected hashKeys(batch: Batch, visit: RunVisitor): number {
    return hashBatch(this[ENGINE].hasher, batch, this.seed | 0, 0, visit);
  }

  /** @internal */
  protected hashText(bytes: Uint8Array | ArrayBuffer, options: LineOptions | undefined, visit: LineVisitor): number {
    return hashText(this[ENGINE].hasher, bytes, options, this.seed, visit);
  }
}
