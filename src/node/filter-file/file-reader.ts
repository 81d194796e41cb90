import { fstatSync } from 'fs';
import { ByteReader, checkReaches } from '../../format/byte-reader';
import { OpenFile, readAt } from '../io/files';

/** Reads saved data from a file, in order or from any `position`. */
export class FileReader implements ByteReader {
  position = 0;
  length: number;

  /** What `afterRead` returns is awaited by `runAsync`. */
  constructor(private readonly file: OpenFile, private readonly afterRead?: (bytes: number) => Promise<void>) {
    this.length = fstatSync(file.fd).size;
  }

  read(bytes: Uint8Array): unknown {
    const count = Math.max(0, Math.min(bytes.length, this.length - this.position));
    readAt(this.file, bytes.subarray(0, count), this.position);
    this.position += count;
    return this.afterRead?.(count);
  }

  expect(end: number): void {
    checkReaches(this.length, end);
  }
}
