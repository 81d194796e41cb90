import { BloomTarget, DEFAULT_ERROR_RATE } from '../plan';
import { checkBytes, checkChoice, checkInteger, checkOptions, checkRate, rangeError } from '../../check';
import { checkLength } from '../../format/format-error';
import { BackendOptions, backendOf } from '../../kernel/backend';
import { CellLayout, Cells } from '../../kernel/cells';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { probeParquet } from '../../kernel/js/parquet';
import { popcount32 } from '../../kernel/js/words';
import { parquetBinary } from '../../kernel/wasm/binaries';
import { anyKey, float32, float64, int32OrUint32, int64, textOrBytes } from '../foreign/encodings';
import { ForeignFilter, ForeignJSON, KeyType, readForeignJSON } from '../foreign/foreign-filter';
import { BLOCK_BYTES, readParquetHeader, writeParquetHeader } from './header';

/** A column's physical type. With `'any'`, strings and bytes are `BYTE_ARRAY` and integers are `INT64`. */
export type ParquetType = 'any' | 'BYTE_ARRAY' | 'FIXED_LEN_BYTE_ARRAY' | 'INT32' | 'INT64' | 'FLOAT' | 'DOUBLE';

/** What a `ParquetBloomFilter` takes besides its size or bytes. */
export interface ParquetOptions extends BackendOptions {
  /** The physical type of the column, which the filter does not save. The default is `'any'`. */
  type?: ParquetType;
}

type ParquetSize = BloomTarget | { bytes: number };

const KIND = 'ParquetBloomFilter';
const LAYOUT: CellLayout = { binary: parquetBinary, twin: probeParquet, cellBits: 1, digestWords: 2 };
const TYPES: Record<ParquetType, KeyType> = {
  any: { encode: anyKey, takesLines: true },
  BYTE_ARRAY: { encode: textOrBytes, takesLines: true },
  FIXED_LEN_BYTE_ARRAY: { encode: textOrBytes, takesLines: true },
  INT32: { encode: int32OrUint32 },
  INT64: { encode: int64 },
  FLOAT: { encode: float32 },
  DOUBLE: { encode: float64 },
};

/** A key has one bit in each 32-bit word of its block. */
const BLOCK_WORDS = 8;
/** The most whole blocks whose length the header's int32 holds. */
const MAX_BYTES = 0x7fffffe0;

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

function byteLengthOf(options: ParquetSize): number {
  if ('bytes' in Object(options)) {
    const { bytes } = checkOptions(options as { bytes: number }, ['bytes', 'type', 'backend']);
    if (checkInteger('bytes', bytes, BLOCK_BYTES, MAX_BYTES) % BLOCK_BYTES === 0) return bytes;
    throw rangeError('bytes', `a multiple of ${BLOCK_BYTES}`, bytes);
  }
  const { capacity, errorRate = DEFAULT_ERROR_RATE } = checkOptions(options as BloomTarget, [
    'capacity',
    'errorRate',
    'type',
    'backend',
  ]);
  checkInteger('capacity', capacity, 1, Number.MAX_SAFE_INTEGER);
  checkRate('errorRate', errorRate);
  // Some readers take only powers of two.
  for (let bytes = BLOCK_BYTES; bytes <= MAX_BYTES; bytes *= 2) {
    if (rateAtLoad((capacity * BLOCK_BYTES) / bytes) <= errorRate) return bytes;
  }
  throw new RangeError(`capacity ${capacity} at errorRate ${errorRate} needs more than the limit of 1 GiB`);
}

/** The split-block Bloom filter of a Parquet column, byte for byte. */
export class ParquetBloomFilter extends ForeignFilter {
  /** The physical type of the column. */
  readonly type: ParquetType;

  /** Takes the smallest power of two that meets `{ capacity, errorRate }`, or exactly `{ bytes }`. */
  constructor(options: ParquetSize & ParquetOptions) {
    const bits = 8 * byteLengthOf(options);
    const { type = 'any', backend } = options;
    const keyType = TYPES[checkChoice('type', Object.keys(TYPES), type) as keyof typeof TYPES];
    const hasher = xxh64Hasher(backend);
    const cells = new Cells(LAYOUT, { bits, linesPerKey: 1, probesPerLine: BLOCK_WORDS }, hasher.scratch);
    super(hasher, cells, keyType, 'type', type);
    this.type = type;
  }

  /** Loads a header and its bits, as they lie at a column's `bloom_filter_offset`. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: ParquetOptions = {}): ParquetBloomFilter {
    const saved = checkBytes('bytes', bytes);
    const { type, backend } = checkOptions(options, ['type', 'backend']);
    const { length, numBytes } = readParquetHeader(saved);
    checkLength('Parquet filter', saved.length, length + numBytes);
    return new ParquetBloomFilter({ bytes: numBytes, type, backend }).loadBits(saved);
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

  estimateErrorRate(): number {
    const { words } = this.cells.blocks[0];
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
  protected emptyCopy(): ParquetBloomFilter {
    return new ParquetBloomFilter({ bytes: this.byteLength, type: this.type, backend: this.backend });
  }

  /** @internal */
  protected header(): number[] {
    return writeParquetHeader(this.byteLength);
  }
}
