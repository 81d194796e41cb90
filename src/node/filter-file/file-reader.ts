import { fstatSync, readSync } from 'fs';
import { ByteReader, checkReaches } from '../../format/byte-reader';
import { MARK_ADDITION } from '../../format/pages';
import { GIB } from '../io/job';
import { onFile, OpenFile } from '../io/files';

/**
 * Reads saved data from a file, in order or from any `position`.
 *
 * A writer may be adding to the file meanwhile. It sets an addition's mark only after writing the addition, so after
 * such a mark the file's length is measured again. After the end mark it is not: any bytes past that mark were added
 * after this reader opened the file.
 */
export class FileReader implements ByteReader {
  position = 0;
  length: number;
  private inAddition = false;

  /** What `afterRead` returns is awaited by `runAsync`. */
  constructor(private readonly file: OpenFile, private readonly afterRead?: (bytes: number) => Promise<void>) {
    this.length = fstatSync(file.fd).size;
  }

  read(bytes: Uint8Array): unknown {
    const { fd, name } = this.file;
    if (this.inAddition && this.position + bytes.length > this.length) this.length = fstatSync(fd).size;
    const wanted = Math.min(bytes.length, this.length - this.position);
    let count = 0;
    // A writer that closes may shorten the file.
    for (let got = 1; count < wanted && got > 0; count += got) {
      got = onFile(name, () => readSync(fd, bytes, count, Math.min(wanted - count, GIB), this.position + count));
    }
    // A read of one byte is the read of a mark.
    if (bytes.length === 1) this.inAddition = bytes[0] === MARK_ADDITION;
    this.position += count;
    return this.afterRead?.(count);
  }

  expect(end: number): void {
    checkReaches(this.length, end);
  }
}
