import { closeSync, openSync } from 'fs';
import { shapeInHeader } from '../../filters/saved-shape';
import { readAdditions } from '../../format/additions';
import { runNow, Steps, takeEnd } from '../../format/byte-reader';
import { byteLengthOfSection, Codec, Section } from '../../format/codec';
import { FormatError } from '../../format/format-error';
import { format1Length, walkFormat1 } from '../../format/format1';
import { Header, HeaderFields, readHeader, wrongKind } from '../../format/header';
import { checkPadding, pageCountOf, PIECE_BYTES, savedLength, totalPages } from '../../format/pages';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import type { Hasher } from '../../kernel/hashing/hasher';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { allCodecs } from '../../kinds/table';
import { checkPath, onFile, OpenFile } from '../io/files';
import { AddedHashes } from './added-hashes';
import { LogEnd, MAX_LOGGED_ENTRIES } from './addition-log';
import { FileReader } from './file-reader';
import { Format1Pages, Format2Pages, ReadPiece } from './page-checks';

/**
 * Far more than a writer leaves. A key can have 1,024 entries, so without a limit a small file could use up all memory.
 */
const MAX_ADDED_ENTRIES = 8 * MAX_LOGGED_ENTRIES;

export function closedError(name: string): Error {
  return new Error(`${name}: the filter file is closed`);
}

/** One section of an open file. */
export interface SectionReader {
  readonly byteLength: number;
  readonly pageCount: number;
  /**
   * Fills `bytes` with the pages from `firstPage` on. It holds whole pages, or ends where the section does.
   * Throws `FormatError` at a damaged page. It hashes, so it must not be called from the visitor of a batch.
   */
  read(firstPage: number, bytes: Uint8Array): void;
}

/**
 * Reads any pages of a saved structure of either format, and verifies each. Opening reads no pages. It does read the
 * additions, and their bits are set in each page as it is read.
 */
export class FilterReader {
  /** The format of the file. */
  version = 0;
  fileBytes = 0;
  /** As format 2 has them, also for a file of format 1. */
  readonly header: HeaderFields;
  readonly sections: SectionReader[] = [];
  /** Undefined for format 1. */
  logEnd: LogEnd | undefined;
  private added: AddedHashes | undefined;
  private closed = false;

  /** The reader owns the file from here on. If the file is invalid, it closes it and throws. */
  constructor(readonly file: OpenFile, private readonly hasher: Hasher = xxh64Hasher()) {
    try {
      this.header = onFile(file.name, () => runNow(this.readOutline(new FileReader(file))));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  static open(path: string, hasher?: Hasher): FilterReader {
    checkPath('path', path);
    return new FilterReader({ fd: onFile(path, () => openSync(path, 'r')), name: path }, hasher);
  }

  get name(): string {
    return this.file.name;
  }

  /** The bytes of all the sections. */
  get byteLength(): number {
    return this.sections.reduce((sum, section) => sum + section.byteLength, 0);
  }

  /** Throws unless the file holds one of these kinds. `wanted` is what the error calls them. */
  checkKind(wanted: string, kinds: readonly string[] = [wanted]): void {
    onFile(this.name, () => {
      if (!kinds.includes(this.header.kind)) throw wrongKind(wanted, this.header);
    });
  }

  /** The system reuses file descriptors, so never read from a closed one. */
  private checkOpen(): void {
    if (this.closed) throw closedError(this.name);
  }

  close(): void {
    if (!this.closed) closeSync(this.file.fd);
    this.closed = true;
  }

  private *readOutline(reader: FileReader): Steps<HeaderFields> {
    const header = yield* readHeader(reader, this.hasher, 'filter');
    const codec = allCodecs().find(({ kind }) => kind === header.kind);
    if (!codec) throw wrongKind('filter', header);
    this.version = header.version;
    const fields = yield* header.version === 1
      ? this.outlineFormat1(reader, header, codec)
      : this.outlineFormat2(reader, header, codec);
    this.fileBytes = reader.length;
    return fields;
  }

  private *outlineFormat1(reader: FileReader, first: Header, codec: Codec): Steps<HeaderFields> {
    const pages = new Format1Pages(this.file, this.hasher);
    const fields = yield* walkFormat1(reader, first, codec, (section, header) => {
      this.addSection(section, pages.readerOf(header, reader.position));
      reader.position += format1Length(byteLengthOfSection(section));
      return [];
    });
    yield* takeEnd(reader);
    return fields;
  }

  private *outlineFormat2(reader: FileReader, header: Header, codec: Codec): Steps<HeaderFields> {
    const sections = codec.sectionsOf(header);
    const lengths = sections.map(byteLengthOfSection);
    const end = savedLength(header.parameters.length, lengths);
    reader.expect(end);
    const tableStart = lengths.reduce((sum, length) => sum + length, reader.position);
    const pages = new Format2Pages(this.file, this.hasher, header, tableStart, totalPages(lengths));
    let page = 0;
    sections.forEach((section, i) => {
      this.addSection(section, pages.readerOf(reader.position, page));
      reader.position += lengths[i];
      page += pageCountOf(lengths[i]);
    });
    reader.position = end - 1;
    let additions = 0;
    const keep = (hashes: Int32Array): void => {
      additions++;
      this.keepAdded(header, hashes);
    };
    const checksum = yield* readAdditions(reader, this.hasher, pages.root, codec.additionsGoTo && keep);
    this.logEnd = { position: reader.position - 1, checksum, additions, keys: this.added?.count ?? 0 };
    return header;
  }

  private keepAdded(header: Header, hashes: Int32Array): void {
    const added = (this.added ??= new AddedHashes(shapeInHeader(header)));
    added.pushAll(hashes);
    if (added.count * added.pagesPerKey > MAX_ADDED_ENTRIES) {
      throw new FormatError('too many keys follow the pages: fold them in with loadFilter and saveFilter');
    }
  }

  private addSection(section: Section, readPiece: ReadPiece): void {
    const byteLength = byteLengthOfSection(section);
    const readPieces: ReadPiece = (firstPage, bytes) => {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        readPiece(firstPage + at / PAGE_BYTES, bytes.subarray(at, at + PIECE_BYTES));
      }
      if (firstPage * PAGE_BYTES + bytes.length === byteLength) checkPadding(bytes, section.bits);
      this.added?.setBits(firstPage, bytes);
    };
    const read: ReadPiece = (firstPage, bytes) => {
      this.checkOpen();
      onFile(this.name, () => readPieces(firstPage, bytes));
    };
    this.sections.push({ byteLength, pageCount: pageCountOf(byteLength), read });
  }
}
