import { BloomTarget, DEFAULT_ERROR_RATE } from '../plan';
import { checkBytes, checkChoice, checkInteger, checkOptions, checkRate, rangeError } from '../../check';
import { checkLength, FormatError } from '../../format/format-error';
import { viewOf } from '../../format/header';
import { BackendOptions, backendOf } from '../../kernel/backend';
import { CellLayout, Cells } from '../../kernel/cells';
import { murmur128Hasher } from '../../kernel/hashing/hashers';
import { probeGuava } from '../../kernel/js/guava';
import { guavaBinary } from '../../kernel/wasm/binaries';
import { int32, int64, javaUtf8, utf16le } from '../foreign/encodings';
import { ForeignFilter, ForeignJSON, KeyType, readForeignJSON } from '../foreign/foreign-filter';

/** Guava's `stringFunnel(UTF_8)` or `byteArrayFunnel`, `unencodedCharsFunnel`, `integerFunnel` and `longFunnel`. */
export type Funnel = 'utf8' | 'utf16le' | 'int32' | 'int64';

/** What a `GuavaBloomFilter` takes besides its size or bytes. */
export interface GuavaOptions extends BackendOptions {
  /** How keys become bytes, which Guava does not save. The default is `'utf8'`. */
  funnel?: Funnel;
}

const KIND = 'GuavaBloomFilter';
const LAYOUT: CellLayout = { binary: guavaBinary, twin: probeGuava, cellBits: 1, digestWords: 4 };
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

/** A size that is already known, which only this file can pass for options. */
class Sized {
  constructor(readonly words: number, readonly hashes: number, readonly options: GuavaOptions) {}
}

/** Rounds as `BloomFilter.create` of Guava 31 does, so that filters made on either side can be merged. */
function size(options: BloomTarget & GuavaOptions): Sized {
  const { capacity, errorRate = DEFAULT_ERROR_RATE } = checkOptions(options, [
    'capacity',
    'errorRate',
    'funnel',
    'backend',
  ]);
  checkInteger('capacity', capacity, 1, Number.MAX_SAFE_INTEGER);
  const bits = Math.floor((-capacity * Math.log(checkRate('errorRate', errorRate))) / (Math.LN2 * Math.LN2));
  const hashes = Math.max(1, Math.round((bits / capacity) * Math.LN2));
  if (hashes > MAX_HASHES) throw rangeError('errorRate', `large enough for ${MAX_HASHES} hashes`, errorRate);
  if (bits > 64 * MAX_WORDS) {
    throw new RangeError(`capacity ${capacity} at errorRate ${errorRate} needs more than the limit of 2 GiB`);
  }
  return new Sized(Math.max(1, Math.ceil(bits / 64)), hashes, options);
}

function readSize(saved: Uint8Array, options: GuavaOptions): Sized {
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
  return new Sized(words, hashes, options);
}

/** Guava's `BloomFilter`, byte for byte. */
export class GuavaBloomFilter extends ForeignFilter {
  /** How keys become bytes. */
  readonly funnel: Funnel;

  /** The filter of `BloomFilter.create(funnel, capacity, errorRate)`. */
  constructor(options: BloomTarget & GuavaOptions);
  /** @internal */
  constructor(sized: Sized);
  constructor(source: (BloomTarget & GuavaOptions) | Sized) {
    const { words, hashes, options } = source instanceof Sized ? source : size(source);
    const { funnel = 'utf8', backend } = options;
    const keyType = FUNNELS[checkChoice('funnel', Object.keys(FUNNELS), funnel) as keyof typeof FUNNELS];
    const hasher = murmur128Hasher(backend);
    const cells = new Cells(LAYOUT, { bits: 64 * words, linesPerKey: hashes, probesPerLine: 1 }, hasher.scratch);
    super(hasher, cells, keyType, 'funnel', funnel);
    this.funnel = funnel;
  }

  /** Loads what Guava's `writeTo` wrote. Give it the funnel that the filter was built with. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options: GuavaOptions = {}): GuavaBloomFilter {
    const saved = checkBytes('bytes', bytes);
    return new GuavaBloomFilter(readSize(saved, checkOptions(options, ['funnel', 'backend']))).loadBits(saved);
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: ForeignJSON | string, options?: BackendOptions): GuavaBloomFilter {
    const backend = backendOf(options);
    const [bytes, funnel] = readForeignJSON(murmur128Hasher(backend), KIND, Object.keys(FUNNELS), json);
    return GuavaBloomFilter.fromBytes(bytes, { funnel: funnel as Funnel, backend });
  }

  estimateErrorRate(): number {
    return (this.popcount() / this.bits) ** this.hashes;
  }

  /** @internal */
  protected get kind(): string {
    return KIND;
  }

  /** @internal */
  protected emptyCopy(): GuavaBloomFilter {
    return new GuavaBloomFilter(new Sized(this.bits / 64, this.hashes, this));
  }

  /** @internal */
  protected header(): Uint8Array {
    const header = Uint8Array.of(MURMUR128_MITZ_64, this.hashes, 0, 0, 0, 0);
    viewOf(header).setInt32(2, this.bits / 64);
    return header;
  }
}
