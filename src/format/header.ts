// The 64 bytes that begin everything bitloom saves. docs/formats.md specifies them.
import type { Hasher } from '../kernel/hashing/hasher';
import { FormatError } from './format-error';

export const HEADER_BYTES = 64;

export const MAGIC = 0x4d4c4289; // 0x89 'B' 'L' 'M'
const VERSION = 1;
const HASH_XXH64 = 1;
const PARAMETER_COUNT = 5;

const VERSION_AT = 4;
const KIND_AT = 6;
const HASH_AT = 7;
const LENGTH_AT = 8;
const PARAMETERS_AT = 16;
const SEED_AT = 56;
const CHECKSUM_AT = 60;

/** What can be saved. A kind's number in the header is its index plus one, so only append. */
const KINDS = ['BitArray', 'BloomFilter', 'CountingBloomFilter', 'ScalableBloomFilter'] as const;

export type Kind = typeof KINDS[number];

export interface HeaderFields {
  readonly kind: Kind;
  readonly seed: number;
  /** Up to five numbers whose meaning the kind defines. Unused ones are 0. */
  readonly parameters: readonly number[];
  /** The length of the payload, without the checksums of its pages. */
  readonly payloadBytes: number;
}

export interface Header extends HeaderFields {
  readonly bytes: Uint8Array;
  /** Also seeds the checksum of each page, which ties the page to this header. */
  readonly checksum: number;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function checksumOf(xxh64: Hasher, header: Uint8Array): number {
  return xxh64.hash(header.subarray(0, CHECKSUM_AT), 0, 0);
}

export function writeHeader(xxh64: Hasher, fields: HeaderFields): Header {
  const bytes = new Uint8Array(HEADER_BYTES);
  const view = viewOf(bytes);
  view.setUint32(0, MAGIC, true);
  view.setUint16(VERSION_AT, VERSION, true);
  bytes[KIND_AT] = KINDS.indexOf(fields.kind) + 1;
  bytes[HASH_AT] = HASH_XXH64;
  view.setBigUint64(LENGTH_AT, BigInt(fields.payloadBytes), true);
  fields.parameters.forEach((value, i) => view.setFloat64(PARAMETERS_AT + 8 * i, value, true));
  view.setUint32(SEED_AT, fields.seed, true);
  const checksum = checksumOf(xxh64, bytes);
  view.setInt32(CHECKSUM_AT, checksum, true);
  return { ...fields, bytes, checksum };
}

/** Reads the header at the start of `saved`. The caller still has to check the kind's parameters. */
export function readHeader(xxh64: Hasher, saved: Uint8Array, kind: Kind): Header {
  const view = viewOf(saved);
  if (saved.length < 4 || view.getUint32(0, true) !== MAGIC) {
    throw new FormatError(`not a saved ${kind}: ${saved.length ? 'the bitloom signature is missing' : 'it is empty'}`);
  }
  if (saved.length < HEADER_BYTES) throw new FormatError('the data is cut short inside its header');
  const version = view.getUint16(VERSION_AT, true);
  if (version !== VERSION) throw new FormatError(`format version ${version} is unknown: upgrade bitloom`);
  const checksum = view.getInt32(CHECKSUM_AT, true);
  if (checksum !== checksumOf(xxh64, saved)) throw new FormatError('the header is damaged');
  const found = KINDS[saved[KIND_AT] - 1] ?? `structure of unknown kind ${saved[KIND_AT]}`;
  if (found !== kind) throw new FormatError(`not a saved ${kind}: it is a ${found}`);
  if (saved[HASH_AT] !== HASH_XXH64) throw new FormatError(`hash ${saved[HASH_AT]} is unknown: upgrade bitloom`);
  return {
    kind,
    seed: view.getUint32(SEED_AT, true),
    parameters: Array.from({ length: PARAMETER_COUNT }, (_, i) => view.getFloat64(PARAMETERS_AT + 8 * i, true)),
    payloadBytes: Number(view.getBigUint64(LENGTH_AT, true)),
    bytes: saved.subarray(0, HEADER_BYTES),
    checksum,
  };
}

/** For a header whose checksum holds but whose numbers describe nothing that bitloom builds. */
export function impossibleHeader({ kind, parameters, payloadBytes }: Header): FormatError {
  return new FormatError(`no ${kind} has the parameters ${parameters.join(', ')} and ${payloadBytes} bytes`);
}
