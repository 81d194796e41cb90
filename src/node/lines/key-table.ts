import { MAX_ITEM_BYTES } from '../io/buckets';
import { equalBytes } from '../io/copy';
import type { EntryFormat, KeyRun } from './entries';

/** Before each entry is its count, as a double. */
const COUNT_BYTES = 8;
/** A slot is a key's hash and the offset of its entry, which is never 0. */
const SLOT_BYTES = 8;
const MIN_SLOTS = 64;
const SUMMARY_BITS_PER_SLOT = 4;

/** Offsets are signed 32-bit integers. */
export const MAX_TABLE_BYTES = 2 ** 31 - 2 * MAX_ITEM_BYTES;

/**
 * Counts distinct keys exactly, in a fixed amount of memory. Entries grow from the bottom of one buffer and an
 * open-addressed index of them from the top, so long keys and short ones both fill it.
 */
export class KeyTable {
  /** The number of distinct keys. */
  size = 0;
  /** Once a key has been turned away, all new ones are. A key is thus counted either here or elsewhere. */
  isFull = false;
  /** Only there so that the compiler keeps the loads of `prefetch`. */
  prefetched = 0;
  readonly view: DataView;
  private readonly words: Int32Array;
  private used = 0;
  private slotMask = 0;
  private firstSlotWord = 0;
  /** The word of the empty slot at which `find` last gave up. */
  private vacantWord = 0;
  /** Once the table is full, a bit for each hash in it. The cache holds these long after it has lost the index. */
  private summary = new Int32Array(0);

  constructor(readonly format: EntryFormat, readonly maxBytes: number) {
    // The extra room, which costs nothing until it is touched, lets an empty table take any entry.
    const buffer = new ArrayBuffer(8 * Math.ceil((maxBytes + MAX_ITEM_BYTES) / 8));
    this.view = new DataView(buffer);
    this.words = new Int32Array(buffer);
    this.reset(0);
  }

  reset(expectedKeys: number): void {
    let slots = MIN_SLOTS;
    while (slots < 3 * expectedKeys && slots * SLOT_BYTES < this.maxBytes / 8) slots *= 2;
    this.size = this.used = 0;
    this.isFull = false;
    this.clearIndex(slots);
  }

  /**
   * Lists the keys of a run that are worth looking up, and returns their number. The others, which a full table is
   * sure to lack, go to `absent`. Loading the slots in a loop this tight makes their cache misses overlap.
   */
  prefetch({ columns: { hashes }, picked, count }: KeyRun, candidates: Int32Array, absent: Int32Array): number {
    const { words, slotMask, firstSlotWord, summary } = this;
    let found = 0;
    if (this.isFull) {
      const wordMask = summary.length - 1;
      for (let j = 0; j < count; j++) {
        const hash = hashes[2 * picked[j]];
        candidates[found] = absent[j - found] = j;
        found += (summary[(hash >>> 5) & wordMask] >>> hash) & 1;
      }
    } else {
      for (; found < count; found++) candidates[found] = found;
    }
    let sink = 0;
    for (let n = 0; n < found; n++) sink ^= words[firstSlotWord + 2 * (hashes[2 * picked[candidates[n]]] & slotMask)];
    this.prefetched = sink;
    return found;
  }

  /** The offset of the entry that has these very bytes as its key, or 0. */
  find(hash: number, text: DataView, start: number, length: number): number {
    const { words, slotMask, firstSlotWord, format, view } = this;
    for (let slot = hash & slotMask; ; slot = (slot + 1) & slotMask) {
      const word = firstSlotWord + 2 * slot;
      const entry = words[word + 1];
      if (entry === 0) {
        this.vacantWord = word;
        return 0;
      }
      if (words[word] !== hash || format.keyLength(view, entry) !== length) continue;
      if (equalBytes(text, start, length, view, format.keyStart(view, entry))) return entry;
    }
  }

  /** Adds the `j`th key of a run, which `find` has just missed. Returns false if there is no room. */
  insert(run: KeyRun, j: number, count: number): boolean {
    const { words, format, vacantWord } = this;
    const i = run.picked[j];
    const size = format.sizeOf(run.columns, i);
    const entry = this.used + COUNT_BYTES;
    const isCrowded = 2 * this.size > this.slotMask;
    // While the index doubles, the old one needs room beside the new one.
    const indexBytes = (this.slotMask + 1) * SLOT_BYTES * (isCrowded ? 3 : 1);
    if (this.size > 0 && entry + size + indexBytes > this.maxBytes) {
      this.close();
      return false;
    }
    this.view.setFloat64(this.used, count, true);
    format.write(run, j, size, this.view, entry);
    words[vacantWord] = run.columns.hashes[2 * i];
    words[vacantWord + 1] = entry;
    this.used = entry + size;
    this.size++;
    if (isCrowded) this.doubleIndex();
    return true;
  }

  countOf(entry: number): number {
    return this.view.getFloat64(entry - COUNT_BYTES, true);
  }

  /** Returns the new count. */
  increment(entry: number): number {
    const count = this.countOf(entry) + 1;
    this.view.setFloat64(entry - COUNT_BYTES, count, true);
    return count;
  }

  /** The entry that was added after this one, or after 0 the first. It is 0 after the last. */
  next(entry: number): number {
    const end = entry && this.format.endOf(this.view, entry);
    return end < this.used ? end + COUNT_BYTES : 0;
  }

  private close(): void {
    const { words, slotMask } = this;
    const length = ((slotMask + 1) * SUMMARY_BITS_PER_SLOT) / 32;
    const summary = (this.summary = this.summary.length === length ? this.summary.fill(0) : new Int32Array(length));
    for (let word = this.firstSlotWord; word < words.length; word += 2) {
      if (words[word + 1] !== 0) summary[(words[word] >>> 5) & (length - 1)] |= 1 << words[word];
    }
    this.isFull = true;
  }

  private clearIndex(slots: number): void {
    this.slotMask = slots - 1;
    this.firstSlotWord = this.words.length - 2 * slots;
    this.words.fill(0, this.firstSlotWord);
  }

  /** Going through the old index in order fills the new one nearly in order, which misses no cache. */
  private doubleIndex(): void {
    const { words } = this;
    const oldSlots = this.slotMask + 1;
    const oldWord = words.length - 6 * oldSlots;
    words.copyWithin(oldWord, this.firstSlotWord);
    this.clearIndex(2 * oldSlots);
    const { slotMask, firstSlotWord } = this;
    for (let word = oldWord; word < firstSlotWord; word += 2) {
      if (words[word + 1] === 0) continue;
      let slot = words[word] & slotMask;
      while (words[firstSlotWord + 2 * slot + 1] !== 0) slot = (slot + 1) & slotMask;
      words[firstSlotWord + 2 * slot] = words[word];
      words[firstSlotWord + 2 * slot + 1] = words[word + 1];
    }
  }
}
