import { checkInteger, checkOptions, checkSeed } from '../check';
import { INSPECT, summarize } from '../inspect';
import type { BackendOptions } from '../kernel/backend';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import { spread } from '../kernel/js/layout';
import type { Key } from '../kernel/keys/keys';

const MAX_COUNT = 2 ** 20;
/** Values are scaled from 53 bits, and a wider range would show the rounding. */
const MAX_RANGE = 2 ** 48;

const digest = /* @__PURE__ */ new Int32Array(2);

/** The options of a `HashFamily`. */
export interface HashFamilyOptions extends BackendOptions {
  /** How many hash functions, up to 2^20. */
  count: number;
  /** Each gives a value from 0 up to but not including this, which is at most 2^48. */
  range: number;
  /** An integer from 0 to 2^32 − 1. The default is 0. */
  seed?: number;
}

/**
 * Any number of independent hash functions, all worked out from one pass over the key.
 * @example
 * new HashFamily({ count: 4, range: 1024 }).indexes('key'); // four integers below 1024
 */
export class HashFamily {
  /** How many hash functions. */
  readonly count: number;
  /** Every value is below this. */
  readonly range: number;
  /** The seed of the hash. */
  readonly seed: number;
  /** The backend that hashes the keys. */
  readonly backend: Backend;

  constructor(options: HashFamilyOptions) {
    const { count, range, seed = 0, backend } = checkOptions(options, ['count', 'range', 'seed', 'backend']);
    this.count = checkInteger('count', count, 1, MAX_COUNT);
    this.range = checkInteger('range', range, 1, MAX_RANGE);
    this.seed = checkSeed(seed);
    this.backend = xxh64Hasher(backend).backend;
  }

  /** The value of each function for this key. */
  indexes(key: Key): number[] {
    const { count, range } = this;
    xxh64Hasher(this.backend).hashInto(key, this.seed | 0, 0, digest);
    const low = digest[0];
    const high = digest[1];
    const indexes = new Array<number>(count);
    for (let i = 0; i < count; i++) indexes[i] = spread(low, high, i, range);
    return indexes;
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['count', 'range', 'seed', 'backend']);
  }
}
