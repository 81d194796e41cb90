// The one path by which saved data of any kind and version becomes a structure.
import { checkBytes } from '../check';
import { ADD } from '../kernel/abi/probing';
import { BackendOptions, backendOf } from '../kernel/backend';
import type { Hasher } from '../kernel/hashing/hasher';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import { probeAll } from '../kernel/probing/prober';
import { readAdditions, takeWords } from './additions';
import { arrayReader, ByteReader, runNow, Steps, take, takeEnd } from './byte-reader';
import { byteLengthOfSection, Codec, Section, Storage } from './codec';
import { format1Length, readFormat1Pages, walkFormat1 } from './format1';
import { Header, readHeader, wrongKind } from './header';
import { checkPadding, checksumPages, damagedPage, damagedTable, pageCountOf, PIECE_BYTES, piecesOf } from './pages';
import { savedLength, sealOf, totalPages } from './pages';

function checkEnding({ bits }: Section, { parts }: Storage): void {
  checkPadding(parts[parts.length - 1], bits);
}

function* loadFormat1<T>(reader: ByteReader, xxh64: Hasher, first: Header, codec: Codec<T>): Steps<T> {
  const filled: Storage[] = [];
  const fields = yield* walkFormat1(reader, first, codec, function* (section, header) {
    const storage = section.allocate(xxh64.backend);
    const buffer = new Uint8Array(format1Length(Math.min(PIECE_BYTES, byteLengthOfSection(section))));
    let page = 0;
    for (const piece of piecesOf([storage])) {
      readFormat1Pages(
        xxh64,
        header,
        page,
        yield* take(reader, buffer.subarray(0, format1Length(piece.length))),
        piece
      );
      page += pageCountOf(piece.length);
    }
    checkEnding(section, storage);
    filled.push(storage);
  });
  yield* takeEnd(reader);
  return codec.restore(fields, filled);
}

/** Reads as many checksums as `expected` has, and returns the index of the first that differs, or -1. */
function* firstDifference(reader: ByteReader, expected: Int32Array): Steps<number> {
  return (yield* takeWords(reader, expected.length)).findIndex((checksum, i) => checksum !== expected[i]);
}

function* loadFormat2<T>(reader: ByteReader, xxh64: Hasher, header: Header, codec: Codec<T>): Steps<T> {
  const sections = codec.sectionsOf(header);
  const lengths = sections.map(byteLengthOfSection);
  yield reader.expect(savedLength(header.parameters.length, lengths));
  const filled = sections.map((section) => section.allocate(xxh64.backend));
  const table = new Int32Array(totalPages(lengths));
  let page = 0;
  for (const piece of piecesOf(filled)) {
    checksumPages(xxh64, header, yield* take(reader, piece), page, table);
    page += pageCountOf(piece.length);
  }
  page = yield* firstDifference(reader, table);
  if (page >= 0) throw damagedPage(page);
  const seal = sealOf(xxh64, header, table);
  if ((yield* firstDifference(reader, seal)) >= 0) throw damagedTable();
  sections.forEach((section, i) => checkEnding(section, filled[i]));
  const prober = codec.additionsGoTo?.(filled);
  yield* readAdditions(reader, xxh64, seal[seal.length - 1], prober && ((hashes) => probeAll(prober, ADD, hashes)));
  return codec.restore(header, filled);
}

/** Loads a structure of any of the codecs' kinds. `wanted` is what errors call those. */
export function* load<T>(
  reader: ByteReader,
  codecs: readonly Codec<T>[],
  wanted: string,
  backend: Backend | undefined
): Steps<T> {
  const xxh64 = xxh64Hasher(backend);
  const header = yield* readHeader(reader, xxh64, wanted);
  const codec = codecs.find(({ kind }) => kind === header.kind);
  if (!codec) throw wrongKind(wanted, header);
  return yield* (header.version === 1 ? loadFormat1 : loadFormat2)(reader, xxh64, header, codec);
}

/** Every kind's `fromBytes`. */
export function loadBytes<T>(codec: Codec<T>, bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): T {
  return runNow(load(arrayReader(checkBytes('bytes', bytes)), [codec], codec.kind, backendOf(options)));
}
