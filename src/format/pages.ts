// Sections are cut into pages, each with a checksum, so that any of them can be written, read and verified alone.
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import type { Hasher } from '../kernel/hashing/hasher';
import type { Storage } from './codec';
import { FormatError } from './format-error';
import { CHECKSUM_BYTES, Header, headerLength } from './header';

/** How many pages are saved or loaded at a time: enough for a disk, and few enough for the cache. */
export const PIECE_PAGES = 256;
export const PIECE_BYTES = PIECE_PAGES * PAGE_BYTES;

/**
 * A mark is the last byte of the data or of an addition, and says what follows. Any two marks differ in four bits or
 * more.
 */
export const MARK_END = 0x2e;
export const MARK_ADDITION = 0xc5;
/** A writer has the file open, or died. Whatever follows is unfinished, and is not read. */
export const MARK_OPEN = 0x73;

export function pageCountOf(byteLength: number): number {
  return Math.ceil(byteLength / PAGE_BYTES);
}

export function bytesOf({ buffer, byteOffset, byteLength }: Int32Array): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** The number of pages in sections of these lengths. Each section starts a new page. */
export function totalPages(sectionLengths: readonly number[]): number {
  return sectionLengths.reduce((sum, length) => sum + pageCountOf(length), 0);
}

/** The length of saved data, up to and including its first mark. */
export function savedLength(parameterCount: number, sectionLengths: readonly number[]): number {
  const pages = totalPages(sectionLengths);
  const trailer = CHECKSUM_BYTES * (pages + pageCountOf(CHECKSUM_BYTES * pages) + 1);
  return sectionLengths.reduce((sum, length) => sum + length, headerLength(parameterCount) + trailer + 1);
}

/** Views on the bytes of the sections, in order. `parts` is read afresh for each, since a snapshot's can change. */
export function* piecesOf(sections: readonly Storage[]): Generator<Uint8Array> {
  for (const section of sections) {
    for (let part = 0; part < section.parts.length; part++) {
      for (let at = 0; at < section.parts[part].length; at += PIECE_BYTES) {
        yield section.parts[part].subarray(at, at + PIECE_BYTES);
      }
    }
  }
}

/** Writes the checksum of each page of `bytes`, which begins page `firstPage`, to `checksums` from `at` on. */
export function checksumPages(
  xxh64: Hasher,
  header: Header,
  bytes: Uint8Array,
  firstPage: number,
  checksums: Int32Array,
  at = firstPage
): void {
  for (let i = 0; i * PAGE_BYTES < bytes.length; i++) {
    const page = bytes.subarray(i * PAGE_BYTES, (i + 1) * PAGE_BYTES);
    checksums[at + i] = xxh64.hash(page, firstPage + i, header.checksum);
  }
}

/** The checksum that stands for all the data: it covers the index, which covers the table, which covers the pages. */
export function rootOf(xxh64: Hasher, header: Header, index: Int32Array): number {
  return xxh64.hash(bytesOf(index), -1, header.checksum);
}

/** What follows the table of the pages' checksums: the index, which has the table's own checksums, and the root. */
export function sealOf(xxh64: Hasher, header: Header, table: Int32Array): Int32Array {
  const seal = new Int32Array(pageCountOf(table.byteLength) + 1);
  checksumPages(xxh64, header, bytesOf(table), table.length, seal, 0);
  seal[seal.length - 1] = rootOf(xxh64, header, seal.subarray(0, -1));
  return seal;
}

export function damagedPage(page: number): FormatError {
  return new FormatError(`page ${page} is damaged, or comes from another file`);
}

export function damagedTable(): FormatError {
  return new FormatError('the table of checksums is damaged, or comes from another file');
}

/** Bits past the end must be clear, or counts and comparisons would be wrong. */
export function checkPadding(lastPiece: Uint8Array, bits: number): void {
  if (bits % 8 > 0 && lastPiece[lastPiece.length - 1] >> bits % 8 !== 0) {
    throw new FormatError(`bits are set past the last of ${bits}`);
  }
}
