import { viewOf } from '../format/header';
import { copyLine, ENDING_BYTES } from './copy';

/** Takes a block of a bucket's bytes, which is valid only during the call. */
export type BlockSink = (bucket: number, block: Uint8Array) => void;

/** A write buffer for each of many destinations. No block ends inside a line. */
export class Buckets {
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private readonly lengths: Int32Array;

  constructor(readonly count: number, private readonly blockBytes: number, private readonly sink: BlockSink) {
    this.bytes = new Uint8Array(count * blockBytes);
    this.view = viewOf(this.bytes);
    this.lengths = new Int32Array(count);
  }

  addLine(bucket: number, from: DataView, start: number, length: number): void {
    const { lengths, blockBytes } = this;
    if (lengths[bucket] + length + ENDING_BYTES > blockBytes) {
      this.flush(bucket);
      if (length + ENDING_BYTES > blockBytes) return this.passLine(bucket, from, start, length);
    }
    const base = bucket * blockBytes;
    lengths[bucket] = copyLine(from, start, length, this.view, base + lengths[bucket]) - base;
  }

  /** Fills each block to the brim, so records stay whole if their size divides the block's. */
  addRecords(bucket: number, records: Uint8Array): void {
    const { lengths, blockBytes } = this;
    for (let at = 0; at < records.length; ) {
      const taken = records.subarray(at, at + blockBytes - lengths[bucket]);
      this.bytes.set(taken, bucket * blockBytes + lengths[bucket]);
      at += taken.length;
      if ((lengths[bucket] += taken.length) === blockBytes) this.flush(bucket);
    }
  }

  flush(bucket: number): void {
    const base = bucket * this.blockBytes;
    if (this.lengths[bucket] > 0) this.sink(bucket, this.bytes.subarray(base, base + this.lengths[bucket]));
    this.lengths[bucket] = 0;
  }

  flushAll(): void {
    for (let bucket = 0; bucket < this.count; bucket++) this.flush(bucket);
  }

  private passLine(bucket: number, from: DataView, start: number, length: number): void {
    const line = Buffer.allocUnsafe(length + ENDING_BYTES);
    this.sink(bucket, line.subarray(0, copyLine(from, start, length, viewOf(line), 0)));
  }
}
