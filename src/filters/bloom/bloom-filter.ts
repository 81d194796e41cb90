import { checkBoolean, checkInteger, checkOptions, checkSeed } from '../../check';
import { CONTENTS, Contents } from '../../format/codec';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { loadBytes } from '../../format/load';
import { saveBytes } from '../../format/save';
import { BackendOptions, backendOf } from '../../kernel/backend';
import type { Backend } from '../../kernel/interfaces';
import type { Batch } from '../../kernel/keys/batch';
import type { Layout } from '../../kernel/probing/layout';
import { PAGED, TEXTBOOK } from '../../kernel/probing/layouts';
import { filterOf, FilterOptions } from '../filter';
import { FilterStore } from '../filter-store';
import { MergeableFilter } from '../mergeable-filter';
import { MAX_FILTER_BITS, BLOOM_OPTIONS } from '../plan';
import { ENGINE } from '../readable-filter';
import { contentsOf, FilterCodec, MAX_HASHES, shapeInHeader, targetInHeader } from '../saved-shape';
import type { Shape } from '../shape';
import { planTarget, SizedOptions } from '../target';
import { SharedHandle, SharedStore } from './shared-store';

const KIND = 'BloomFilter';

/** The textbook filter: `hashes` probes anywhere in `bits` bits. */
export interface TextbookSize {
  /** The size, m, up to 2^41. */
  bits: number;
  /** How many bits a key sets, k, up to 1,024. */
  hashes: number;
}

/** What a `BloomFilter` and its loaders take, to put it where several threads can use it. */
export interface SharingOptions {
  /** Keeps the bits in shared memory, so that `share` can hand them to other threads. */
  shared?: boolean;
}

/** The size, as `{ capacity, errorRate }` or as `{ bits, hashes }`, with an optional seed and backend. */
export type BloomOptions = (SizedOptions & SharingOptions) | (TextbookSize & FilterOptions);

/** @internal */
export function layoutOfShape({ layout }: Shape): Layout {
  return layout === 'paged' ? PAGED : TEXTBOOK;
}

function allocate(options: BloomOptions): FilterStore {
  if (!('bits' in Object(options) || 'hashes' in Object(options))) {
    const [shape, target] = planTarget(checkOptions(options as SizedOptions, BLOOM_OPTIONS));
    const { shared = false, backend } = options as SizedOptions & SharingOptions;
    if (checkBoolean('shared', shared)) return SharedStore.create(shape, backend).setTarget(target);
    return new FilterStore(PAGED, shape, backend, target);
  }
  const { bits, hashes } = checkOptions(options as TextbookSize, ['bits', 'hashes', 'seed', 'backend']);
  const { seed = 0, backend } = options;
  const shape: Shape = {
    layout: 'textbook',
    bits: checkInteger('bits', bits, 1, MAX_FILTER_BITS),
    visitsPerKey: checkInteger('hashes', hashes, 1, MAX_HASHES),
    probesPerVisit: 1,
    seed: checkSeed(seed),
  };
  return new FilterStore(TEXTBOOK, shape, backend);
}

/**
 * A set that takes only a few bits for each key. It never misses a key that was added, but reports absent keys as
 * present at a rate that you choose.
 *
 * @example
 * const seen = new BloomFilter({ capacity: 1_000_000, errorRate: 1e-4 });
 * seen.add('https://example.com/'); // true: it was new
 * seen.has('https://example.org/'); // false
 */
export class BloomFilter extends MergeableFilter {
  /**
   * @param options `{ capacity, errorRate }` gives the fast paged layout, and `{ bits, hashes }` the textbook one.
   * @throws RangeError if the filter would be over 256 GiB.
   */
  constructor(options: BloomOptions);
  /** @internal */
  constructor(store: FilterStore);
  constructor(source: BloomOptions | FilterStore) {
    super(source instanceof FilterStore ? source : allocate(source));
  }

  /**
   * A filter of these keys. Its capacity is their count, unless you give one to leave room for more.
   * @example BloomFilter.from(['apple', 'pear'], { errorRate: 1e-6 });
   */
  static from(batch: Batch, options: Partial<SizedOptions> & SharingOptions = {}): BloomFilter {
    return filterOf((sized) => new BloomFilter(sized), batch, options, BLOOM_OPTIONS);
  }

  /**
   * Loads what `toBytes` saved, in this release or an earlier one.
   * @throws FormatError if the data is damaged, cut short or of another kind.
   */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: BackendOptions & SharingOptions = {}): BloomFilter {
    const { shared = false, backend } = checkOptions(options, ['shared', 'backend']);
    return loadBytes(checkBoolean('shared', shared) ? SHARED_CODEC : BLOOM_CODEC, bytes, { backend });
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions & SharingOptions): BloomFilter {
    return BloomFilter.fromBytes(bytesOfSavedJSON(KIND, json), options);
  }

  /**
   * The filter that another thread shared: the same bits, not a copy.
   * @example const seen = BloomFilter.fromShared(workerData);
   */
  static fromShared(handle: SharedHandle, options?: BackendOptions): BloomFilter {
    return new BloomFilter(SharedStore.attach(handle, backendOf(options)));
  }

  /** Whether its bits are in shared memory. A clone, a union or an intersection never is. */
  get shared(): boolean {
    return this[ENGINE] instanceof SharedStore;
  }

  /**
   * A handle for `fromShared`, which can be sent to any number of threads.
   * @throws TypeError unless the filter was made or loaded with `shared: true`.
   * @example new Worker('./crawl.js', { workerData: seen.share() });
   */
  share(): SharedHandle {
    const store = this[ENGINE];
    if (!(store instanceof SharedStore)) throw new TypeError('to share a filter, make or load it with shared: true');
    return { type: KIND, shape: store.shape, target: store.target, memories: store.memories };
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
    return contentsOf(KIND, this[ENGINE]);
  }

  /** @internal */
  protected get kind(): string {
    return KIND;
  }

  /** @internal */
  protected around(store: FilterStore): BloomFilter {
    return new BloomFilter(store);
  }
}

function codecOf(allocate: (shape: Shape, backend: Backend | undefined) => FilterStore): FilterCodec<BloomFilter> {
  return {
    kind: KIND,
    sectionsOf(header) {
      const shape = shapeInHeader(header);
      return [{ bits: shape.bits, allocate: (backend) => allocate(shape, backend) }];
    },
    restore: (header, [store]) => new BloomFilter(store.setTarget(targetInHeader(header))),
    additionsGoTo: ([store]) => store,
  };
}

/** @internal */
export const BLOOM_CODEC = /* @__PURE__ */ codecOf(
  (shape, backend) => new FilterStore(layoutOfShape(shape), shape, backend)
);
/** @internal */
export const SHARED_CODEC = /* @__PURE__ */ codecOf((shape, backend) => SharedStore.create(shape, backend));
