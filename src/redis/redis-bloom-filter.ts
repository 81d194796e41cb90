import type { BloomFilter, FilterOptions } from '../filters/bloom/bloom-filter';
import { BloomTarget, DEFAULT_ERROR_RATE, planGeometry } from '../filters/plan';
import { byteLengthOf, describeShape, shapeOf } from '../filters/shape';
import { checkOptions, checkSeed } from '../check';
import { BackendOptions, backendOf } from '../kernel/backend';
import { Batch, knownLength } from '../kernel/keys/batch';
import type { Hasher } from '../kernel/hashing/hasher';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import type { Key } from '../kernel/keys/keys';
import { Results } from '../kernel/results';
import { checkPath } from '../node/io/files';
import type { RedisClient } from './connection';
import { newDescriptor } from './descriptor';
import { build, destroy, find } from './lifecycle';
import { Place } from './place';
import { hashRounds, probeRound } from './rounds';
import type { Strings } from './strings';
import { downloadFile, downloadFilter, fillFrom, fillWithZeros, openSource } from './transfer';

/** The options of `RedisBloomFilter.create`. */
export type RedisBloomOptions = BloomTarget & FilterOptions;

function describeTarget({ capacity, errorRate }: Partial<BloomTarget>, seed: number): string {
  return `capacity ${capacity}, errorRate ${errorRate}, seed ${seed}`;
}

/** A `BloomFilter` whose bits are in Redis or Redis Cluster, where any number of processes share them. */
export class RedisBloomFilter {
  /** @internal */
  private readonly strings: Strings;
  /** @internal */
  private readonly hasher: Hasher;

  private constructor(strings: Strings, hasher: Hasher) {
    this.strings = strings;
    this.hasher = hasher;
  }

  /** Makes an empty filter, or opens the one of this name if its parameters are the same. Rejects if they differ. */
  static async create(client: RedisClient, name: string, options: RedisBloomOptions): Promise<RedisBloomFilter> {
    const place = new Place(client, name);
    checkOptions(options, ['capacity', 'errorRate', 'seed', 'backend']);
    const { capacity, errorRate = DEFAULT_ERROR_RATE, seed = 0, backend } = options;
    const target = { capacity, errorRate };
    const shape = shapeOf(planGeometry(capacity, errorRate), checkSeed(seed));
    const hasher = xxh64Hasher(backend);
    const draft = newDescriptor('creating', shape, target);
    const strings = await build(place, draft, fillWithZeros);
    // Targets are compared where known, since a later release may plan another shape for the same one.
    const [found, wanted] =
      strings.descriptor.capacity === undefined
        ? [describeShape(strings.shape), describeShape(shape)]
        : [describeTarget(strings.descriptor, strings.shape.seed), describeTarget(target, seed)];
    if (found !== wanted) throw place.error('EXISTS', `exists with (${found}), not (${wanted})`);
    if (strings.descriptor !== draft) await strings.checkAll();
    return new RedisBloomFilter(strings, hasher);
  }

  /** Opens a filter that was created or uploaded, and checks that all of it is there. */
  static async open(client: RedisClient, name: string, options?: BackendOptions): Promise<RedisBloomFilter> {
    const hasher = xxh64Hasher(backendOf(options));
    const strings = await find(new Place(client, name));
    await strings.checkAll();
    return new RedisBloomFilter(strings, hasher);
  }

  /**
   * Copies a local filter, its saved bytes or the file at a path to a name that is not taken. A file is
   * streamed, so it may be larger than memory. Nobody can open the filter until all of it has arrived.
   */
  static async upload(
    client: RedisClient,
    name: string,
    source: BloomFilter | Uint8Array | string,
    options?: BackendOptions
  ): Promise<RedisBloomFilter> {
    const place = new Place(client, name);
    const hasher = xxh64Hasher(backendOf(options));
    const local = openSource(source, hasher);
    try {
      if (local.shape.layout !== 'paged') {
        throw new RangeError('source must be built from { capacity, errorRate }, got a filter of { bits, hashes }');
      }
      const draft = newDescriptor('uploading', local.shape);
      const strings = await build(place, draft, fillFrom(local));
      if (strings.descriptor !== draft) throw place.error('EXISTS', 'exists: destroy it first, or use another name');
      return new RedisBloomFilter(strings, hasher);
    } finally {
      local.close?.();
    }
  }

