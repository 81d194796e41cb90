import type { Key } from '../kernel/keys/keys';
import { FLAG_A, FLAG_B, highHalfOf, isNumberTag, unpackKey, wordCountOf } from '../kernel/keys/exact-form';

// The layout of a record, in words. A record has an even number of words, so that its value is aligned as a double.
/** A double, or with BOXED an index into `boxes`. */
const VALUE = 0;
const TAG = 2;
/** The low half of a number key, or the hash of any other key. */
const CHECK = 3;
const KEY = 4;

const DELETED = FLAG_A;
const BOXED = FLAG_B;

/** A record that has been moved ends with its serial number, a double. */
export const SERIAL_WORDS = 2;

/** The length in words of a new record. */
export function recordWords(tag: number): number {
  return isNumberTag(tag) ? KEY : KEY + ((wordCountOf(tag) + 1) & ~1);
}

/**
 * A block of a table's records, oldest first. `at` is the index of a record's first word. A record's *serial number* is
 * the count of all the words appended to the table before it, and never changes.
 */
export class Chunk<V> {
  readonly words: Int32Array;
  private readonly doubles: Float64Array;
  /** The values that are not numbers. */
  private readonly boxes: (V | undefined)[] = [];

  /** The first record that is not deleted, and the end of the last record. */
  start = 0;
  end = 0;
  /** The count and the size of the records that are not deleted. */
  liveCount = 0;
  liveWords = 0;
  /** Set once the records have moved or been cleared, so that an iterator in this chunk looks for its place again. */
  retired = false;

  /** `trailer` is 0 for a chunk of new records and SERIAL_WORDS for a chunk of moved ones. */
  constructor(readonly id: number, capacity: number, readonly firstSerial: number, private readonly trailer: number) {
    const buffer = new ArrayBuffer(capacity * 4);
    this.words = new Int32Array(buffer);
    this.doubles = new Float64Array(buffer);
  }

  /** The room that the live records need in another chunk. */
  get movedWords(): number {
    return this.liveWords + this.liveCount * (SERIAL_WORDS - this.trailer);
  }

  /** The words that the keys of the live records take. */
  get keyWords(): number {
    return this.liveWords - this.liveCount * (KEY + this.trailer);
  }

  after(at: number): number {
    return at + recordWords(this.words[at + TAG]) + this.trailer;
  }

  /** The first live record from `at` on, or `end`. */
  liveFrom(at: number): number {
    while (at < this.end && this.words[at + TAG] & DELETED) at = this.after(at);
    return at;
  }

  serialAt(at: number): number {
    return this.trailer ? this.doubles[(this.after(at) >> 1) - 1] : this.firstSerial + at;
  }

  tagAt(at: number): number {
    return this.words[at + TAG] & ~BOXED;
  }

  checkAt(at: number): number {
    return this.words[at + CHECK];
  }

  /** Whether a record has the key whose words are those of `key` from `keyAt` on. */
  holds(at: number, tag: number, key: Int32Array, keyAt: number): boolean {
    if (this.tagAt(at) !== tag) return false;
    const { words } = this;
    for (let i = 0, count = wordCountOf(tag); i < count; i++) if (words[at + KEY + i] !== key[keyAt + i]) return false;
    return true;
  }

  keyAt(at: number): Key {
    const tag = this.tagAt(at);
    if (!isNumberTag(tag)) return unpackKey(tag, this.words, at + KEY);
    const low = this.checkAt(at);
    return highHalfOf(tag) === low >> 31 ? low : highHalfOf(tag) * 2 ** 32 + (low >>> 0);
  }

  valueAt(at: number): V {
    const value = this.words[at + TAG] & BOXED ? this.boxes[this.words[at + VALUE]] : this.doubles[at >> 1];
    return value as V;
  }

  setValue(at: number, value: V): void {
    const { words } = this;
    // A boxed record stays boxed. Otherwise setting a number and an object in turn would add a box each time.
    if (words[at + TAG] & BOXED) {
      this.boxes[words[at + VALUE]] = value;
    } else if (typeof value === 'number') {
      this.doubles[at >> 1] = value;
    } else {
      words[at + VALUE] = this.boxes.push(value) - 1;
      words[at + TAG] |= BOXED;
    }
  }

  /** Adds a record whose key's words, if it has any, are those of `key` from `keyAt` on. */
  append(tag: number, check: number, key: Int32Array, keyAt: number, value: V): number {
    const { words, end: at } = this;
    const length = recordWords(tag) + this.trailer;
    words[at + TAG] = tag;
    words[at + CHECK] = check;
    if (!isNumberTag(tag))
      for (let i = 0, count = wordCountOf(tag); i < count; i++) words[at + KEY + i] = key[keyAt + i];
    this.setValue(at, value);
    this.end = at + length;
    this.liveWords += length;
    this.liveCount++;
    return at;
  }

  /** Adds a copy of another chunk's record. */
  adopt(source: Chunk<V>, at: number): number {
    const to = this.append(source.tagAt(at), source.checkAt(at), source.words, at + KEY, source.valueAt(at));
    this.doubles[(this.end >> 1) - 1] = source.serialAt(at);
    return to;
  }

  delete(at: number): void {
    const { words } = this;
    if (words[at + TAG] & BOXED) this.boxes[words[at + VALUE]] = undefined;
    words[at + TAG] |= DELETED;
    this.liveWords -= this.after(at) - at;
    this.liveCount--;
    if (at === this.start) this.start = this.liveFrom(at);
  }
}
