import { checkOptions, checkSeed, typeError } from '../../check';
import { Codec, CONTENTS, Contents } from '../../format/codec';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { loadBytes } from '../../format/load';
import { saveBytes } from '../../format/save';
import { INSPECT, summarize } from '../../inspect';
import type { BackendOptions } from '../../kernel/backend';
import type { Hasher } from '../../kernel/hashing/hasher';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { Batch, hashBatch, knownLength } from '../../kernel/keys/batch';
import { hashText, LineOptions } from '../../kernel/keys/lines';
import { Store } from '../../kernel/probing/store';
import { Results } from '../../kernel/results';
import type { FilterOptions } from '../filter';
import { DEFAULT_ERROR_RATE } from '../plan';
import { ENGINE, ReadableFilter } from '../readable-filter';
import { construct } from './construction';
import { FuseShape, fuseInHeader, headerOfFuse, storePlanOfFuse } from './shape';
import { checkFuseRate } from './sizing';

const KIND = 'BinaryFuseFilter';
const OPTIONS = ['errorRate', 'seed', 'backend'];
/** The hashes of this many keys take 4 GB, and as much again to sort. */
const MAX_KEYS = 500_000_000;

const SHAPE = /* @__PURE__ */ Symbol('shape');

/** The options of `BinaryFuseFilter.from`. */
export interface FuseOptions extends FilterOptions {
  /** The highest allowed rate of false positives, from 1e-9 to 0.5. The default is 0.01. */
  errorRate?: number;
}

/** Hashes all of a filter's keys, and hands each run to `keep`. */
type KeySource = (hasher: Hasher, seed: number, keep: (count: number, digests: Int32Array) => void) => void;

function checkKeyCount(count: number): number {
  if (count <= MAX_KEYS) return count;
  throw new RangeError(`over ${MAX_KEYS} keys are too many to build in memory: use buildFilter of bitloom/node`);
}

function build(options: FuseOptions, expectedKeys: number, source: KeySource): BinaryFuseFilter {
  const { errorRate = DEFAULT_ERROR_RATE, seed = 0, backend } = options;
  checkFuseRate(errorRate);
  const hasher = xxh64Hasher(backend);
  const hashes = new Results(Int32Array, 2 * checkKeyCount(expectedKeys));
  let keys = 0;
  source(hasher, checkSeed(seed), (count, digests) => {
    keys = checkKeyCount(keys + count);
    hashes.put(digests, 2 * count, 2 * (keys - count));
  });
  return new BinaryFuseFilter(...construct(hashes.reserve(0).subarray(0, 2 * keys), errorRate, seed, hasher.backend));
}

/**
 * A filter for a list that is built once and then only read. It is about a quarter smaller than a `BloomFilter`.
 * @example
 * const blocked = BinaryFuseFilter.from(['ads.example', 'spam.example'], { errorRate: 1e-6 });
 * blocked.has('ads.example'); // true
 */
export class BinaryFuseFilter extends ReadableFilter {
  /** @internal */
  declare readonly [ENGINE]: Store;
  /** @internal */
  declare readonly [SHAPE]: FuseShape;

  /** @internal */
  constructor(shape: FuseShape, store: Store) {
    if (!(store instanceof Store)) throw new TypeError(`a ${KIND} is made from all its keys: call ${KIND}.from(keys)`);
    super(store);
    Object.defineProperty(this, SHAPE, { value: shape, configurable: true });
  }

  /**
   * The filter of these keys. Neither their order nor repeats change its bytes.
   * @throws TypeError or RangeError for an invalid key, or for over 500 million.
   */
  static from(batch: Batch, options: FuseOptions = {}): BinaryFuseFilter {
    return build(checkOptions(options, OPTIONS), knownLength(batch), (hasher, seed, keep) =>
      hashBatch(hasher, batch, seed | 0, 0, (count, _first, digests) => keep(count, digests))
    );
  }

  /**
   * The filter of each line of text. Empty lines are skipped.
   * @param bytes Whole lines, in UTF-8 unless `options.encoding` names another.
   * @example BinaryFuseFilter.fromLines(readFileSync('urls.txt'), { errorRate: 1e-4 });
   */
  static fromLines(bytes: Uint8Array | ArrayBuffer, options: FuseOptions & LineOptions = {}): BinaryFuseFilter {
    const { trim, encoding } = checkOptions(options, [...OPTIONS, 'trim', 'encoding']);
    return build(options, 0, (hasher, seed, keep) =>
      hashText(hasher, bytes, { trim, encoding }, seed, (count, _first, _offset, { hashes }) => keep(count, hashes))
    );
  }

  /**
   * Loads what `toBytes` or `bitloom build --static` saved.
   * @throws FormatError if the data is damaged, cut short or of another kind.
   */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): BinaryFuseFilter {
    return loadBytes(FUSE_CODEC, bytes, options);
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions): BinaryFuseFilter {
    return BinaryFuseFilter.fromBytes(bytesOfSavedJSON(KIND, json), options);
  }

  /** The number of distinct keys. */
  get size(): number {
    return this[SHAPE].size;
  }

  /** The error rate that it was made for. The real one is the largest power of two that is not above it. */
  get errorRate(): number {
    return this[SHAPE].errorRate;
  }

  /** The memory that the filter takes. */
  get byteLength(): number {
    return this[ENGINE].byteLength;
  }

  /** Whether the other filter would save the same bytes. Filters of the same keys and options do. */
  equals(other: BinaryFuseFilter): boolean {
    if (!(other instanceof BinaryFuseFilter)) throw typeError('other', `a ${KIND}`, other);
    const [mine, theirs] = [this, other].map((filter) => headerOfFuse(filter[SHAPE]).parameters.join());
    return this.seed === other.seed && mine === theirs && this[ENGINE].equals(other[ENGINE]);
  }

  /**
   * A copy of the filter in bitloom's format, with checksums.
   *
   * @throws RangeError above 4 GiB. Use `filterToStream` or `saveFilter` for those.
   */
  toBytes(): Uint8Array {
    return saveBytes(this);
  }

  /** The same as `toBytes`, in a form for `JSON.stringify`. */
  toJSON(): SavedJSON {
    return toSavedJSON(KIND, this);
  }

  /** @internal */
  [CONTENTS](): Contents {
    return { ...headerOfFuse(this[SHAPE]), sections: [this[ENGINE]] };
  }

  /** @internal */
  override [INSPECT](): string {
    return summarize(this, ['size', 'errorRate', 'byteLength', 'seed', 'backend']);
  }
}

/** @internal */
export const FUSE_CODEC: Codec<BinaryFuseFilter, Store> = {
  kind: KIND,
  sectionsOf(header) {
    const plan = storePlanOfFuse(fuseInHeader(header));
    return [{ bits: plan.cellCount, allocate: (backend) => new Store(plan, backend) }];
  },
  restore: (header, [store]) => new BinaryFuseFilter(fuseInHeader(header), store),
};
