import * as abi from '../../kernel/abi/tally';
import type { TallyMemory } from '../../kernel/tally';
import { MAX_ITEM_BYTES } from '../io/buckets';

const MIN_SLOTS = 64;
const MAX_LOAD = 0.7;
/**
 * A full table keeps a summary of its hashes, with this many bits for each slot. It stays in the cache even when the
 * index is far too large to.
 */
const SUMMARY_BITS_PER_SLOT = 4;

/**
 * Counts distinct keys exactly, in a fixed amount of memory. Entries grow from the bottom of one area and an
 * open-addressed index of them from the top, so long keys and short ones both fill it.
 */
export class KeyTable {
  /** How many keys have come more than once. `reset` does not clear it. */
  repeated = 0;
  /** It is larger than `maxBytes`, so that an empty table can take any entry. */
  readonly area: Uint8Array;
  private readonly words: Int32Array;
  private readonly summary: Uint8Array;
  private slots = 0;

  static bytesFor(maxBytes: number): number {
    return maxBytes + MAX_ITEM_BYTES + summaryBytes(maxBytes / abi.SLOT_BYTES);
  }

  constructor(private readonly memory: TallyMemory, readonly format: number, readonly maxBytes: number) {
    this.area = memory.allocate(maxBytes + MAX_ITEM_BYTES);
    this.words = new Int32Array(memory.buffer, this.area.byteOffset, 2 * Math.floor(this.area.length / 8));
    this.summary = memory.allocate(summaryBytes(maxBytes / abi.SLOT_BYTES));
    this.reset(0);
  }

  /** The number of distinct keys. */
  get size(): number {
    return this.memory.get(abi.TABLE_SIZE);
  }

  /** Once one key has been refused, all new keys are. So each key is counted entirely here or entirely elsewhere. */
  get isFull(): boolean {
    return this.memory.get(abi.TABLE_SUMMARY) !== 0;
  }

  /** The addresses between which the entries lie, in the order in which they were added. */
  get entries(): [start: number, end: number] {
    return [this.area.byteOffset, this.memory.get(abi.TABLE_END)];
  }

  reset(expectedKeys: number): void {
    const { memory } = this;
    let slots = MIN_SLOTS;
    while (slots < 3 * expectedKeys && slots * abi.SLOT_BYTES < this.maxBytes / 8) slots *= 2;
    memory.set(abi.TABLE_END, this.area.byteOffset);
    memory.set(abi.TABLE_SIZE, 0);
    memory.set(abi.TABLE_SUMMARY, 0);
    this.clearIndex(slots);
  }

  /** Counts the kernel's run, and leaves the lists SELECTED and REFUSED. */
  countRun(selection: number): void {
    const { memory, format } = this;
    memory.kernel.screen();
    for (let next = 0; (next = memory.kernel.count(next, format, selection)) < memory.get(abi.CANDIDATES); ) {
      this.makeRoom(memory.get(abi.WANTED_BYTES));
    }
    this.repeated += memory.get(abi.REPEATS);
  }

  private makeRoom(bytes: number): void {
    const [start, end] = this.entries;
    // While the index doubles, the old one needs room beside the new one.
    const canDouble = end + bytes - start + 3 * this.slots * abi.SLOT_BYTES <= this.maxBytes;
    if (this.size === 0) this.memory.set(abi.TABLE_LIMIT, end + bytes);
    else if (canDouble) this.doubleIndex();
    else this.markFull();
  }

  private clearIndex(slots: number): void {
    const { memory, words } = this;
    const firstWord = words.length - 2 * slots;
    words.fill(0, firstWord);
    this.slots = slots;
    memory.set(abi.TABLE_INDEX, words.byteOffset + 4 * firstWord);
    memory.set(abi.TABLE_SLOT_MASK, slots - 1);
    memory.set(abi.TABLE_MAX_SIZE, slots * MAX_LOAD);
    memory.set(abi.TABLE_LIMIT, words.byteOffset + this.maxBytes - slots * abi.SLOT_BYTES);
  }

  /** Reading the old index in order fills the new one nearly in order, which avoids cache misses. */
  private doubleIndex(): void {
    const { words, slots } = this;
    const oldWord = words.length - 6 * slots;
    const firstWord = words.length - 4 * slots;
    const slotMask = 2 * slots - 1;
    words.copyWithin(oldWord, words.length - 2 * slots);
    this.clearIndex(2 * slots);
    for (let word = oldWord; word < firstWord; word += 2) {
      if (words[word + 1] === 0) continue;
      let slot = words[word] & slotMask;
      while (words[firstWord + 2 * slot + 1] !== 0) slot = (slot + 1) & slotMask;
      words[firstWord + 2 * slot] = words[word];
      words[firstWord + 2 * slot + 1] = words[word + 1];
    }
  }

  private markFull(): void {
    const { memory, words, summary, slots } = this;
    const mask = slots * SUMMARY_BITS_PER_SLOT - 1;
    summary.fill(0, 0, summaryBytes(slots));
    for (let word = words.length - 2 * slots; word < words.length; word += 2) {
      if (words[word + 1] !== 0) summary[(words[word] & mask) >> 3] |= 1 << (words[word] & 7);
    }
    memory.set(abi.TABLE_SUMMARY, summary.byteOffset);
    memory.set(abi.TABLE_SUMMARY_MASK, mask);
  }
}

function summaryBytes(slots: number): number {
  return Math.ceil((slots * SUMMARY_BITS_PER_SLOT) / 8);
}
