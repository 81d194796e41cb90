import { closeSync, fstatSync, openSync } from 'fs';
import { allPages } from '../../filters/filter-bits';
import { Shape, shapeInHeader } from '../../filters/shape';
import { RUN_BYTES, RUN_PAGES } from '../../format/streams';
import { Header, HEADER_BYTES, readHeader } from '../../format/header';
import { checkPadding, checkSavedLength, pageOffset, readPages, savedLength } from '../../format/pages';
import type { Hasher } from '../../kernel/hashing/hasher';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { checkPath, onFile, OpenFile, readAt } from '../io/files';

/** Reads any run of a filter file's pages, and verifies each. Opening reads only the header. */
export class FilterReader {
  readonly header: Header;
  readonly shape: Shape;
  readonly pageCount: number;
  readonly fileBytes: number;
  private readonly saved: Uint8Array;
  private closed = false;

  /** Takes the file over, and closes it if it is not a whole filter. */
  constructor(private readonly file: OpenFile, private readonly hasher: Hasher = xxh64Hasher()) {
    try {
      this.fileBytes = fstatSync(file.fd).size;
      const start = new Uint8Array(Math.min(HEADER_BYTES, this.fileBytes));
      readAt(file, start, 0);
      this.header = onFile(file.name, () => readHeader(hasher, start, 'BloomFilter'));
      this.shape = onFile(file.name, () => shapeInHeader(this.header));
      onFile(file.name, () => checkSavedLength(this.header, this.fileBytes));
    } catch (error) {
      this.close();
      throw error;
    }
    this.pageCount = allPages(this.shape).end;
    this.saved = new Uint8Array(savedLength(this.bytesIn(0, RUN_PAGES)));
  }

  static open(path: string, hasher?: Hasher): FilterReader {
    checkPath('path', path);
    return new FilterReader({ fd: onFile(path, () => openSync(path, 'r')), name: path }, hasher);
  }

  get name(): string {
    return this.file.name;
  }

  /** The bytes of payload in `pages` pages from `firstPage` on, or in as many as there are. */
  bytesIn(firstPage: number, pages: number): number {
    return Math.min(pages * PAGE_BYTES, this.header.payloadBytes - firstPage * PAGE_BYTES);
  }

  /**
   * Fills `payload` with the pages from `firstPage` on. It holds whole pages, or ends where the filter
   * does. Throws `FormatError` at a damaged page. Verifying overwrites the hasher's scratch space.
   */
  read(firstPage: number, payload: Uint8Array): void {
    this.checkOpen();
    for (let at = 0, page = firstPage; at < payload.length; at += RUN_BYTES, page += RUN_PAGES) {
      const run = payload.subarray(at, at + RUN_BYTES);
      const saved = this.saved.subarray(0, savedLength(run.length));
      readAt(this.file, saved, pageOffset(page));
      onFile(this.name, () => {
        readPages(this.hasher, this.header, page, saved, run);
        if (page * PAGE_BYTES + run.length === this.header.payloadBytes) checkPadding(run, this.shape.bits);
      });
    }
  }

  /** The system reuses file descriptors, so never read from a closed one. */
  checkOpen(): void {
    if (this.closed) throw new Error(`${this.name}: the filter file is closed`);
  }

  close(): void {
    if (!this.closed) closeSync(this.file.fd);
    this.closed = true;
  }
}
