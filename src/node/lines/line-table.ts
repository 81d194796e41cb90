import { copyBytes, equalBytes } from '../io/copy';
import type { LineWriter } from '../text/line-writer';
import { MAX_LINE_BYTES } from '../text/text';

/** A record is a line's count (a double), hash and length, then its bytes, padded to a multiple of 8. */
const HASH_WORD = 2;
const LENGTH_WORD = 3;
const HEADER_BYTES = 16;
/** A slot is a line's hash, and the offset of its bytes, which is never 0. */
const SLOT_BYTES = 8;
const MIN_SLOTS = 64;

/** Offsets are signed 32-bit integers. */
export const MAX_TABLE_BYTES = 2 ** 31 - 2 * MAX_LINE_BYTES;

function recordBytes(length: number): number {
  return HEADER_BYTES + ((length + 7) & ~7);
}

/**
 * Counts distinct lines exactly, in a fixed amount of memory. Records grow from the bottom of one
 * buffer and an open-addressed index of them from the top, so long lines and short ones both fill it.
 */
export class LineTable {
  /** The number of distinct lines. */
  size = 0;
  /** How many of them came more than once. */
  repeated = 0;
  /** Only there so that the compiler keeps the loads of `prefetch`. */
  prefetched = 0;
  private readonly view: DataView;
  private readonly words: Int32Array;
  private readonly counts: Float64Array;
  private limit = 0;
  private used = 0;
  private slotMask = 0;
  private firstSlotWord = 0;

  constructor(readonly maxBytes: number) {
    // The extra room, which costs nothing until it is touched, lets an empty table take any line.
    const buffer = new ArrayBuffer(8 * Math.ceil(maxBytes / 8) + recordBytes(MAX_LINE_BYTES));
    this.view = new DataView(buffer);
    this.words = new Int32Array(buffer);
    this.counts = new Float64Array(buffer);
  }

  /** Empties the table, which is then to fill at most `limit` bytes. */
  reset(limit: number, expectedLines: number): void {
    let slots = MIN_SLOTS;
    while (slots < 3 * expectedLines && slots * SLOT_BYTES < limit / 8) slots *= 2;
    this.limit = limit;
    this.size = this.repeated = this.used = 0;
    this.index(slots);
  }

  /** Loads the slots of a run of hashes. In a loop this tight, the cache misses overlap. */
  prefetch(hashes: Int32Array, count: number): void {
    const { words, slotMask, firstSlotWord } = this;
    let sink = 0;
    for (let i = 0; i < count; i++) sink ^= words[firstSlotWord + 2 * (hashes[2 * i] & slotMask)];
    this.prefetched = sink;
  }

  /** Counts a line. Returns false if it is new and there is no room, as there then never is for that line. */
  count(hash: number, text: DataView, start: number, length: number): boolean {
    const { words, slotMask, firstSlotWord } = this;
    for (let slot = hash & slotMask; ; slot = (slot + 1) & slotMask) {
      const word = firstSlotWord + 2 * slot;
      const at = words[word + 1];
      if (at === 0) return this.insert(word, hash, text, start, length);
      if (words[word] !== hash) continue;
      const record = at - HEADER_BYTES;
      if (words[(record >> 2) + LENGTH_WORD] === length && equalBytes(text, start, length, this.view, at)) {
        if (++this.counts[record >> 3] === 2) this.repeated++;
        return true;
      }
    }
  }

  /** Writes the repeated lines, in the order in which they first came. */
  async writeRepeated(writer: LineWriter, withCounts: boolean): Promise<void> {
    for (let record = 0; this.repeated > 0 && record < this.used; ) {
      record = this.writeUntilFull(writer, withCounts, record);
      if (writer.full) await writer.flush();
    }
  }

  private writeUntilFull(writer: LineWriter, withCounts: boolean, record: number): number {
    while (record < this.used && !writer.full) {
      const length = this.words[(record >> 2) + LENGTH_WORD];
      const count = this.counts[record >> 3];
      if (count > 1 && withCounts) writer.addPrefix(`${count}\t`);
      if (count > 1) writer.addLine(this.view, record + HEADER_BYTES, length);
      record += recordBytes(length);
    }
    return record;
  }

  private insert(slotWord: number, hash: number, text: DataView, start: number, length: number): boolean {
    const { words, used } = this;
    const crowded = 2 * this.size > this.slotMask;
    const slots = (this.slotMask + 1) << +crowded;
    if (this.size > 0 && used + recordBytes(length) + slots * SLOT_BYTES > this.limit) return false;
    this.counts[used >> 3] = 1;
    words[(used >> 2) + HASH_WORD] = words[slotWord] = hash;
    words[(used >> 2) + LENGTH_WORD] = length;
    words[slotWord + 1] = used + HEADER_BYTES;
    copyBytes(text, start, length, this.view, used + HEADER_BYTES);
    this.used += recordBytes(length);
    this.size++;
    if (crowded) this.index(slots);
    return true;
  }

  /** Builds an index of so many slots from the records. */
  private index(slots: number): void {
    const { words, used } = this;
    const slotMask = (this.slotMask = slots - 1);
    const firstSlotWord = (this.firstSlotWord = words.length - 2 * slots);
    words.fill(0, firstSlotWord);
    for (let record = 0; record < used; record += recordBytes(words[(record >> 2) + LENGTH_WORD])) {
      const hash = words[(record >> 2) + HASH_WORD];
      let slot = hash & slotMask;
      while (words[firstSlotWord + 2 * slot + 1] !== 0) slot = (slot + 1) & slotMask;
      words[firstSlotWord + 2 * slot] = hash;
      words[firstSlotWord + 2 * slot + 1] = record + HEADER_BYTES;
    }
  }
}
