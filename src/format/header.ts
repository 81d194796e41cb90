// The header that begins everything bitloom saves. docs/formats.md specifies it.
import type { Hasher } from '../kernel/hashing/hasher';
import { ByteReader, Steps } from './byte-reader';
import { FormatError } from './format-error';

export const MAGIC = 0x4d4c4289; // 0x89 'B' 'L' 'M'
export const CHECKSUM_BYTES = 4;
const VERSION = 2;
const HASH_XXH64 = 1;

const VERSION_AT = 4;
const KIND_AT = 6;
const HASH_AT = 7;
const COUNT_AT = 8;
const SEED_AT = 12;
const PARAMETERS_AT = 16;
const MAX_PARAMETERS = 1024;

// Format 1 has the payload's length in place of the count and the seed, always five parameters, and then the seed.
const V1_HEADER_BYTES = 64;
const V1_PARAMETER_COUNT = 5;
const V1_SEED_AT = 56;

/** What can be saved. A kind's number in the header is its index plus one, so only append. */
const KINDS = [
  'BitArray',
  'BloomFilter',
  'CountingBloomFilter',
  'ScalableBloomFilter',
  'RollingBloomFilter',
  'BinaryFuseFilter',
] as const;

export type Kind = typeof KINDS[number];

export interface HeaderFields {
  readonly kind: Kind;
  readonly seed: number;
  /** Numbers whose meaning the kind defines. */
  readonly parameters: readonly number[];
}

export interface Header extends HeaderFields {
  readonly version: number;
  readonly bytes: Uint8Array;
  /** Also seeds every other checksum, which ties the rest of the data to this header. */
  readonly checksum: number;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function headerLength(parameterCount: number): number {
  return PARAMETERS_AT + 8 * parameterCount + CHECKSUM_BYTES;
}

function checksumOf(xxh64: Hasher, header: Uint8Array): number {
  return xxh64.hash(header.subarray(0, -CHECKSUM_BYTES), 0, 0);
}

export function writeHeader(xxh64: Hasher, { kind, seed, parameters }: HeaderFields): Header {
  const bytes = new Uint8Array(headerLength(parameters.length));
  const view = viewOf(bytes);
  view.setUint32(0, MAGIC, true);
  view.setUint16(VERSION_AT, VERSION, true);
  bytes[KIND_AT] = KINDS.indexOf(kind) + 1;
  bytes[HASH_AT] = HASH_XXH64;
  view.setUint32(COUNT_AT, parameters.length, true);
  view.setUint32(SEED_AT, seed, true);
  parameters.forEach((value, i) => view.setFloat64(PARAMETERS_AT + 8 * i, value, true));
  const checksum = checksumOf(xxh64, bytes);
  view.setInt32(bytes.length - CHECKSUM_BYTES, checksum, true);
  return { kind, seed, parameters, version: VERSION, bytes, checksum };
}

/** Reads a header of either version. `wanted` names what the caller loads, and its codec checks the parameters. */
export function* readHeader(reader: ByteReader, xxh64: Hasher, wanted: string): Steps<Header> {
  const begin = reader.position;
  const checkRead = (length: number): void => {
    if (reader.position < begin + length) throw new FormatError('the data is cut short inside its header');
  };
  const start = new Uint8Array(PARAMETERS_AT);
  yield reader.read(start);
  if (viewOf(start).getUint32(0, true) !== MAGIC) {
    const fault = reader.position > begin ? 'the bitloom signature is missing' : 'it is empty';
    throw new FormatError(`not a saved ${wanted}: ${fault}`);
  }
  checkRead(PARAMETERS_AT);
  const version = viewOf(start).getUint16(VERSION_AT, true);
  const old = version === 1;
  if (!old && version !== VERSION) throw new FormatError(`format version ${version} is unknown: upgrade bitloom`);
  const count = old ? V1_PARAMETER_COUNT : Math.min(viewOf(start).getUint32(COUNT_AT, true), MAX_PARAMETERS);

  const bytes = new Uint8Array(old ? V1_HEADER_BYTES : headerLength(count));
  const view = viewOf(bytes);
  bytes.set(start);
  yield reader.read(bytes.subarray(PARAMETERS_AT));
  checkRead(bytes.length);
  const checksum = view.getInt32(bytes.length - CHECKSUM_BYTES, true);
  if (checksum !== checksumOf(xxh64, bytes)) throw new FormatError('the header is damaged');
  const kind = KINDS[bytes[KIND_AT] - 1];
  if (!kind) throw new FormatError(`kind ${bytes[KIND_AT]} is unknown: upgrade bitloom`);
  if (bytes[HASH_AT] !== HASH_XXH64) throw new FormatError(`hash ${bytes[HASH_AT]} is unknown: upgrade bitloom`);
  const parameters = Array.from({ length: count }, (_, i) => view.getFloat64(PARAMETERS_AT + 8 * i, true));
  return { version, kind, seed: view.getUint32(old ? V1_SEED_AT : SEED_AT, true), parameters, bytes, checksum };
}

/** The length of the payload, which only a header of format 1 states. */
export function statedLength({ bytes }: Header): number {
  return Number(viewOf(bytes).getBigUint64(COUNT_AT, true));
}

export function wrongKind(wanted: string, { kind }: HeaderFields): FormatError {
  return new FormatError(`not a saved ${wanted}: it is a ${kind}`);
}

/** For a header whose checksum holds but whose numbers describe nothing that bitloom builds. */
export function impossibleHeader({ kind, parameters }: HeaderFields): FormatError {
  return new FormatError(`no ${kind} has the parameters ${parameters.join(', ')} and this length`);
}

export function isCount(value: number, max = Number.MAX_SAFE_INTEGER): boolean {
  return Number.isInteger(value) && value >= 1 && value <= max;
}
