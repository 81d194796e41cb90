import { checkOptions } from '../check';
import { ADD } from '../kernel/abi/probing';
import type { BackendOptions } from '../kernel/backend';
import { Batch, knownLength, listKeys } from '../kernel/keys/batch';
import type { Key } from '../kernel/keys/keys';
import type { LineOptions } from '../kernel/keys/lines';
import { Results } from '../kernel/results';
import { ENGINE, isShort, ReadableFilter } from './readable-filter';

/** Stands in for the answer of a key that `addEach` has not reached. */
const UNANSWERED = 2;

/** What every filter takes besides its size. */
export interface FilterOptions extends BackendOptions {
  /** An integer from 0 to 2^32 − 1. The default is 0, so that processes agree. */
  seed?: number;
}

/** A filter that keys can be added to. */
export abstract class Filter extends ReadableFilter {
  /**
   * Adds a key. Returns true if it was new, and false if `has` would already have said true.
   * @param key A string, a `Uint8Array`, a safe integer or a bigint.
   * @throws RangeError if the key is new and the filter is full. What the filter holds is kept.
   * @example if (seen.add(url)) queue.push(url);
   */
  add(key: Key): boolean {
    return this[ENGINE].probeKey(ADD, key) === 0;
  }

  /**
   * Adds every key, and returns how many were new.
   * @throws If a key is invalid or the filter fills up. Keys before that one may have been added.
   */
  addMany(batch: Batch): number {
    let added = 0;
    if (isShort(batch)) for (let i = 0; i < batch.length; i++) added += +this.add(batch[i]);
    else this.hashKeys(batch, (count, _, digests) => (added += count - this[ENGINE].probeRun(ADD, digests, count)));
    return added;
  }

  /**
   * Adds every key, and gives one answer a key, in order: 1 if it was new, else 0.
   * @throws If a key is invalid or the filter fills up. The error's `added` then has the answers as far as it got.
   * @example
   * const isNew = seen.addEach(links);
   * queue.push(...links.filter((_, i) => isNew[i]));
   */
  addEach(batch: Batch): Uint8Array {
    const results = new Results(Uint8Array, knownLength(batch));
    let total = 0;
    const wereNew = (): Uint8Array => {
      const answers = results.finish(total);
      for (let i = 0; i < total; i++) answers[i] ^= 1;
      return answers;
    };
    try {
      if (isShort(batch)) for (; total < batch.length; total++) results.reserve(0)[total] = +!this.add(batch[total]);
      else {
        this.hashKeys(batch, (count, first, digests) => {
          const answers = results.reserve((total = first + count)).fill(UNANSWERED, first, total);
          this[ENGINE].probeRun(ADD, digests, count, answers, first);
        });
      }
    } catch (error) {
      while (total > 0 && results.reserve(0)[total - 1] === UNANSWERED) total--;
      // These keys are now stored and will never be reported as new again, so the error carries the answers.
      if (error instanceof Error) Reflect.defineProperty(error, 'added', { value: wereNew(), configurable: true });
      throw error;
    }
    return wereNew();
  }

  /**
   * Adds each line of text as a key, and returns how many were new. Empty lines are skipped.
   * @param bytes Whole lines, in UTF-8 unless `options.encoding` names another.
   * @example filter.addLines(readFileSync('urls.txt'));
   */
  addLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): number {
    let added = 0;
    this.hashText(bytes, options, (count, _first, _offset, { hashes }) => {
      added += count - this[ENGINE].probeRun(ADD, hashes, count);
    });
    return added;
  }
}

/**
 * Every kind's `from`: a filter of these keys, with their count for its capacity unless the options give one.
 * @internal
 */
export function filterOf<Options extends { capacity?: number }, Made extends Filter>(
  create: (options: Options & { capacity: number }) => Made,
  batch: Batch,
  options: Options,
  optionNames: readonly string[]
): Made {
  const { capacity } = checkOptions(options, optionNames);
  const keys = capacity === undefined ? listKeys(batch) : undefined;
  const filter = create({ ...options, capacity: keys ? keys.length || 1 : (capacity as number) });
  filter.addMany(keys ?? batch);
  return filter;
}
