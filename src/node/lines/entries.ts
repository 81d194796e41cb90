// How an exact job stores a key, in its table and in temporary files.
import { RUN } from '../../kernel/abi/memory-map';
import { copyBytes } from '../io/copy';
import type { KeyColumns } from '../text/key-scanner';

/** The position of a key from the file that `intersect` and `subtract` compare with. It is never printed. */
export const REFERENCE = -1;

/** Up to RUN keys that are worked on together. The `j`th is at index `picked[j]` of the columns. */
export class KeyRun {
  count = 0;
  readonly picked = new Int32Array(RUN);
  /** For the `j`th key, how many keys came before it in the input. */
  readonly positions = new Float64Array(RUN);

  constructor(readonly text: DataView, readonly columns: KeyColumns) {}
}

/**
 * An entry is 32 bits of the key's hash, the length of the body, what the job needs of the fields below, and the body.
 * The body is the key, or else the record and the key, which may lie inside it or after it.
 */
export class EntryFormat {
  private readonly recordFields: number;
  private readonly headerBytes: number;

  constructor(readonly hasPosition: boolean, readonly hasRecord: boolean) {
    this.recordFields = hasPosition ? 16 : 8;
    this.headerBytes = this.recordFields + (hasRecord ? 12 : 0);
  }

  sizeOf({ keyStarts, keyEnds, recordStarts, recordEnds }: KeyColumns, i: number): number {
    const body = this.hasRecord ? Math.max(keyEnds[i], recordEnds[i]) - recordStarts[i] : keyEnds[i] - keyStarts[i];
    return this.headerBytes + body;
  }

  /** Writes the `j`th key of a run, whose entry has that `size`. */
  write(run: KeyRun, j: number, size: number, to: DataView, at: number): void {
    const { headerBytes, recordFields } = this;
    const { columns } = run;
    const i = run.picked[j];
    let start = columns.keyStarts[i];
    to.setInt32(at, columns.hashes[2 * i], true);
    to.setInt32(at + 4, size - headerBytes, true);
    if (this.hasPosition) to.setFloat64(at + 8, run.positions[j], true);
    if (this.hasRecord) {
      to.setInt32(at + recordFields, start - columns.recordStarts[i], true);
      to.setInt32(at + recordFields + 4, columns.keyEnds[i] - start, true);
      start = columns.recordStarts[i];
      to.setInt32(at + recordFields + 8, columns.recordEnds[i] - start, true);
    }
    copyBytes(run.text, start, size - headerBytes, to, at + headerBytes);
  }

  /** Fills a run from the entries in [at, end) of its own text, and returns the offset of the first that is left. */
  readRun(run: KeyRun, at: number, end: number): number {
    const { text, picked, positions } = run;
    const { hashes, keyStarts, keyEnds, recordStarts, recordEnds } = run.columns;
    let i = 0;
    for (; i < RUN && at < end; at = this.endOf(text, at), i++) {
      picked[i] = i;
      hashes[2 * i] = text.getInt32(at, true);
      if (this.hasPosition) positions[i] = this.position(text, at);
      keyEnds[i] = (keyStarts[i] = this.keyStart(text, at)) + this.keyLength(text, at);
      recordEnds[i] = (recordStarts[i] = this.recordStart(at)) + this.recordLength(text, at);
    }
    run.count = i;
    return at;
  }

  position(view: DataView, entry: number): number {
    return view.getFloat64(entry + 8, true);
  }

  keyStart(view: DataView, entry: number): number {
    return entry + this.headerBytes + (this.hasRecord ? view.getInt32(entry + this.recordFields, true) : 0);
  }

  keyLength(view: DataView, entry: number): number {
    return view.getInt32(entry + (this.hasRecord ? this.recordFields + 4 : 4), true);
  }

  recordStart(entry: number): number {
    return entry + this.headerBytes;
  }

  recordLength(view: DataView, entry: number): number {
    return view.getInt32(entry + (this.hasRecord ? this.recordFields + 8 : 4), true);
  }

  endOf(view: DataView, entry: number): number {
    return entry + this.headerBytes + view.getInt32(entry + 4, true);
  }
}
