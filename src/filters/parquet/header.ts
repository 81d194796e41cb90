// Parquet's BloomFilterHeader, in Thrift's compact protocol. It is four fields, which is too little for a library.
import { FormatError } from '../../format/format-error';

export const BLOCK_BYTES = 32;

const STOP = 0;
const I32 = 5;
const STRUCT = 12;
const NUM_BYTES = 1;

/** Fields 2 to 4 are unions, and Parquet defines one choice for each: field 1, an empty struct. */
const UNIONS = [
  ['algorithm', 'BLOCK'],
  ['hash', 'XXHASH'],
  ['compression', 'UNCOMPRESSED'],
];

export interface ParquetHeader {
  /** The length of the header itself. */
  readonly length: number;
  readonly numBytes: number;
}

export function writeParquetHeader(numBytes: number): number[] {
  // A field begins with the step from the last field's number, and its type.
  const header = [0x10 | I32];
  let zigzag = 2 * numBytes;
  for (; zigzag > 0x7f; zigzag >>>= 7) header.push((zigzag & 0x7f) | 0x80);
  return [...header, zigzag, ...UNIONS.flatMap(() => [0x10 | STRUCT, 0x10 | STRUCT, STOP, STOP]), STOP];
}

function unsupported(what: string): FormatError {
  return new FormatError(`the Parquet filter's header is not supported: ${what}`);
}

class ThriftReader {
  at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  byte(): number {
    if (this.at < this.bytes.length) return this.bytes[this.at++];
    throw new FormatError('the Parquet filter is cut short inside its header');
  }

  integer(): number {
    let zigzag = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.byte();
      zigzag += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    }
    throw unsupported('a number in it is longer than 32 bits');
  }

  /** The number and the type of the field after field `last`. */
  field(last: number): [number, number] {
    const byte = this.byte();
    return byte === STOP ? [0, STOP] : [byte >> 4 ? last + (byte >> 4) : this.integer(), byte & 15];
  }

  union([name, choice]: string[]): void {
    const [id, type] = this.field(0);
    if (id !== 1 || type !== STRUCT) throw unsupported(`its ${name} is number ${id}, and only ${choice} is known`);
    if (this.byte() !== STOP || this.byte() !== STOP) throw unsupported(`its ${name} has unknown fields`);
  }
}

export function readParquetHeader(saved: Uint8Array): ParquetHeader {
  if (String.fromCharCode(...saved.subarray(0, 4)) === 'PAR1') {
    throw new FormatError("this is a whole Parquet file: pass the bytes at a column's bloom_filter_offset");
  }
  const reader = new ThriftReader(saved);
  const seen = new Set<number>();
  let numBytes = 0;
  for (let [id, type] = reader.field(0); id !== 0 || type !== STOP; [id, type] = reader.field(id)) {
    if (seen.has(id)) throw unsupported(`it has field ${id} twice`);
    if (id === NUM_BYTES && type === I32) numBytes = reader.integer();
    else if (UNIONS[id - 2] && type === STRUCT) reader.union(UNIONS[id - 2]);
    else throw unsupported(`it has a field ${id} of Thrift type ${type}`);
    seen.add(id);
  }
  if (seen.size <= UNIONS.length) throw unsupported('it lacks numBytes, algorithm, hash or compression');
  if (numBytes < 1 || numBytes >= 2 ** 31 || numBytes % BLOCK_BYTES !== 0) {
    throw new FormatError(`no Parquet filter has ${numBytes} bytes: its blocks have ${BLOCK_BYTES} each`);
  }
  return { length: reader.at, numBytes };
}
