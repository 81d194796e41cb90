import { headerFieldsOf, Shape } from '../../filters/shape';
import { RUN_BYTES, RUN_PAGES } from '../../format/streams';
import { Header, writeHeader } from '../../format/header';
import { pageOffset, savedLength, writePages } from '../../format/pages';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { OpenFile, writeAt } from '../io/files';

/** Writes any run of a filter file's pages, in any order. Several threads may write one file. */
export class FilterWriter {
  private readonly hasher = xxh64Hasher();
  private readonly header: Header;
  private readonly saved = new Uint8Array(savedLength(RUN_BYTES));

  constructor(private readonly file: OpenFile, shape: Shape) {
    this.header = writeHeader(this.hasher, headerFieldsOf(shape));
  }

  /** The header goes with the first page. */
  write(firstPage: number, payload: Uint8Array): void {
    if (firstPage === 0) writeAt(this.file, this.header.bytes, 0);
    for (let at = 0, page = firstPage; at < payload.length; at += RUN_BYTES, page += RUN_PAGES) {
      const run = payload.subarray(at, at + RUN_BYTES);
      writePages(this.hasher, this.header, page, run, this.saved);
      writeAt(this.file, this.saved.subarray(0, savedLength(run.length)), pageOffset(page));
    }
  }
}
