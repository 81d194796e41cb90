// The two ways to read and verify some pages of a file, one for each format.
import { fstatSync } from 'fs';
import { FormatError } from '../../format/format-error';
import { format1Length, readFormat1Pages } from '../../format/format1';
import { CHECKSUM_BYTES, Header } from '../../format/header';
import {
  bytesOf,
  checksumPages,
  damagedPage,
  damagedTable,
  pageCountOf,
  PIECE_BYTES,
  PIECE_PAGES,
} from '../../format/pages';
import { rootOf } from '../../format/pages';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import type { Hasher } from '../../kernel/hashing/hasher';
import { OpenFile, readAt } from '../io/files';

const CHECKSUMS_PER_PAGE = PAGE_BYTES / CHECKSUM_BYTES;

/** Fills `bytes`, which is at most a piece long, with a section's pages from `firstPage` on, and verifies them. */
export type ReadPiece = (firstPage: number, bytes: Uint8Array) => void;

/**
 * The checksums of format 1 do not catch a page from another filter of the same shape. So this reader also checks that
 * the file has not been overwritten.
 */
export class Format1Pages {
  private readonly saved = Buffer.allocUnsafeSlow(format1Length(PIECE_BYTES));
  private readonly version: string;

  constructor(private readonly file: OpenFile, private readonly xxh64: Hasher) {
    this.version = this.currentVersion();
  }

  /** For the section whose first page is at `start`. */
  readerOf(header: Header, start: number): ReadPiece {
    return (firstPage, bytes) => {
      const saved = this.saved.subarray(0, format1Length(bytes.length));
      readAt(this.file, saved, start + format1Length(firstPage * PAGE_BYTES));
      if (this.currentVersion() !== this.version) throw new FormatError('the file was written over while in use');
      readFormat1Pages(this.xxh64, header, firstPage, saved, bytes);
    };
  }

  private currentVersion(): string {
    const { size, mtimeMs } = fstatSync(this.file.fd);
    return `${size} ${mtimeMs}`;
  }
}

/**
 * Format 2. The index is read and verified at the start. It verifies each page of the table, which verifies each page
 * of the filter. So if the file changes later, a page of the other version is refused.
 */
export class Format2Pages {
  /** The checksum that stands for the whole version. */
  readonly root: number;
  private readonly index: Int32Array;
  /** The pages of the table that have been needed so far. */
  private readonly tablePages: Int32Array[] = [];
  private readonly found = new Int32Array(PIECE_PAGES);

  constructor(
    private readonly file: OpenFile,
    private readonly xxh64: Hasher,
    private readonly header: Header,
    private readonly tableStart: number,
    private readonly pageCount: number
  ) {
    const seal = new Int32Array(pageCountOf(CHECKSUM_BYTES * pageCount) + 1);
    readAt(file, bytesOf(seal), tableStart + CHECKSUM_BYTES * pageCount);
    this.index = seal.subarray(0, -1);
    this.root = seal[this.index.length];
    if (this.root !== rootOf(xxh64, header, this.index)) throw damagedTable();
  }

  /** For the section that begins at byte `start`, with page number `startPage`. */
  readerOf(start: number, startPage: number): ReadPiece {
    return (firstPage, bytes) => {
      readAt(this.file, bytes, start + firstPage * PAGE_BYTES);
      const first = startPage + firstPage;
      checksumPages(this.xxh64, this.header, bytes, first, this.found, 0);
      for (let i = 0; i < pageCountOf(bytes.length); i++) {
        if (this.found[i] !== this.checksumOf(first + i)) throw damagedPage(first + i);
      }
    };
  }

  private checksumOf(page: number): number {
    const number = Math.floor(page / CHECKSUMS_PER_PAGE);
    return (this.tablePages[number] ??= this.readTablePage(number))[page % CHECKSUMS_PER_PAGE];
  }

  private readTablePage(number: number): Int32Array {
    const checksums = new Int32Array(Math.min(CHECKSUMS_PER_PAGE, this.pageCount - number * CHECKSUMS_PER_PAGE));
    const found = new Int32Array(1);
    readAt(this.file, bytesOf(checksums), this.tableStart + number * PAGE_BYTES);
    checksumPages(this.xxh64, this.header, bytesOf(checksums), this.pageCount + number, found, 0);
    if (found[0] !== this.index[number]) throw damagedTable();
    return checksums;
  }
}
