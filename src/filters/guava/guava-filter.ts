import { checkBytes, checkInteger, checkOptions, checkRate, rangeError } from '../../check';
import { checkLength, FormatError } from '../../format/format-error';
import { viewOf } from '../../format/header';
import { BackendOptions, backendOf } from '../../kernel/backend';
import { murmur128Hasher } from '../../kernel/hashing/hashers';
import type { Batch } from '../../kernel/keys/batch';
import { GUAVA } from '../../kernel/probing/layouts';
import { filterOf } from '../filter';
import { FilterStore } from '../filter-store';
import { int32, int64, javaUtf8, utf16le } from '../foreign/encodings';
import {
  ForeignFilter,
  ForeignJSON,
  KeyType,
  keyTypeOf,
  readForeignJSON,
  withSavedBits,
} from '../foreign/foreign-filter';
import { BloomTarget, DEFAULT_ERROR_RATE } from '../plan';
import type { Shape } from '../shape';

/** Guava's `stringFunnel(UTF_8)` or `byteArrayFunnel`, `unencodedCharsFunnel`, `integerFunnel` and `longFunnel`. */
export type Funnel = 'utf8' | 'utf16le' | 'int32' | 'int64';

/** What a `GuavaBloomFilter` takes besides its size or bytes. */
export interface GuavaOptions extends BackendOptions {
  /** How keys become bytes, which Guava does not save. The default for a new filter is `'utf8'`. */
  funnel?: Funnel;
}

const KIND = 'GuavaBloomFilter';
const OPTIONS = ['capacity', 'errorRate', 'funnel', 'backend'];
const FUNNELS: Record<Funnel, KeyType> = {
  utf8: { encode: javaUtf8, takesLines: true },
  utf16le: { encode: utf16le },
  int32: { encode: int32 },
  int64: { encode: int64 },
};

const MURMUR128_MITZ_64 = 1;
const HEADER_BYTES = 6;
const MAX_HASHES = 255;
/** One block: 2 GiB. */
const MAX_WORDS = 0x10000000;

/** Guava spreads a key's bits over the whole filter, so the textbook's estimates hold for it. */
function shapeOfWords(words: number, hashes: number): Shape {
  return { layout: 'textbook', bits: 64 * words, visitsPerKey: hashes, probesPerVisit: 1, seed: 0 };
}

/** Rounds as `BloomFilter.create` of Guava 31 does, so that filters made on either side can be merged. */
function allocate(options: BloomTarget & GuavaOptions): FilterStore {
  const { capacity, errorRate = DEFAULT_ERROR_RATE, backend } = options;
  checkInteger('capacity', capacity, 1, Number.MAX_SAFE_INTEGER);
  const bits = Math.floor((-capacity * Math.log(checkRate('errorRate', errorRate))) / (Math.LN2 * Math.LN2));
  const hashes = Math.max(1, Math.round((bits / capacity) * Math.LN2));
  if (hashes > MAX_HASHES) throw rangeError('errorRate', `large enough for ${MAX_HASHES} hashes`, errorRate);
  if (bits > 64 * MAX_WORDS) {
    throw new RangeError(`capacity ${capacity} at errorRate ${errorRate} needs more than the limit of 2 GiB`);
  }
  const shape = shapeOfWords(Math.max(1, Math.ceil(bits / 64)), hashes);
  return new FilterStore(GUAVA, shape, backend, { capacity, errorRate, overfill: true });
}

function readShape(saved: Uint8Array): Shape {
  if (saved.length < HEADER_BYTES) throw new FormatError(`the Guava filter is cut short: ${saved.length} bytes`);
  const [strategy, hashes] = saved;
  const view = viewOf(saved);
  if (view.getUint16(0) === 0xaced) {
    throw new FormatError("Java's object serialization is not supported: save the filter with writeTo");
  }
  if (strategy !== MURMUR128_MITZ_64) {
    const name = strategy === 0 ? 'MURMUR128_MITZ_32' : 'unknown';
    throw new FormatError(`Guava strategy ${strategy} (${name}) is not supported, only 1 (MURMUR128_MITZ_64)`);
  }
  const words = view.getInt32(2);
  if (hashes === 0 || words < 1) throw new FormatError(`no Guava filter has ${hashes} hashes and ${words} words`);
  checkLength('Guava filter', saved.length, HEADER_BYTES + 8 * words);
  if (words > MAX_WORDS) throw new FormatError(`a Guava filter of ${8 * words} bytes is over the limit of 2 GiB`);
  return shapeOfWords(words, hashes);
}

/**
 * Guava's `BloomFilter`, byte for byte.
 * @example GuavaBloomFilter.fromBytes(readFileSync('users.bin'), { funnel: 'utf8' }).has('ada');
 */
export class GuavaBloomFilter extends ForeignFilter {
  /** The filter of `BloomFilter.create(funnel, capacity, errorRate)`. */
  constructor(options: BloomTarget & GuavaOptions);
  /** @internal */
  constructor(options: GuavaOptions, store: FilterStore);
  constructor(options: GuavaOptions, store?: FilterStore) {
    const { funnel = 'utf8' } = checkOptions(options, OPTIONS);
    const keyType = keyTypeOf('funnel', FUNNELS, funnel);
    super(store instanceof FilterStore ? store : allocate(options as BloomTarget), keyType);
  }

  /** A filter of these keys. Its capacity is their count, unless you give one to leave room for more. */
  static from(batch: Batch, options: Partial<BloomTarget> & GuavaOptions = {}): GuavaBloomFilter {
    return filterOf((sized) => new GuavaBloomFilter(sized), batch, options, OPTIONS);
  }

  /**
   * Loads what Guava's `writeTo` wrote.
   * @param options Must name the funnel that the filter was built with, which Guava does not save.
   * @throws FormatError if the bytes are not a whole Guava filter. They have no checksum, so other damage goes unseen.
   */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: GuavaOptions & { funnel: Funnel }): GuavaBloomFilter;
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: GuavaOptions = {}): GuavaBloomFilter {
    const saved = checkBytes('bytes', bytes);
    const { funnel, backend } = checkOptions(options, ['funnel', 'backend']);
    keyTypeOf('funnel', FUNNELS, funnel);
    return new GuavaBloomFilter({ funnel }, withSavedBits(new FilterStore(GUAVA, readShape(saved), backend), saved));
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: ForeignJSON | string, options?: BackendOptions): GuavaBloomFilter {
    const backend = backendOf(options);
    const [bytes, funnel] = readForeignJSON(murmur128Hasher(backend), KIND, Object.keys(FUNNELS), json);
    return GuavaBloomFilter.fromBytes(bytes, { funnel: funnel as Funnel, backend });
  }

  /** How keys become bytes. */
  get funnel(): Funnel {
    return this.keyName as Funnel;
  }

  /** @internal */
  protected get kind(): string {
    return KIND;
  }

  /** @internal */
  protected around(store: FilterStore): GuavaBloomFilter {
    return new GuavaBloomFilter({ funnel: this.funnel }, store);
  }

  /** @internal */
  protected header(): Uint8Array {
    const header = Uint8Array.of(MURMUR128_MITZ_64, this.hashes, 0, 0, 0, 0);
    viewOf(header).setInt32(2, this.bits / 64);
    return header;
  }
}
