import { checkOptions } from '../../check';
import { CONTENTS, Contents } from '../../format/codec';
import { impossibleHeader } from '../../format/header';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { loadBytes } from '../../format/load';
import { saveBytes } from '../../format/save';
import { DELETE } from '../../kernel/abi/probing';
import type { BackendOptions } from '../../kernel/backend';
import type { Batch } from '../../kernel/keys/batch';
import type { Key } from '../../kernel/keys/keys';
import type { LineOptions } from '../../kernel/keys/lines';
import { COUNTING } from '../../kernel/probing/layouts';
import { filterOf } from '../filter';
import { FilterStore } from '../filter-store';
import { MergeableFilter } from '../mergeable-filter';
import { SIZED_OPTIONS } from '../plan';
import { ENGINE } from '../readable-filter';
import { contentsOf, FilterCodec, sectionOf, shapeInHeader, targetInHeader } from '../saved-shape';
import { planTarget, SizedOptions } from '../target';

/** The options of a `CountingBloomFilter`. */
export type CountingOptions = SizedOptions;

const KIND = 'CountingBloomFilter';
/** 64 GiB. */
const MAX_COUNTERS = 2 ** 37;

function allocate(options: CountingOptions): FilterStore {
  const [shape, target] = planTarget(checkOptions(options, SIZED_OPTIONS));
  if (shape.bits > MAX_COUNTERS)
    throw new RangeError(`capacity ${target.capacity} needs more than the limit of 64 GiB`);
  return new FilterStore(COUNTING, shape, options.backend, target);
}

/**
 * A Bloom filter that can delete, at four times the memory. Every `add` counts, so a key that was added
 * twice takes two deletions. A counter that reaches 15 stays there, so no key is lost to an overflow.
 * @example
 * const online = new CountingBloomFilter({ capacity: 10_000 });
 * online.add('ada');
 * online.delete('ada'); // true
 */
export class CountingBloomFilter extends MergeableFilter {
  constructor(options: CountingOptions);
  /** @internal */
  constructor(store: FilterStore);
  constructor(source: CountingOptions | FilterStore) {
    super(source instanceof FilterStore ? source : allocate(source));
  }

  /** A filter of these keys. Its capacity is their count, unless you give one to leave room for more. */
  static from(batch: Batch, options: Partial<CountingOptions> = {}): CountingBloomFilter {
    return filterOf((sized) => new CountingBloomFilter(sized), batch, options, SIZED_OPTIONS);
  }

  /**
   * Loads what `toBytes` saved, in this release or an earlier one.
   * @throws FormatError if the data is damaged, cut short or of another kind.
   */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): CountingBloomFilter {
    return loadBytes(COUNTING_CODEC, bytes, options);
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions): CountingBloomFilter {
    return CountingBloomFilter.fromBytes(bytesOfSavedJSON(KIND, json), options);
  }

  /**
   * Undoes one `add` of the key. Returns false, and changes nothing, if the key is absent.
   *
   * Delete only keys that you added. Deleting a false positive lowers the counters of other keys, which may then read
   * as absent.
   */
  delete(key: Key): boolean {
    return this[ENGINE].probeKey(DELETE, key) === 1;
  }

  /** Deletes every key, and returns how many were present. If a key is invalid, some before it may be deleted. */
  deleteMany(batch: Batch): number {
    let deleted = 0;
    this.hashKeys(batch, (count, _, digests) => (deleted += this[ENGINE].probeRun(DELETE, digests, count)));
    return deleted;
  }

  /** Deletes each line of text, and returns how many were present. */
  deleteLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): number {
    // Check the whole text first. Otherwise a retry with the right encoding would delete its first lines twice.
    this.hashText(bytes, options, () => undefined);
    let deleted = 0;
    this.hashText(bytes, options, (count, _first, _offset, { hashes }) => {
      deleted += this[ENGINE].probeRun(DELETE, hashes, count);
    });
    return deleted;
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
  protected around(store: FilterStore): CountingBloomFilter {
    return new CountingBloomFilter(store);
  }
}

/** @internal */
export const COUNTING_CODEC: FilterCodec<CountingBloomFilter> = {
  kind: KIND,
  sectionsOf(header) {
    const shape = shapeInHeader(header);
    if (shape.layout !== 'paged' || shape.bits > MAX_COUNTERS) throw impossibleHeader(header);
    return [sectionOf(COUNTING, shape)];
  },
  restore: (header, [store]) => new CountingBloomFilter(store.setTarget(targetInHeader(header))),
};
