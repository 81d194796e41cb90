// Writes a file of one section whose pages come in any order, and from any thread.
import { Header, HeaderFields, writeHeader } from '../../format/header';
import { checksumPages, pageCountOf } from '../../format/pages';
import { trailerOf } from '../../format/save';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { OpenFile, writeAt } from '../io/files';
import type { FileOutline } from './filter-info';

/** A file that is being written. It can be sent to other threads, which then fill in the same table. */
export interface FilterOutput {
  readonly file: OpenFile;
  readonly header: Header;
  readonly byteLength: number;
  /** The checksum of each page that has been written. */
  readonly table: Int32Array;
}

export function beginFilter(file: OpenFile, fields: HeaderFields, byteLength: number): FilterOutput {
  const header = writeHeader(xxh64Hasher(), fields);
  writeAt(file, header.bytes, 0);
  const table = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT * pageCountOf(byteLength)));
  return { file, header, byteLength, table };
}

/** `bytes` holds whole pages, or ends where the filter does. */
export function writePages({ file, header, table }: FilterOutput, firstPage: number, bytes: Uint8Array): void {
  checksumPages(xxh64Hasher(), header, bytes, firstPage, table);
  writeAt(file, bytes, header.bytes.length + firstPage * PAGE_BYTES);
}

/** Call this once every page is written. */
export function finishFilter({ file, header, byteLength, table }: FilterOutput): FileOutline {
  let position = header.bytes.length + byteLength;
  for (const bytes of trailerOf(xxh64Hasher(), header, table)) {
    writeAt(file, bytes, position);
    position += bytes.length;
  }
  return { header, version: header.version, byteLength, fileBytes: position };
}
