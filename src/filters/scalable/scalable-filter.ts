import { checkInteger, checkOptions, checkRate, checkSeed, rangeError, typeError } from '../../check';
import { CONTENTS, Contents } from '../../format/codec';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { loadBytes } from '../../format/load';
import { saveBytes } from '../../format/save';
import type { BackendOptions } from '../../kernel/backend';
import type { Batch } from '../../kernel/keys/batch';
import { PAGED } from '../../kernel/probing/layouts';
import { Filter, FilterOptions } from '../filter';
import { DEFAULT_ERROR_RATE } from '../plan';
import { ENGINE } from '../readable-filter';
import { FilterCodec, sectionOf } from '../saved-shape';
import { estimateErrorRate } from '../shape';
import { MIN_ERROR_RATE, overallRate, totalCapacity } from './growth';
import { contentsOfStages, growthInHeader, KIND, stagesInHeader, walkFormat1Stages } from './saved-stages';
import { Stages } from './stages';

/** The options of a `ScalableBloomFilter`. */
export interface ScalableOptions extends FilterOptions {
  /** The highest allowed rate of false positives, at any size. The default is 0.01. */
  errorRate?: number;
  /** How many keys it holds before it first grows. The default is 1,000. */
  initialCapacity?: number;
}

function allocate(options: ScalableOptions): Stages {
  checkOptions(options, ['errorRate', 'initialCapacity', 'seed', 'backend']);
  const { errorRate = DEFAULT_ERROR_RATE, initialCapacity = 1000, seed = 0, backend } = options;
  if (checkRate('errorRate', errorRate) < MIN_ERROR_RATE) {
    throw rangeError('errorRate', `at least ${MIN_ERROR_RATE}`, errorRate);
  }
  checkInteger('initialCapacity', initialCapacity, 1, Number.MAX_SAFE_INTEGER);
  const stages = new Stages({ errorRate, initialCapacity, seed: checkSeed(seed) }, [], 0, backend);
  stages.grow();
  return stages;
}

/**
 * A Bloom filter that needs no capacity. It adds ever larger and stricter stages, and keeps its overall rate.
 * @example
 * const seen = new ScalableBloomFilter({ errorRate: 0.001 });
 * seen.addMany(urls); // any number of them
 */
export class ScalableBloomFilter extends Filter {
  /** @internal */
  declare readonly [ENGINE]: Stages;

  constructor(options?: ScalableOptions);
  /** @internal */
  constructor(stages: Stages);
  constructor(source: ScalableOptions | Stages = {}) {
    super(source instanceof Stages ? source : allocate(source));
  }

  /** A filter of these keys, which can go on growing. */
  static from(batch: Batch, options?: ScalableOptions): ScalableBloomFilter {
    const filter = new ScalableBloomFilter(options);
    filter.addMany(batch);
    return filter;
  }

  /**
   * Loads what `toBytes` saved, in this release or an earlier one.
   * @throws FormatError if the data is damaged, cut short or of another kind.
   */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): ScalableBloomFilter {
    return loadBytes(SCALABLE_CODEC, bytes, options);
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions): ScalableBloomFilter {
    return ScalableBloomFilter.fromBytes(bytesOfSavedJSON(KIND, json), options);
  }

  /** How many keys it can hold before it grows again, counting those that it has. */
  get capacity(): number {
    return totalCapacity(this[ENGINE].growth, this[ENGINE].stores.length);
  }

  /** The error rate that it stays under. */
  get errorRate(): number {
    return this[ENGINE].growth.errorRate;
  }

  /** The number of bits in all its stages. */
  get bits(): number {
    return 8 * this.byteLength;
  }

  /** The memory that the bits take. */
  get byteLength(): number {
    return this[ENGINE].stores.reduce((sum, store) => sum + store.byteLength, 0);
  }

  /** Removes every key, and shrinks to the initial capacity. */
  clear(): void {
    const stages = this[ENGINE];
    stages.stores[0].clear();
    stages.stores.length = 1;
    stages.room = stages.growth.initialCapacity;
  }

  /** An independent copy. */
  clone(): ScalableBloomFilter {
    const { growth, stores, room } = this[ENGINE];
    const copies = stores.map((store) => store.clone());
    return new ScalableBloomFilter(new Stages(growth, copies, room, this.backend));
  }

  /** Whether the other filter has the same options and stages. The order of adding decides a key's stage. */
  equals(other: ScalableBloomFilter): boolean {
    if (!(other instanceof ScalableBloomFilter)) throw typeError('other', `a ${KIND}`, other);
    return (
      other.seed === this.seed &&
      String(other[CONTENTS]().parameters) === String(this[CONTENTS]().parameters) &&
      other[ENGINE].stores.every((store, i) => store.equals(this[ENGINE].stores[i]))
    );
  }

  /** About how many distinct keys were added: it counts those that were new, so it misses the false positives. */
  estimateSize(): number {
    return this.capacity - this[ENGINE].room;
  }

  /** The error rate now, judging by the bits that are set. */
  estimateErrorRate(): number {
    return overallRate(this[ENGINE].stores.map((store) => estimateErrorRate(store.shape, store.count())));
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
    return contentsOfStages(this[ENGINE]);
  }
}

/** @internal */
export const SCALABLE_CODEC: FilterCodec<ScalableBloomFilter> = {
  kind: KIND,
  sectionsOf: (header) => stagesInHeader(header).map((shape) => sectionOf(PAGED, shape)),
  restore(header, stores) {
    const growth = growthInHeader(header);
    return new ScalableBloomFilter(new Stages(growth, stores, growth.room, stores[0].hasher.backend));
  },
  walkFormat1: walkFormat1Stages,
};
