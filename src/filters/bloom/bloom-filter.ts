import { checkBytes, checkInteger, checkOptions, checkSeed, typeError } from '../../check';
import { readHeader, writeHeader } from '../../format/header';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { checkPadding, checkSavedLength, load, save } from '../../format/pages';
import { BackendOptions, backendOf, scratchFor } from '../../kernel/backend';
import { Batch, listKeys } from '../../kernel/keys/batch';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { Key } from '../../kernel/keys/keys';
import { AND, OR } from '../../kernel/abi/memory-map';
import type { Geometry } from '../../kernel/segment';
import { Filter } from '../filter';
import { FilterBits } from '../filter-bits';
import { BloomTarget, MAX_FILTER_BITS, planGeometry } from '../plan';
import {
  byteLengthOf,
  checkSameShape,
  describeShape,
  estimateErrorRate,
  estimateSize,
  headerFieldsOf,
  MAX_HASHES,
  shapeInHeader,
  shapeOf,
} from '../shape';

/** What every filter takes besides its size. */
export interface FilterOptions extends BackendOptions {
  /** An integer from 0 to 2^32 − 1. The default is 0, so that processes agree. */
  seed?: number;
}

/** The textbook filter: `hashes` probes anywhere in `bits` bits. */
export interface TextbookSize {
  /** The size, m, up to 2^41. */
  bits: number;
  /** How many bits a key sets, k, up to 1,024. */
  hashes: number;
}

/** A size, as a target or in textbook terms, with a seed and a backend. */
export type BloomOptions = (BloomTarget | TextbookSize) & FilterOptions;

function geometryOf(options: BloomOptions): Geometry {
  if ('bits' in Object(options) || 'hashes' in Object(options)) {
    const { bits, hashes } = checkOptions(options as TextbookSize, ['bits', 'hashes', 'seed', 'backend']);
    return {
      layout: 'textbook',
      bits: checkInteger('bits', bits, 1, MAX_FILTER_BITS),
      linesPerKey: checkInteger('hashes', hashes, 1, MAX_HASHES),
      probesPerLine: 1,
    };
  }
  const { capacity, errorRate } = checkOptions(options as BloomTarget, ['capacity', 'errorRate', 'seed', 'backend']);
  return planGeometry(capacity, errorRate);
}

function allocate(options: BloomOptions): FilterBits {
  const geometry = geometryOf(options);
  const { seed = 0, backend } = options;
  return new FilterBits(shapeOf(geometry, checkSeed(seed)), scratchFor(backend));
}

/** A set that takes a few bits a key. It never forgets a key, and is wrong about absent ones at a chosen rate. */
export class BloomFilter extends Filter {
  /** @internal */
  readonly store: FilterBits;

  /** `{ capacity, errorRate }` gives the fast paged layout, and `{ bits, hashes }` the textbook one. */
  constructor(options: BloomOptions);
  /** @internal */
  constructor(store: FilterBits);
  constructor(source: BloomOptions | FilterBits) {
    const store = source instanceof FilterBits ? source : allocate(source);
    super(xxh64Hasher(store.scratch.backend), store.shape.seed);
    this.store = store;
  }

  /** A filter of these keys, with their count for its capacity unless one is given. */
  static from(batch: Batch, options: Partial<BloomTarget> & FilterOptions = {}): BloomFilter {
    const { capacity } = checkOptions(options, ['capacity', 'errorRate', 'seed', 'backend']);
    const keys = capacity === undefined ? listKeys(batch) : undefined;
    const filter = new BloomFilter({ ...options, capacity: keys ? keys.length || 1 : (capacity as number) });
    filter.addMany(keys ?? batch);
    return filter;
  }

  /** Loads what `toBytes` saved. Throws `FormatError` if it is damaged or something else. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): BloomFilter {
    const saved = checkBytes('bytes', bytes);
    const hasher = xxh64Hasher(backendOf(options));
    const header = readHeader(hasher, saved, 'BloomFilter');
    const shape = shapeInHeader(header);
    checkSavedLength(header, saved.length);
    const store = new FilterBits(shape, hasher.scratch);
    const { parts } = store;
    load(hasher, header, saved, parts);
    checkPadding(parts[parts.length - 1], shape.bits);
    return new BloomFilter(store);
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions): BloomFilter {
    return BloomFilter.fromBytes(bytesOfSavedJSON('BloomFilter', json), options);
  }

  /** The number of bits. */
  get bits(): number {
    return this.store.shape.bits;
  }

  /** How many bits a key sets. */
  get hashes(): number {
    return this.store.shape.linesPerKey * this.store.shape.probesPerLine;
  }

  /** The memory that the bits take. */
  get byteLength(): number {
    return byteLengthOf(this.store.shape);
  }

  add(key: Key): boolean {
    const { hasher } = this;
    return this.store.setKey(hasher.hash(key, this.seed | 0, 0), hasher.scratch.hashes[1]) === 0;
  }

  has(key: Key): boolean {
    const { hasher } = this;
    return this.store.testKey(hasher.hash(key, this.seed | 0, 0), hasher.scratch.hashes[1]) === 1;
  }

  /** Adds every key of another filter, which must have the same shape and seed. */
  merge(other: BloomFilter): this {
    this.store.combine(OR, this.matchingStore(other));
    return this;
  }

  /** A new filter with the keys of both. */
  union(other: BloomFilter): BloomFilter {
    return this.combined(OR, other);
  }

  /** A new filter with the keys that are in both. It errs more than one built from just those keys. */
  intersection(other: BloomFilter): BloomFilter {
    return this.combined(AND, other);
  }

  /** Removes every key. */
  clear(): void {
    this.store.clear();
  }

  /** An independent copy. */
  clone(): BloomFilter {
    return new BloomFilter(this.store.clone());
  }

  /** Whether the other filter has the same shape, seed and bits. */
  equals(other: BloomFilter): boolean {
    const store = storeOf(other);
    return describeShape(store.shape) === describeShape(this.store.shape) && this.store.equals(store);
  }

  /** About how many distinct keys were added, judging by the bits that are set. */
  estimateSize(): number {
    return estimateSize(this.store.shape, this.store.popcount());
  }

  /** The error rate now, judging by the bits that are set. It nears 1 in an overfilled filter. */
  estimateErrorRate(): number {
    return estimateErrorRate(this.store.shape, this.store.popcount());
  }

  /** A copy of the filter in bitloom's format, with checksums. */
  toBytes(): Uint8Array {
    return save(this.hasher, writeHeader(this.hasher, headerFieldsOf(this.store.shape)), this.store.parts);
  }

  /** The same as `toBytes`, in a form for `JSON.stringify`. */
  toJSON(): SavedJSON {
    return toSavedJSON('BloomFilter', this);
  }

  /** @internal */
  protected probeRun(count: number, write: boolean): void {
    this.store.probeRun(count, write);
  }

  /** @internal */
  private matchingStore(other: BloomFilter): FilterBits {
    checkSameShape(this.store.shape, storeOf(other).shape);
    return other.store;
  }

  private combined(operation: number, other: BloomFilter): BloomFilter {
    const source = this.matchingStore(other);
    const result = this.clone();
    result.store.combine(operation, source);
    return result;
  }
}

function storeOf(other: unknown): FilterBits {
  if (other instanceof BloomFilter) return other.store;
  throw typeError('other', 'a BloomFilter', other);
}
