import { checkOptions } from '../check';
import type { BloomFilter } from '../filters/bloom/bloom-filter';
import type { Target } from '../filters/fullness';
import { SIZED_OPTIONS } from '../filters/plan';
import { byteLengthOf, describeShape, estimateErrorRate, estimateSize, Shape } from '../filters/shape';
import { planTarget, SizedOptions } from '../filters/target';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import { BackendOptions, backendOf } from '../kernel/backend';
import type { Hasher } from '../kernel/hashing/hasher';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import type { Batch } from '../kernel/keys/batch';
import type { Key } from '../kernel/keys/keys';
import type { LineOptions } from '../kernel/keys/lines';
import { checkPath } from '../node/io/files';
import type { ReplaceOptions } from '../node/io/job';
import { FilterAddress } from './address';
import type { RedisClient } from './connection';
import { Descriptor, newDescriptor } from './descriptor';
import { build, destroy, find } from './lifecycle';
import { RoundRunner } from './round-runner';
import { sum } from './quotas';
import { cutIntoRounds, hashLinesOf, hashRounds, MAX_ROUND_KEYS } from './rounds';
import type { StoredFilter } from './stored-filter';
import { downloadFile, downloadFilter, fillFrom, fillWithZeros, openSource } from './transfer';

/** The options of `RedisBloomFilter.create`. */
export type RedisBloomOptions = SizedOptions;

/** Describes the existing filter and the one that `create` was asked for. The texts are equal if the filters match. */
function describeBoth(found: Descriptor, shape: Shape, target: Target): [string, string] {
  // Targets are compared where known, since a later release may plan another shape for the same target.
  if (!found.target) return [describeShape(found.shape), describeShape(shape)];
  // Layout 1 had no such option, so it matches either value.
  const compareOverfill = found.version > 1;
  const words = ({ capacity, errorRate, overfill }: Target, seed: number): string =>
    `capacity ${capacity}, errorRate ${errorRate}, seed ${seed}${compareOverfill && overfill ? ', overfill' : ''}`;
  return [words(found.target, found.shape.seed), words(target, shape.seed)];
}

/**
 * A `BloomFilter` whose bits are in Redis or Redis Cluster, where any number of processes share them.
 * @example
 * const seen = await RedisBloomFilter.create(new Redis(), 'seen', { capacity: 1e8, errorRate: 0.001 });
 * if (await seen.add(url)) await crawl(url);
 */
export class RedisBloomFilter {
  /** @internal */
  private readonly stored!: StoredFilter;
  /** @internal */
  private readonly hasher!: Hasher;
  /** @internal */
  private readonly runner!: RoundRunner;

  private constructor(stored: StoredFilter, hasher: Hasher) {
    hide(this, { stored, hasher, runner: new RoundRunner(stored, hasher) });
  }

  /**
   * Makes an empty filter, or opens the one of this name if its options are the same.
   * @param client An ioredis 5 `Redis` or `Cluster`, which stays yours to close.
   * @throws A `RedisFilterError` with the code `EXISTS` if the name has a filter with other options.
   */
  static async create(client: RedisClient, name: string, options: RedisBloomOptions): Promise<RedisBloomFilter> {
    const address = new FilterAddress(client, name);
    const [shape, target] = planTarget(checkOptions(options, SIZED_OPTIONS));
    const hasher = xxh64Hasher(options.backend);
    const draft = newDescriptor('creating', shape, target);
    const stored = await build(address, draft, fillWithZeros);
    const [found, wanted] = describeBoth(stored.descriptor, shape, target);
    if (found !== wanted) throw address.error('EXISTS', `exists with (${found}), not (${wanted})`);
    if (stored.descriptor !== draft) await stored.checkAll();
    return new RedisBloomFilter(stored, hasher);
  }

  /**
   * Opens a filter that was created or uploaded, and checks that all of it is there.
   * @throws A `RedisFilterError` with the code `NOT_FOUND`, `INCOMPLETE` or `DATA_LOST`.
   */
  static async open(client: RedisClient, name: string, options?: BackendOptions): Promise<RedisBloomFilter> {
    const hasher = xxh64Hasher(backendOf(options));
    const stored = await find(new FilterAddress(client, name));
    await stored.checkAll();
    return new RedisBloomFilter(stored, hasher);
  }

  /**
   * Copies a filter to a name that is not taken. Nobody can open it until all of it has arrived.
   * @param source A local filter, its saved bytes, or the path of its file. A file may be larger than memory.
   */
  static async upload(
    client: RedisClient,
    name: string,
    source: BloomFilter | Uint8Array | string,
    options?: BackendOptions
  ): Promise<RedisBloomFilter> {
    const address = new FilterAddress(client, name);
    const hasher = xxh64Hasher(backendOf(options));
    const local = await openSource(source, hasher);
    try {
      if (local.shape.layout !== 'paged') {
        throw new RangeError('source must be built from { capacity, errorRate }, got a filter of { bits, hashes }');
      }
      const draft = newDescriptor('uploading', local.shape, local.target);
      const stored = await build(address, draft, fillFrom(local));
      if (stored.descriptor !== draft) throw address.error('EXISTS', 'exists: destroy it first, or use another name');
      return new RedisBloomFilter(stored, hasher);
    } finally {
      local.close();
    }
  }

