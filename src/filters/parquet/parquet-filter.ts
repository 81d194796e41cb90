import { checkBytes, checkInteger, checkOptions, checkRate, rangeError } from '../../check';
import { checkLength } from '../../format/format-error';
import { BackendOptions, backendOf } from '../../kernel/backend';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { Backend } from '../../kernel/interfaces';
import { popcount32 } from '../../kernel/js/words';
import type { Batch } from '../../kernel/keys/batch';
import { PARQUET } from '../../kernel/probing/layouts';
import { filterOf } from '../filter';
import { FilterStore } from '../filter-store';
import { anyKey, float32, float64, int32OrUint32, int64, textOrBytes, uuid } from '../foreign/encodings';
import {
  ForeignFilter,
  ForeignJSON,
  KeyType,
  keyTypeOf,
  readForeignJSON,
  withSavedBits,
} from '../foreign/foreign-filter';
import type { Target } from '../fullness';
import { BloomTarget, DEFAULT_ERROR_RATE } from '../plan';
import { ENGINE } from '../readable-filter';
import { BLOCK_BYTES, readParquetHeader, writeParquetHeader } from './header';

/** A column's physical type, or `'UUID'`. With `'any'`, strings and bytes are `BYTE_ARRAY` and integers are `INT64`. */
export type ParquetType =
  | 'any'
  | 'BYTE_ARRAY'
  | 'FIXED_LEN_BYTE_ARRAY'
  | 'UUID'
  | 'INT32'
  | 'INT64'
  | 'FLOAT'
  | 'DOUBLE';

/** What a `ParquetBloomFilter` takes besides its size or bytes. */
export interface ParquetOptions extends BackendOptions {
  /** The physical type of the column, which the filter does not save. The default for a new filter is `'any'`. */
  type?: ParquetType;
}

type ParquetSize = BloomTarget | { bytes: number };

const KIND = 'ParquetBloomFilter';
const OPTIONS = ['capacity', 'errorRate', 'type', 'backend'];
const TYPES: Record<ParquetType, KeyType> = {
  any: { encode: anyKey, takesLines: true },
  BYTE_ARRAY: { encode: textOrBytes, takesLines: true },
  FIXED_LEN_BYTE_ARRAY: { encode: textOrBytes, takesLines: true },
  UUID: { encode: uuid },
  INT32: { encode: int32OrUint32 },
  INT64: { encode: int64 },
  FLOAT: { encode: float32 },
  DOUBLE: { encode: float64 },
};

/** A key has one bit in each 32-bit word of its block. */
const BLOCK_WORDS = 8;
/** The most that a new filter may take. A larger one still loads. */
const MAX_BYTES = 128 * 1024 * 1024;
const OVER_LIMIT = "more than the limit of 128 MiB, past which Arrow's reader refuses a filter";

/** The mean rate of blocks whose loads are Poisson. Crowded ones make it higher than the usual formula says. */
function rateAtLoad(keysPerBlock: number): number {
  if (keysPerBlock > 500) return 1;
  let rate = 0;
  for (let keys = 1, chance = Math.exp(-keysPerBlock); keys < 2 * keysPerBlock + 50; keys++) {
    chance *= keysPerBlock / keys;
    // The second term is for a key whose low 32 bits of hash equal those of one in its block.
    rate += chance * ((1 - (31 / 32) ** keys) ** BLOCK_WORDS + keys / 2 ** 32);
  }
  return rate;
}

function storeOf(bytes: number, backend: Backend | undefined, target?: Target): FilterStore {
  const shape = { layout: 'textbook', bits: 8 * bytes, visitsPerKey: BLOCK_WORDS, probesPerVisit: 1, seed: 0 } as const;
  return new FilterStore(PARQUET, shape, backend, target);
}

