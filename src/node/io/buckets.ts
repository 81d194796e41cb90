import { viewOf } from '../../format/header';
import { MAX_CHUNK_BYTES } from '../text/frames';
import { allocateBytes, copyLine, lineBytes, wordsOf } from './copy';

/** Takes a block of a bucket's bytes, which is valid only during the call. */
export type BlockSink = (bucket: number, block: Uint8Array) => void;

/** The largest item is a record with its keys, after a short header. */
export const MAX_ITEM_BYTES = MAX_CHUNK_BYTES + 64;

/** A write buffer for each of many destinations. No block ends inside an item. */
export class Buckets {
  readonly view: DataView;
  /** How much of each block is filled. A kernel may add to a block that has the room. */
  readonly lengths: Int32Array;
  private readonly bytes: Uint8Array;
  /** An item too large for a block is stored after all the blocks, and goes to the sink alone. */
  private oversized: { bucket: number; length: number } | undefined;

  /** The most that the constructor allocates for `count` blocks that take `allBlocksBytes` together. */
  static bytesFor(count: number, allBlocksBytes: number): number {
    return allBlocksBytes + MAX_ITEM_BYTES + 4 * count;
  }

  constructor(
    readonly count: number,
    readonly blockBytes: number,
    private readonly sink: BlockSink,
    allocate = allocateBytes
  ) {
    this.bytes = allocate(count * blockBytes + MAX_ITEM_BYTES);
    this.view = viewOf(this.bytes);
    this.lengths = wordsOf(allocate(4 * count));
  }

  /** Adds an item of that size, and returns the offset in `view` at which to write it before the next call. */
  reserve(bucket: number, bytes: number): number {
    const { lengths, blockBytes } = this;
    if (this.oversized) this.flushOversized();
    if (lengths[bucket] + bytes > blockBytes) {
      this.flush(bucket);
      if (bytes > blockBytes) {
        this.oversized = { bucket, length: bytes };
        return this.count * blockBytes;
      }
    }
    return bucket * blockBytes + (lengths[bucket] += bytes) - bytes;
  }

  /** Adds a line as text. */
  addLine(bucket: number, from: DataView, start: number, length: number): void {
    copyLine(from, start, length, this.view, this.reserve(bucket, lineBytes(from, start, length)));
  }

  /** Adds records of a fixed size. It fills each block completely, so that size must divide the block's. */
  addRecords(bucket: number, records: Uint8Array): void {
    const { lengths, blockBytes } = this;
    for (let at = 0; at < records.length; ) {
      const taken = records.subarray(at, at + blockBytes - lengths[bucket]);
      this.bytes.set(taken, bucket * blockBytes + lengths[bucket]);
      at += taken.length;
      if ((lengths[bucket] += taken.length) === blockBytes) this.flush(bucket);
    }
  }

  /** The bytes of a bucket that the sink has not had. They are valid until more are added. */
  waitingIn(bucket: number): Uint8Array {
    this.flushOversized();
    return this.bytes.subarray(bucket * this.blockBytes, bucket * this.blockBytes + this.lengths[bucket]);
  }

  flush(bucket: number): void {
    const block = this.waitingIn(bucket);
    if (block.length > 0) this.sink(bucket, block);
    this.lengths[bucket] = 0;
  }

  flushAll(): void {
    for (let bucket = 0; bucket < this.count; bucket++) this.flush(bucket);
  }

  private flushOversized(): void {
    if (!this.oversized) return;
    const { bucket, length } = this.oversized;
    this.oversized = undefined;
    this.sink(bucket, this.bytes.subarray(this.count * this.blockBytes).subarray(0, length));
  }
}