  /** Deletes whatever has this name, even a filter too damaged to open. Does nothing if there is none. */
  static async destroy(client: RedisClient, name: string): Promise<void> {
    await destroy(new FilterAddress(client, name));
  }

  /** The name that it was created or uploaded under. */
  get name(): string {
    return this.stored.address.name;
  }

  /** The capacity that was asked for. It is undefined if the filter was uploaded from data that does not record it. */
  get capacity(): number | undefined {
    return this.stored.descriptor.target?.capacity;
  }

  /** The error rate that was asked for. It is undefined whenever `capacity` is. */
  get errorRate(): number | undefined {
    return this.stored.descriptor.target?.errorRate;
  }

  /** The number of bits. */
  get bits(): number {
    return this.stored.shape.bits;
  }

  /** How many bits a key sets. */
  get hashes(): number {
    return this.stored.shape.visitsPerKey * this.stored.shape.probesPerVisit;
  }

  /** The memory that the bits take in Redis. */
  get byteLength(): number {
    return byteLengthOf(this.stored.shape);
  }

  /** The seed of the hash. */
  get seed(): number {
    return this.stored.shape.seed;
  }

  /** The backend that hashes this handle's keys. */
  get backend(): Backend {
    return this.hasher.backend;
  }

  /**
   * Adds a key, and tells whether it was new. If several processes add the same key, at most one gets `true`.
   *
   * @throws A `RangeError` if the key is new and the filter is full.
   */
  async add(key: Key): Promise<boolean> {
    return (await this.runner.addMany([this.hashOf(key)])) === 1;
  }

  /** False means that the key was never added. True means that it was, or is a false positive. */
  async has(key: Key): Promise<boolean> {
    return (await this.runner.hasMany([this.hashOf(key)]))[0] === 1;
  }

  /** Adds every key, and tells how many were new. If it rejects, some may be added, and repeating it is safe. */
  async addMany(batch: Batch): Promise<number> {
    return this.runner.addMany(hashRounds(this.hasher, batch, this.seed, this.runner.keysPerAddingRound));
  }

  /**
   * Adds every key, and answers 1 for each that was new. If several processes add the same key, at most one gets a 1.
   * @example
   * const isNew = await seen.addEach(links);
   * queue.push(...links.filter((_, i) => isNew[i]));
   * @throws A `RangeError` if the filter fills up. Its property `added` has a 1 for each key that this call did add.
   */
  async addEach(batch: Batch): Promise<Uint8Array> {
    return this.runner.addEach(hashRounds(this.hasher, batch, this.seed, this.runner.keysPerAddingRound));
  }

  /** One answer a key, in order: 1 for present and 0 for absent. */
  async hasMany(batch: Batch): Promise<Uint8Array> {
    return this.runner.hasMany(hashRounds(this.hasher, batch, this.seed, MAX_ROUND_KEYS));
  }

  /** Adds each line of UTF-8 text as a key, and tells how many were new. Empty lines are skipped. */
  async addLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): Promise<number> {
    const { hashes } = hashLinesOf(this.hasher, bytes, options, this.seed);
    return this.runner.addMany(cutIntoRounds(hashes, this.runner.keysPerAddingRound));
  }

  /** One answer a line of UTF-8 text, in order: 1 for present, and 0 for absent or empty. */
  async hasLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): Promise<Uint8Array> {
    const { hashes, hasKey } = hashLinesOf(this.hasher, bytes, options, this.seed);
    const answers = await this.runner.hasMany(cutIntoRounds(hashes, MAX_ROUND_KEYS));
    let key = 0;
    return hasKey.map((lineHasKey) => lineHasKey && answers[key++]);
  }

  /** About how many distinct keys all processes have added, judging by the bits that are set. */
  async estimateSize(): Promise<number> {
    return estimateSize(this.stored.shape, sum(await this.stored.countSetBits()));
  }

  /** The error rate now, judging by the bits that are set. */
  async estimateErrorRate(): Promise<number> {
    return estimateErrorRate(this.stored.shape, sum(await this.stored.countSetBits()));
  }

  /** A local copy, with every key that was added before the call. */
  download(): Promise<BloomFilter>;
  /**
   * Streams a copy to a filter file, so it may be larger than memory. A file at `path` is replaced only on success.
   * @param options `force: true` allows replacing a file that is not a filter.
   */
  download(path: string, options?: ReplaceOptions): Promise<void>;
  async download(path?: string, options: ReplaceOptions = {}): Promise<BloomFilter | void> {
    const { stored, hasher } = this;
    return path === undefined ? downloadFilter(stored, hasher) : downloadFile(stored, checkPath('path', path), options);
  }

  /** Deletes the filter for everybody. A later filter of the same name is left alone. */
  destroy(): Promise<void> {
    return destroy(this.stored.address, this.stored);
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['name', 'byteLength', 'seed', 'backend']);
  }

  /** @internal */
  private hashOf(key: Key): Int32Array {
    const hash = new Int32Array(2);
    this.hasher.hashInto(key, this.seed | 0, 0, hash);
    return hash;
  }
}