function allocate(options: ParquetSize & ParquetOptions): FilterStore {
  if ('bytes' in options) {
    const { bytes, backend } = checkOptions(options, ['bytes', 'type', 'backend']);
    if (bytes > MAX_BYTES) throw new RangeError(`bytes ${bytes} is ${OVER_LIMIT}`);
    if (checkInteger('bytes', bytes, BLOCK_BYTES, MAX_BYTES) % BLOCK_BYTES === 0) return storeOf(bytes, backend);
    throw rangeError('bytes', `a multiple of ${BLOCK_BYTES}`, bytes);
  }
  const { capacity, errorRate = DEFAULT_ERROR_RATE, backend } = options;
  checkInteger('capacity', capacity, 1, Number.MAX_SAFE_INTEGER);
  checkRate('errorRate', errorRate);
  // Some readers take only powers of two.
  for (let bytes = BLOCK_BYTES; bytes <= MAX_BYTES; bytes *= 2) {
    const fits = rateAtLoad((capacity * BLOCK_BYTES) / bytes) <= errorRate;
    if (fits) return storeOf(bytes, backend, { capacity, errorRate, overfill: true });
  }
  throw new RangeError(`capacity ${capacity} at errorRate ${errorRate} needs ${OVER_LIMIT}`);
}

/**
 * The split-block Bloom filter of a Parquet column, byte for byte.
 * @example ParquetBloomFilter.fromBytes(bytes, { type: 'INT64' }).has(42);
 */
export class ParquetBloomFilter extends ForeignFilter {
  /**
   * Takes the smallest power of two that meets `{ capacity, errorRate }`, or exactly `{ bytes }`.
   * @throws RangeError above 128 MiB, which other readers refuse.
   */
  constructor(options: ParquetSize & ParquetOptions);
  /** @internal */
  constructor(options: ParquetOptions, store: FilterStore);
  constructor(options: ParquetOptions, store?: FilterStore) {
    const { type = 'any' } = checkOptions(options, [...OPTIONS, 'bytes']);
    const keyType = keyTypeOf('type', TYPES, type);
    super(store instanceof FilterStore ? store : allocate(options as ParquetSize), keyType);
  }

  /** A filter of these keys. Its capacity is their count, unless you give one to leave room for more. */
  static from(batch: Batch, options: Partial<BloomTarget> & ParquetOptions = {}): ParquetBloomFilter {
    return filterOf((sized) => new ParquetBloomFilter(sized), batch, options, OPTIONS);
  }

  /**
   * Loads a header and its bits, as they lie at a column's `bloom_filter_offset`.
   * @param options Must name the column's type, which the filter does not save.
   * @throws FormatError if the bytes are not a whole filter. They have no checksum, so other damage goes unseen.
   */
  static fromBytes(
    bytes: Uint8Array | ArrayBuffer,
    options: ParquetOptions & { type: ParquetType }
  ): ParquetBloomFilter;
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: ParquetOptions = {}): ParquetBloomFilter {
    const saved = checkBytes('bytes', bytes);
    const { type, backend } = checkOptions(options, ['type', 'backend']);
    keyTypeOf('type', TYPES, type);
    const { length, numBytes } = readParquetHeader(saved);
    checkLength('Parquet filter', saved.length, length + numBytes);
    return new ParquetBloomFilter({ type }, withSavedBits(storeOf(numBytes, backend), saved));
  }

  /** How many bytes `fromBytes` needs, given those that start the filter. Its first 64 are enough. */
  static savedLength(start: Uint8Array | ArrayBuffer): number {
    const { length, numBytes } = readParquetHeader(checkBytes('start', start));
    return length + numBytes;
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: ForeignJSON | string, options?: BackendOptions): ParquetBloomFilter {
    const backend = backendOf(options);
    const [bytes, type] = readForeignJSON(xxh64Hasher(backend), KIND, Object.keys(TYPES), json);
    return ParquetBloomFilter.fromBytes(bytes, { type: type as ParquetType, backend });
  }

  /** The type of the column. */
  get type(): ParquetType {
    return this.keyName as ParquetType;
  }

  override estimateErrorRate(): number {
    const { words } = this[ENGINE].windows[0].block;
    const blocks = this.byteLength / BLOCK_BYTES;
    let sum = 0;
    for (let at = 0; at < blocks * BLOCK_WORDS; ) {
      let rate = 1;
      for (const end = at + BLOCK_WORDS; at < end; at++) rate *= popcount32(words[at]) / 32;
      sum += rate;
    }
    return sum / blocks;
  }

  /** @internal */
  protected get kind(): string {
    return KIND;
  }

  /** @internal */
  protected around(store: FilterStore): ParquetBloomFilter {
    return new ParquetBloomFilter({ type: this.type }, store);
  }

  /** @internal */
  protected header(): number[] {
    return writeParquetHeader(this.byteLength);
  }
}
