import { checkInteger, checkOptions, checkSeed, typeError } from '../../check';
import { Codec, CONTENTS, Contents } from '../../format/codec';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { loadBytes } from '../../format/load';
import { saveBytes } from '../../format/save';
import type { BackendOptions } from '../../kernel/backend';
import type { Batch } from '../../kernel/keys/batch';
import { Filter, filterOf, FilterOptions } from '../filter';
import { DEFAULT_ERROR_RATE } from '../plan';
import { ENGINE } from '../readable-filter';
import { checkClock, Clock, ClockOptions } from './clock';
import { planDesign } from './design';
import { Generations } from './generations';
import { countExpired, emptyLedger, liveErrorRate, liveKeys } from './ledger';
import { contentsOfGenerations, generationsInHeader, KIND } from './saved-generations';

const OPTIONS = ['capacity', 'errorRate', 'ttl', 'now', 'seed', 'backend'];

/** The options of a `RollingBloomFilter`. */
export interface RollingOptions extends FilterOptions, ClockOptions {
  /** How many of the latest adds it remembers. With a `ttl`, the most distinct keys that are added within one ttl. */
  capacity: number;
  /** The highest allowed rate of false positives, at any moment. The default is 0.01. */
  errorRate?: number;
  /** Makes it forget by time: a key stays for this many milliseconds after its last add, and is gone after 1.5 times that. */
  ttl?: number;
}

function allocate(options: RollingOptions): Generations {
  const { capacity, errorRate = DEFAULT_ERROR_RATE, ttl, now, seed = 0, backend } = checkOptions(options, OPTIONS);
  if (ttl !== undefined) checkInteger('ttl', ttl, 1, Number.MAX_SAFE_INTEGER);
  else if (now !== undefined) throw typeError('ttl', 'given together with now', ttl);
  const design = planDesign(capacity, errorRate, ttl ?? 0, checkSeed(seed));
  return new Generations(design, emptyLedger(design), checkClock(now), backend);
}

/**
 * A Bloom filter that forgets old keys, by count or by time. Adding a key again renews it.
 * @example
 * const recent = new RollingBloomFilter({ capacity: 100_000 }); // the keys of the last 100,000 adds
 * const today = new RollingBloomFilter({ capacity: 1_000_000, ttl: 86_400_000 }); // those of the last 24 hours
 * if (today.add(url)) queue.push(url);
 */
export class RollingBloomFilter extends Filter {
  /** @internal */
  declare readonly [ENGINE]: Generations;

  /** @throws RangeError if the filter would be over 256 GiB. */
  constructor(options: RollingOptions);
  /** @internal */
  constructor(generations: Generations);
  constructor(source: RollingOptions | Generations) {
    super(source instanceof Generations ? source : allocate(source));
  }

  /** A filter of these keys. Its capacity is their count, unless you give one. */
  static from(batch: Batch, options: Partial<RollingOptions> = {}): RollingBloomFilter {
    return filterOf((sized) => new RollingBloomFilter(sized), batch, options, OPTIONS);
  }

  /**
   * Loads what `toBytes` saved. With a `ttl`, the time that has passed since then counts.
   * @param options `now` is the clock, for a filter that was made with its own.
   * @throws FormatError if the data is damaged, cut short or of another kind.
   */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: BackendOptions & ClockOptions = {}): RollingBloomFilter {
    const { backend, now } = checkOptions(options, ['backend', 'now']);
    return loadBytes(rollingCodec(checkClock(now)), bytes, { backend });
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions & ClockOptions): RollingBloomFilter {
    return RollingBloomFilter.fromBytes(bytesOfSavedJSON(KIND, json), options);
  }

  /**
   * How many of the latest adds it remembers. With a `ttl`, the most distinct keys that can be added within one ttl.
   */
  get capacity(): number {
    return this[ENGINE].design.capacity;
  }

  /** The error rate that it stays under. */
  get errorRate(): number {
    return this[ENGINE].design.errorRate;
  }

  /** For how many milliseconds it keeps a key. Undefined if it forgets by count. */
  get ttl(): number | undefined {
    return this[ENGINE].design.ttl || undefined;
  }

  /** The number of bits in all its generations. */
  get bits(): number {
    return 8 * this.byteLength;
  }

  /** The memory that the bits take, which never changes. */
  get byteLength(): number {
    return this[ENGINE].byteLength;
  }

  /** Removes every key, and forgets the time of the last add. */
  clear(): void {
    this[ENGINE].clear();
  }

  /** An independent copy, with the same clock. */
  clone(): RollingBloomFilter {
    return new RollingBloomFilter(this[ENGINE].clone());
  }

  /** Whether the other filter would save the same bytes: it has the same options, and the same keys at the same ages. */
  equals(other: RollingBloomFilter): boolean {
    if (!(other instanceof RollingBloomFilter)) throw typeError('other', `a ${KIND}`, other);
    return (
      other.seed === this.seed &&
      String(other[CONTENTS]().parameters) === String(this[CONTENTS]().parameters) &&
      other[ENGINE].equals(this[ENGINE])
    );
  }

  /** About how many distinct keys it has now, counting those that have left the window but are not yet forgotten. */
  estimateSize(): number {
    return this.estimate(liveKeys);
  }

  /** The error rate now, judging by the number of keys in each generation. */
  estimateErrorRate(): number {
    return this.estimate(liveErrorRate);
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
    return contentsOfGenerations(this[ENGINE]);
  }

  /** @internal */
  private estimate(figure: typeof liveKeys): number {
    const { design, now } = this[ENGINE];
    const ledger = this[ENGINE].settle();
    return figure(design, ledger, countExpired(design, ledger, now));
  }
}

/** @internal */
export function rollingCodec(now: Clock): Codec<RollingBloomFilter, Generations> {
  return {
    kind: KIND,
    sectionsOf(header) {
      const [design, ledger] = generationsInHeader(header);
      const bits = design.planes * design.shape.bits;
      return [{ bits, allocate: (backend) => new Generations(design, ledger, now, backend) }];
    },
    restore: (_, [generations]) => new RollingBloomFilter(generations),
  };
}
