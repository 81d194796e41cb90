import type { FilterOptions } from '../bloom/bloom-filter';
import { countZeros } from '../filter';
import { BloomTarget, planGeometry } from '../plan';
import {
  describeShape,
  estimateErrorRate,
  estimateSize,
  headerFieldsOf,
  Shape,
  shapeInHeader,
  shapeOf,
} from '../shape';
import { checkBytes, checkOptions, checkSeed } from '../../check';
import { impossibleHeader, readHeader, writeHeader } from '../../format/header';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { checkSavedLength, load, save } from '../../format/pages';
import { ADD, DELETE, TEST } from '../../kernel/abi/actions';
import { BackendOptions, backendOf } from '../../kernel/backend';
import type { Batch } from '../../kernel/keys/batch';
import type { Block } from '../../kernel/memory/block';
import { CellLayout, Cells } from '../../kernel/cells';
import { combineCounters, countInUse } from '../../kernel/memory/counters';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { Backend } from '../../kernel/interfaces';
import { probeCounters } from '../../kernel/js/counting';
import type { Key } from '../../kernel/keys/keys';
import type { LineOptions } from '../../kernel/keys/lines';
import { countingBinary } from '../../kernel/wasm/binaries';
import { CellFilter } from '../cell-filter';

/** The options of a `CountingBloomFilter`. */
export type CountingOptions = BloomTarget & FilterOptions;

const KIND = 'CountingBloomFilter';
/** 64 GiB. */
const MAX_COUNTERS = 2 ** 37;

const LAYOUT: CellLayout = { binary: countingBinary, twin: probeCounters, cellBits: 4, digestWords: 2 };

/** A shape that is already known, which only this file can pass for options. */
class Planned {
  constructor(readonly shape: Shape, readonly backend?: Backend) {}
}

function plan(options: CountingOptions): Planned {
  const {
    capacity,
    errorRate,
    seed = 0,
    backend,
  } = checkOptions(options, ['capacity', 'errorRate', 'seed', 'backend']);
  const geometry = planGeometry(capacity, errorRate);
  if (geometry.bits > MAX_COUNTERS) throw new RangeError(`capacity ${capacity} needs more than the limit of 64 GiB`);
  return new Planned(shapeOf(geometry, checkSeed(seed)), backend);
}

/**
 * A Bloom filter that can delete, at four times the memory. Every `add` counts, so a key that was added
 * twice takes two deletions. A counter that reaches 15 stays there, so no key is lost to an overflow.
 */
export class CountingBloomFilter extends CellFilter {
  /** @internal */
  private readonly shape: Shape;

  constructor(options: CountingOptions);
  /** @internal */
  constructor(planned: Planned);
  constructor(source: CountingOptions | Planned) {
    const { shape, backend } = source instanceof Planned ? source : plan(source);
    const hasher = xxh64Hasher(backend);
    super(hasher, shape.seed, new Cells(LAYOUT, shape, hasher.scratch));
    this.shape = shape;
  }

  /** Loads what `toBytes` saved. Throws `FormatError` if it is damaged or something else. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): CountingBloomFilter {
    const saved = checkBytes('bytes', bytes);
    const backend = backendOf(options);
    const header = readHeader(xxh64Hasher(backend), saved, KIND);
    const shape = shapeInHeader(header, LAYOUT.cellBits);
    if (shape.layout !== 'paged') throw impossibleHeader(header);
    checkSavedLength(header, saved.length);
    const filter = new CountingBloomFilter(new Planned(shape, backend));
    load(filter.hasher, header, saved, filter.cells.parts);
    return filter;
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions): CountingBloomFilter {
    return CountingBloomFilter.fromBytes(bytesOfSavedJSON(KIND, json), options);
  }

  add(key: Key): boolean {
    return !this.cells.probeKey(ADD, this.hasher.hash(key, this.seed | 0, 0));
  }

  has(key: Key): boolean {
    return this.cells.probeKey(TEST, this.hasher.hash(key, this.seed | 0, 0));
  }

  /**
   * Undoes one `add` of the key. Returns false, and changes nothing, if the key is absent. Delete only keys
   * that you added: a false positive cannot be told from them, and deleting one takes from other keys.
   */
  delete(key: Key): boolean {
    return this.cells.probeKey(DELETE, this.hasher.hash(key, this.seed | 0, 0));
  }

  /** Deletes every key, and returns how many were present. If a key is invalid, some before it may be deleted. */
  deleteMany(batch: Batch): number {
    let deleted = 0;
    this.hashKeys(batch, (count) => (deleted += this.deleteRun(count)));
    return deleted;
  }

  /** Deletes each line of UTF-8 text, and returns how many were present. */
  deleteLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): number {
    let deleted = 0;
    this.hashText(bytes, options, (count) => (deleted += this.deleteRun(count)));
    return deleted;
  }

  estimateSize(): number {
    return estimateSize(this.shape, this.countersInUse());
  }

  estimateErrorRate(): number {
    return estimateErrorRate(this.shape, this.countersInUse());
  }

  /** A copy of the filter in bitloom's format, with checksums. */
  toBytes(): Uint8Array {
    const header = writeHeader(this.hasher, {
      ...headerFieldsOf(this.shape),
      kind: KIND,
      payloadBytes: this.byteLength,
    });
    return save(this.hasher, header, this.cells.parts);
  }

  /** The same as `toBytes`, in a form for `JSON.stringify`. */
  toJSON(): SavedJSON {
    return toSavedJSON(KIND, this);
  }

  /** @internal */
  protected get kind(): string {
    return KIND;
  }

  /** @internal */
  protected describeShape(): string {
    return describeShape(this.shape);
  }

  /** @internal */
  protected emptyCopy(): CountingBloomFilter {
    return new CountingBloomFilter(new Planned(this.shape, this.backend));
  }

  /** @internal */
  protected combineBlocks(operation: number, target: Block, source: Block): void {
    combineCounters(operation, target, source);
  }

  private deleteRun(count: number): number {
    this.cells.probeRun(DELETE, count);
    return count - countZeros(this.hasher.scratch.answers, count);
  }

  private countersInUse(): number {
    return this.cells.blocks.reduce((sum, block) => sum + countInUse(block), 0);
  }
}