  /** Deletes whatever has this name, even a filter too damaged to open. Does nothing if there is none. */
  static async destroy(client: RedisClient, name: string): Promise<void> {
    await destroy(new Place(client, name));
  }

  /** The name that it was created or uploaded under. */
  get name(): string {
    return this.strings.place.name;
  }

  /** The number of bits. */
  get bits(): number {
    return this.strings.shape.bits;
  }

  /** How many bits a key sets. */
  get hashes(): number {
    return this.strings.shape.linesPerKey * this.strings.shape.probesPerLine;
  }

  /** The memory that the bits take in Redis. */
  get byteLength(): number {
    return byteLengthOf(this.strings.shape);
  }

  /** The seed of the hash. */
  get seed(): number {
    return this.strings.shape.seed;
  }

  /** The backend that hashes this handle's keys. */
  get backend(): Backend {
    return this.hasher.scratch.backend;
  }

  /** Adds a key, and tells whether it was new. Of all who add one key at once, one hears true. */
  async add(key: Key): Promise<boolean> {
    return (await this.addRounds([this.hashOf(key)])) === 1;
  }

  /** False if the key was certainly never added; true if it was, or, at the error rate, if not. */
  async has(key: Key): Promise<boolean> {
    return (await this.probe(this.hashOf(key), false))[0] === 1;
  }

  /** Adds every key, and tells how many were new. If it rejects, some may be added, and repeating it is safe. */
  addMany(batch: Batch): Promise<number> {
    return this.addRounds(hashRounds(this.hasher, batch, this.seed));
  }

  /** One answer a key, in order: 1 for present and 0 for absent. */
  async hasMany(batch: Batch): Promise<Uint8Array> {
    const results = new Results(Uint8Array, knownLength(batch));
    let total = 0;
    for (const hashes of hashRounds(this.hasher, batch, this.seed)) {
      const answers = await this.probe(hashes, false);
      results.put(answers, answers.length, total);
      total += answers.length;
    }
    return results.finish(total);
  }

  /** A local copy, with every key that was added before the call. */
  download(): Promise<BloomFilter>;
  /** Streams a copy to a filter file, so it may be larger than memory. A file at `path` is replaced only on success. */
  download(path: string): Promise<void>;
  async download(path?: string): Promise<BloomFilter | void> {
    const { strings, hasher } = this;
    return path === undefined ? downloadFilter(strings, hasher) : downloadFile(strings, checkPath('path', path));
  }

  /** Deletes the filter for everybody. A later filter of the same name is left alone. */
  destroy(): Promise<void> {
    return destroy(this.strings.place, this.strings);
  }

  /** @internal */
  private hashOf(key: Key): Int32Array {
    const { hasher } = this;
    return Int32Array.of(hasher.hash(key, this.seed | 0, 0), hasher.scratch.hashes[1]);
  }

  /** @internal */
  private async probe(hashes: Int32Array, write: boolean): Promise<Uint8Array> {
    const answers = new Uint8Array(hashes.length / 2);
    await probeRound({ strings: this.strings, scratch: this.hasher.scratch, hashes, answers, write });
    return answers;
  }

  /** @internal */
  private async addRounds(rounds: Iterable<Int32Array>): Promise<number> {
    const { place } = this.strings;
    let added = 0;
    let uncertain = false;
    for (const hashes of rounds) {
      const { drops } = place.connection;
      const answers = await this.probe(hashes, true);
      const present = answers.reduce((sum, answer) => sum + answer, 0);
      // A command that ran twice finds its own keys present.
      uncertain ||= present > 0 && place.connection.drops !== drops;
      added += answers.length - present;
    }
    if (uncertain) throw place.error('UNCERTAIN', 'has the keys, but a lost connection hides whether they were new');
    return added;
  }
}
