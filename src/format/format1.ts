// Format 1, which release 0.1.0 wrote. It has each page's checksum right after the page, and no trailer.
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import type { Hasher } from '../kernel/hashing/hasher';
import type { ByteReader, Steps } from './byte-reader';
import { byteLengthOfSection, Codec, SectionVisitor, Storage } from './codec';
import { CHECKSUM_BYTES, Header, HeaderFields, impossibleHeader, statedLength, viewOf } from './header';
import { damagedPage, pageCountOf } from './pages';

/** The length of `byteLength` bytes of a section together with their checksums. */
export function format1Length(byteLength: number): number {
  return byteLength + CHECKSUM_BYTES * pageCountOf(byteLength);
}

/** Fills `bytes` from the start of `saved`, which begins with page `firstPage`, verifying each page. */
export function readFormat1Pages(
  xxh64: Hasher,
  header: Header,
  firstPage: number,
  saved: Uint8Array,
  bytes: Uint8Array
): void {
  const view = viewOf(saved);
  for (let at = 0, page = firstPage; at < bytes.length; at += PAGE_BYTES, page++) {
    const start = format1Length(at);
    const end = start + Math.min(PAGE_BYTES, bytes.length - at);
    const found = saved.subarray(start, end);
    if (view.getInt32(end, true) !== xxh64.hash(found, page, header.checksum)) throw damagedPage(page);
    bytes.set(found, at);
  }
}

/** Has `visit` read or skip each section after a header, and returns the fields that format 2 would have. */
export function* walkFormat1<S extends Storage>(
  reader: ByteReader,
  header: Header,
  codec: Codec<unknown, S>,
  visit: SectionVisitor<S>
): Steps<HeaderFields> {
  if (codec.walkFormat1) return yield* codec.walkFormat1(reader, header, visit);
  const [section] = codec.sectionsOf(header);
  if (statedLength(header) !== byteLengthOfSection(section)) throw impossibleHeader(header);
  yield reader.expect(reader.position + format1Length(statedLength(header)));
  yield* visit(section, header);
  return header;
}
