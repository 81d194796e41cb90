import { fstatSync, writeFileSync } from 'fs';
import { typeError } from '../../check';
import { viewOf } from '../../format/header';
import { LF } from '../../kernel/js/lines';
import { copyLine, ENDING_BYTES } from '../io/copy';
import { systemError } from '../io/files';
import { Job, KIB } from '../io/job';
import type { Reading } from './records';
import { MAX_LINE_BYTES } from './text';

const FLUSH_BYTES = 256 * KIB;
const MAX_PREFIX_BYTES = 32;
const STDOUT = 1;

export interface OutputOptions {
  /** Where the lines go, such as `process.stdout`. It is left open. Without it they are only counted. */
  output?: NodeJS.WritableStream;
}

/** Records that lie in a text, and a flag for each. */
export interface FlaggedRecords {
  readonly text: Uint8Array;
  readonly recordStarts: Int32Array;
  readonly recordEnds: Int32Array;
  readonly flags: Uint8Array;
}

function write(output: NodeJS.WritableStream, bytes: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    output.write(bytes, (error) => {
      if (!error) return resolve();
      // The stream is about to emit the same error. Without a listener, that would end the process.
      output.once('error', () => undefined);
      reject(error);
    });
  });
}

/** Gathers lines for a stream. The caller flushes it whenever it is full, and at the end. */
export class LineWriter {
  /** What to ask of the reader in order to print records: their text, and a CSV header first. */
  readonly reading: Pick<Reading, 'keepsRecords' | 'onHeader'> = {
    keepsRecords: true,
    onHeader: (header) => this.addLine(viewOf(header), 0, header.length),
  };
  /** It has room for a header and a line of the greatest length. */
  private readonly buffer = Buffer.allocUnsafe(FLUSH_BYTES + MAX_PREFIX_BYTES + 2 * (MAX_LINE_BYTES + ENDING_BYTES));
  private readonly view = viewOf(this.buffer);
  private length = 0;

  constructor(private readonly output: NodeJS.WritableStream, private readonly job: Job) {
    if (typeof output?.write !== 'function') throw typeError('output', 'a writable stream', output);
  }

  get full(): boolean {
    return this.length >= FLUSH_BYTES;
  }

  addLine(from: DataView, start: number, length: number): void {
    this.length = copyLine(from, start, length, this.view, this.length);
  }

  /** Writes the records whose flag is `wanted`, and flushes. A record with several keys is written once. */
  async writeSelected(records: FlaggedRecords, wanted: number): Promise<void> {
    for (let key = 0; key < records.flags.length; await this.flush()) key = this.addUntilFull(records, wanted, key);
  }

  /** Writes lines that already have their endings. */
  async writeText(text: Uint8Array): Promise<void> {
    await this.flush();
    await this.send(text);
  }

  flush(): Promise<void> {
    const bytes = this.buffer.subarray(0, this.length);
    this.length = 0;
    return this.send(bytes);
  }

  private addUntilFull({ text, recordStarts, recordEnds, flags }: FlaggedRecords, wanted: number, key: number): number {
    const view = viewOf(text);
    const last = flags.length - 1;
    for (; key <= last && !this.full; key++) {
      if (flags[key] !== wanted) continue;
      const start = recordStarts[key];
      // Neighbours with only a line feed between them are copied as one.
      for (; key < last && flags[key + 1] === wanted && recordStarts[key + 1] === recordEnds[key] + 1; key++) {
        if (text[recordEnds[key]] !== LF || recordEnds[key + 1] - start > MAX_LINE_BYTES) break;
      }
      this.addLine(view, start, recordEnds[key] - start);
      while (key < last && recordStarts[key + 1] === start) key++;
    }
    return key;
  }

  private async send(bytes: Uint8Array): Promise<void> {
    const { output } = this;
    if (bytes.length === 0) return;
    // Any other stream may keep the bytes after it has called back.
    if ((output as { fd?: number }).fd !== STDOUT) return this.job.waitFor(write(output, Buffer.from(bytes)));
    try {
      // Node's own stream ignores a short write to a file, so a full disk could go unnoticed.
      if (fstatSync(STDOUT).isFile()) writeFileSync(STDOUT, bytes);
      else await this.job.waitFor(write(output, bytes));
    } catch (error) {
      throw systemError('standard output', error);
    }
  }
}
