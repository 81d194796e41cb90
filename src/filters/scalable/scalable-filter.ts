import type { FilterOptions } from '../bloom/bloom-filter';
import { Filter } from '../filter';
import { DEFAULT_ERROR_RATE } from '../plan';
import { checkBytes, checkInteger, checkOptions, checkRate, checkSeed, rangeError, typeError } from '../../check';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { BackendOptions, backendOf } from '../../kernel/backend';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { Backend } from '../../kernel/interfaces';
import type { Key } from '../../kernel/keys/keys';
import { capacityOf, grow, Growth, KIND, loadStages, MIN_ERROR_RATE, saveStages } from './growth';
import { probeStages, Stage } from './stage';

/** The options of a `ScalableBloomFilter`. */
export interface ScalableOptions extends FilterOptions {
  /** The most that it may wrongly say "present", at any size. The default is 0.01. */
  errorRate?: number;
  /** How many keys it holds before it first grows. The default is 1,000. */
  initialCapacity?: number;
}

/** Stages that already exist, which only this file can pass for options. */
class Prepared {
  constructor(readonly growth: Growth, readonly backend?: Backend) {}
}

function prepare(options: ScalableOptions): Prepared {
  checkOptions(options, ['errorRate', 'initialCapacity', 'seed', 'backend']);
  const { errorRate = DEFAULT_ERROR_RATE, initialCapacity = 1000, seed = 0, backend } = options;
  if (checkRate('errorRate', errorRate) < MIN_ERROR_RATE)
    throw rangeError('errorRate', `at least ${MIN_ERROR_RATE}`, errorRate);
  checkInteger('initialCapacity', initialCapacity, 1, Number.MAX_SAFE_INTEGER);
  const growth: Growth = { errorRate, initialCapacity, stages: [], room: 0 };
  grow(growth, checkSeed(seed), xxh64Hasher(backend));
  return new Prepared(growth, backend);
}

/** A Bloom filter that needs no capacity. It adds ever larger and stricter stages, and keeps its overall rate. */
export class ScalableBloomFilter extends Filter {
  /** @internal */
  private readonly growth: Growth;

  constructor(options?: ScalableOptions);
  /** @internal */
  constructor(prepared: Prepared);
  constructor(source: ScalableOptions | Prepared = {}) {
    const { growth, backend } = source instanceof Prepared ? source : prepare(source);
    super(xxh64Hasher(backend), growth.stages[0].filter.seed);
    this.growth = growth;
  }

  /** Loads what `toBytes` saved. Throws `FormatError` if it is damaged or something else. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): ScalableBloomFilter {
    const backend = backendOf(options);
    return new ScalableBloomFilter(new Prepared(loadStages(xxh64Hasher(backend), checkBytes('bytes', bytes)), backend));
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions): ScalableBloomFilter {
    return ScalableBloomFilter.fromBytes(bytesOfSavedJSON(KIND, json), options);
  }

  /** How many keys it can hold before it grows again, those that it has included. */
  get capacity(): number {
    return this.growth.stages.reduce((sum, _, stage) => sum + capacityOf(this.growth, stage), 0);
  }

  /** The number of bits in all its stages. */
  get bits(): number {
    return 8 * this.byteLength;
  }

  /** The memory that the bits take. */
  get byteLength(): number {
    return this.growth.stages.reduce((sum, stage) => sum + stage.filter.byteLength, 0);
  }

  add(key: Key): boolean {
    const { hasher } = this;
    return this.addHash(hasher.hash(key, this.seed | 0, 0), hasher.scratch.hashes[1]);
  }

  has(key: Key): boolean {
    const { hasher } = this;
    return this.inStages(this.growth.stages.length, hasher.hash(key, this.seed | 0, 0), hasher.scratch.hashes[1]);
  }

  /** Removes every key, and shrinks to the initial capacity. */
  clear(): void {
    const { growth } = this;
    growth.stages.length = 1;
    growth.stages[0].filter.clear();
    growth.room = growth.initialCapacity;
  }

  /** An independent copy. */
  clone(): ScalableBloomFilter {
    const stages = this.growth.stages.map((stage) => new Stage(stage.filter.clone()));
    return new ScalableBloomFilter(new Prepared({ ...this.growth, stages }, this.backend));
  }

  /** Whether the other filter has the same options and stages. The order of adding decides a key's stage. */
  equals(other: ScalableBloomFilter): boolean {
    if (!(other instanceof ScalableBloomFilter)) throw typeError('other', `a ${KIND}`, other);
    const { errorRate, initialCapacity, room, stages } = other.growth;
    const { growth } = this;
    return (
      errorRate === growth.errorRate &&
      initialCapacity === growth.initialCapacity &&
      room === growth.room &&
      stages.length === growth.stages.length &&
      stages.every((stage, i) => stage.filter.equals(growth.stages[i].filter))
    );
  }

  /** About how many distinct keys were added: it counts those that were new, so it misses the false positives. */
  estimateSize(): number {
    return this.capacity - this.growth.room;
  }

  /** The error rate now, judging by the bits that are set. */
  estimateErrorRate(): number {
    return this.growth.stages.reduce((rate, stage) => rate + (1 - rate) * stage.filter.estimateErrorRate(), 0);
  }

  /** A copy of the filter in bitloom's format, with checksums. */
  toBytes(): Uint8Array {
    return saveStages(this.hasher, this.growth);
  }

  /** The same as `toBytes`, in a form for `JSON.stringify`. */
  toJSON(): SavedJSON {
    return toSavedJSON(KIND, this);
  }

  /** @internal */
  protected probeRun(count: number, write: boolean): void {
    const { growth } = this;
    const { scratch } = this.hasher;
    const { hashes, answers } = scratch;
    if (!write || count <= growth.room) growth.room -= probeStages(growth.stages, scratch, count, write);
    // Key by key, since the last stage may fill up within this run.
    else for (let i = 0; i < count; i++) answers[i] = +!this.addHash(hashes[2 * i], hashes[2 * i + 1]);
  }

  private inStages(count: number, low: number, high: number): boolean {
    const { stages } = this.growth;
    for (let stage = count - 1; stage >= 0; stage--) if (stages[stage].has(low, high)) return true;
    return false;
  }

  private addHash(low: number, high: number): boolean {
    const { growth } = this;
    const { stages } = growth;
    const full = growth.room === 0;
    if (this.inStages(full ? stages.length : stages.length - 1, low, high)) return false;
    if (full) grow(growth, this.seed, this.hasher);
    if (stages[stages.length - 1].store.setKey(low, high) === 1) return false;
    growth.room--;
    return true;
  }
}
