// Lines that are found out of order, and wait to be printed in the order of the input. They are dealt into piles by
// their position, and each pile is then put in order in memory. A pile that is too large for that is dealt again.
import { viewOf } from '../../format/header';
import { Buckets, MAX_ITEM_BYTES } from '../io/buckets';
import { copyBytes, copyLine, lineBytes } from '../io/copy';
import { Block, blocksOf, Pile, pileBytes, PileDealer, readBlock } from '../io/piles';

/** An item is a position (a double), a length, and the text to print with its ending. */
const HEADER_BYTES = 12;

function positionOf(view: DataView, item: number): number {
  return view.getFloat64(item, true);
}

function lengthOf(view: DataView, item: number): number {
  return view.getInt32(item + 8, true);
}

/** The positions [first, end). */
export interface Stretch {
  readonly first: number;
  readonly end: number;
}

/** One of `count` equal parts of a stretch. */
export function partOf({ first, end }: Stretch, part: number, count: number): Stretch {
  const width = Math.ceil((end - first) / count);
  return { first: first + part * width, end: Math.min(end, first + (part + 1) * width) };
}

/** Deals lines into the piles of a dealer, which stand for equal parts of a stretch. */
export class LineHolder {
  private readonly buckets: Buckets;
  private readonly first: number;
  private readonly width: number;

  constructor({ buckets }: PileDealer, stretch: Stretch) {
    this.buckets = buckets;
    this.first = stretch.first;
    this.width = partOf(stretch, 0, buckets.count).end - stretch.first;
  }

  /** `prefix` is a few ASCII characters to print before the line. */
  hold(position: number, prefix: string, from: DataView, start: number, length: number): void {
    const { view } = this.buckets;
    const bytes = prefix.length + lineBytes(from, start, length);
    const item = this.reserve(position, HEADER_BYTES + bytes);
    view.setFloat64(item, position, true);
    view.setInt32(item + 8, bytes, true);
    for (let i = 0; i < prefix.length; i++) view.setUint8(item + HEADER_BYTES + i, prefix.charCodeAt(i));
    copyLine(from, start, length, view, item + HEADER_BYTES + prefix.length);
  }

  /** Takes over the lines of another pile, a block at a time. `block` is room to read them into. */
  *holdAll(pile: Pile, block: Uint8Array): Generator<0, void, undefined> {
    const view = viewOf(block);
    for (const stored of blocksOf(pile)) {
      readBlock(stored, block);
      for (let item = 0, size; item < stored.length; item += size) {
        size = HEADER_BYTES + lengthOf(view, item);
        copyBytes(view, item, size, this.buckets.view, this.reserve(positionOf(view, item), size));
      }
      yield 0;
    }
  }

  private reserve(position: number, bytes: number): number {
    return this.buckets.reserve(Math.floor((position - this.first) / this.width), bytes);
  }
}

/** Puts held lines in order. Of several at one position, only one is printed. */
export class LineSorter {
  private readonly maxBytes: number;
  private readonly items: Uint8Array;
  /** For each position of a stretch, the offset of its text, or 0. */
  private readonly texts: Int32Array;

  /** `room` has `maxBytes`, and enough more for the largest item. `output` must hold the longest line. */
  constructor(
    room: ArrayBuffer,
    maxBytes: number,
    private readonly dealer: PileDealer,
    private readonly output: Uint8Array
  ) {
    const positions = Math.floor(maxBytes / 16);
    this.texts = new Int32Array(room, 0, positions);
    this.maxBytes = maxBytes - 4 * positions;
    this.items = new Uint8Array(room, 4 * positions, this.maxBytes + MAX_ITEM_BYTES);
  }

  /** At each step, yields how many bytes it has left in the output. */
  *sort(pile: Pile, stretch: Stretch): Generator<number, void, undefined> {
    const { dealer } = this;
    const width = stretch.end - stretch.first;
    if (pile.length === 0) return;
    const [firstBlock] = blocksOf(pile);
    if (width === 1) return yield* this.sortInMemory([firstBlock], stretch);
    if (width <= this.texts.length && pileBytes(pile) <= this.maxBytes)
      return yield* this.sortInMemory(blocksOf(pile), stretch);
    yield* new LineHolder(dealer, stretch).holdAll(pile, this.items);
    const parts = dealer.take();
    for (const [part, each] of parts.entries()) yield* this.sort(each, partOf(stretch, part, parts.length));
    dealer.release();
  }

  private *sortInMemory(blocks: Iterable<Block>, { first, end }: Stretch): Generator<number, void, undefined> {
    const texts = this.texts.subarray(0, end - first).fill(0);
    let bytes = 0;
    for (const stored of blocks) {
      readBlock(stored, this.items.subarray(bytes));
      this.index(bytes, (bytes += stored.length), first);
    }
    for (let next = 0; next < texts.length; ) {
      [next, bytes] = this.fillOutput(texts, next);
      yield bytes;
    }
  }

  private index(item: number, end: number, first: number): void {
    const { texts } = this;
    const view = viewOf(this.items);
    for (; item < end; item += HEADER_BYTES + lengthOf(view, item))
      texts[(positionOf(view, item) - first) | 0] = item + HEADER_BYTES;
  }

  private fillOutput(texts: Int32Array, next: number): [next: number, bytes: number] {
    const items = viewOf(this.items);
    const output = viewOf(this.output);
    const room = this.output.length;
    let bytes = 0;
    for (; next < texts.length; next++) {
      const text = texts[next];
      if (text === 0) continue;
      const length = lengthOf(items, text - HEADER_BYTES);
      if (bytes + length > room) break;
      copyBytes(items, text, length, output, bytes);
      bytes += length;
    }
    return [next, bytes];
  }
}
