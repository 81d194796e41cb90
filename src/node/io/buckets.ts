import { viewOf } from '../../format/header';
import { copyBytes, copyLine, ENDING_BYTES } from './copy';
import { MAX_LINE_BYTES } from '../text/text';

/** Takes a block of a bucket's bytes, which is valid only during the call. */
export type BlockSink = (bucket: number, block: Uint8Array) => void;

/** Before a hashed line come 32 bits of its hash, and its length. */
export const LINE_HEADER_BYTES = 8;

function copyHashedLine(hash: number, from: DataView, start: number, length: number, to: DataView, at: number): number {
  to.setInt32(at, hash, true);
  to.setInt32(at + 4, length, true);
  copyBytes(from, start, length, to, at + LINE_HEADER_BYTES);
  return at + LINE_HEADER_BYTES + length;
}

/** A write buffer for each of many destinations. No block ends inside a line. */
export class Buckets {
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private readonly lengths: Int32Array;
  /** For a line that no block holds, which goes to the sink alone. */
  private readonly oversized = Buffer.allocUnsafe(LINE_HEADER_BYTES + MAX_LINE_BYTES);

  constructor(readonly count: number, private readonly blockBytes: number, private readonly sink: BlockSink) {
    this.bytes = new Uint8Array(count * blockBytes);
    this.view = viewOf(this.bytes);
    this.lengths = new Int32Array(count);
  }

  /** Adds a line as text. */
  addLine(bucket: number, from: DataView, start: number, length: number): void {
    if (this.makeRoom(bucket, length + ENDING_BYTES)) {
      const base = bucket * this.blockBytes;
      this.lengths[bucket] = copyLine(from, start, length, this.view, base + this.lengths[bucket]) - base;
    } else {
      this.sink(bucket, this.oversized.subarray(0, copyLine(from, start, length, viewOf(this.oversized), 0)));
    }
  }

  /** Adds a line in a form that can be read back without splitting or hashing. */
  addHashedLine(bucket: number, hash: number, from: DataView, start: number, length: number): void {
    if (this.makeRoom(bucket, LINE_HEADER_BYTES + length)) {
      const base = bucket * this.blockBytes;
      this.lengths[bucket] = copyHashedLine(hash, from, start, length, this.view, base + this.lengths[bucket]) - base;
    } else {
      this.sink(
        bucket,
        this.oversized.subarray(0, copyHashedLine(hash, from, start, length, viewOf(this.oversized), 0))
      );
    }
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

  /** Returns false if not even an empty block has the room. */
  private makeRoom(bucket: number, bytes: number): boolean {
    if (this.lengths[bucket] + bytes > this.blockBytes) this.flush(bucket);
    return bytes <= this.blockBytes;
  }
}
