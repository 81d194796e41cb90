import type { Hasher } from '../kernel/hashing/hasher';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import { CONTENTS, Saveable, Storage } from './codec';
import { Header, HeaderFields, writeHeader } from './header';
import { bytesOf, checksumPages, MARK_END, pageCountOf, piecesOf, savedLength, sealOf, totalPages } from './pages';

/** The longest `Uint8Array` that Node 16 makes. */
const MAX_ARRAY_BYTES = 2 ** 32;

/** Copies a piece of the saved data to where it is going, and returns the copy. */
export type PieceCopier = (piece: Uint8Array) => Uint8Array;

export function lengthOfStorage({ parts }: Storage): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

/** All that follows the pages, given their checksums. */
export function trailerOf(xxh64: Hasher, header: Header, table: Int32Array): Uint8Array[] {
  return [bytesOf(table), bytesOf(sealOf(xxh64, header, table)), Uint8Array.of(MARK_END)];
}

/** Saved data, a piece at a time. Keys may be added in between, so each checksum is taken from the copy. */
export function* savedPieces(
  xxh64: Hasher,
  fields: HeaderFields,
  sections: readonly Storage[],
  copy: PieceCopier
): Generator<Uint8Array> {
  const header = writeHeader(xxh64, fields);
  const table = new Int32Array(totalPages(sections.map(lengthOfStorage)));
  yield copy(header.bytes);
  let page = 0;
  for (const piece of piecesOf(sections)) {
    const copied = copy(piece);
    checksumPages(xxh64, header, copied, page, table);
    page += pageCountOf(piece.length);
    yield copied;
  }
  for (const piece of piecesOf([{ parts: trailerOf(xxh64, header, table) }])) yield copy(piece);
}

export function saveBytes(structure: Saveable): Uint8Array {
  const contents = structure[CONTENTS]();
  const length = savedLength(contents.parameters.length, contents.sections.map(lengthOfStorage));
  if (length > MAX_ARRAY_BYTES) {
    throw new RangeError(`${length} bytes do not fit one array: use filterToStream, or saveFilter of bitloom/node`);
  }
  const saved = new Uint8Array(length);
  let at = 0;
  const pieces = savedPieces(xxh64Hasher(structure.backend), contents, contents.sections, (piece) => {
    saved.set(piece, at);
    return saved.subarray(at, (at += piece.length));
  });
  while (!pieces.next().done);
  return saved;
}
