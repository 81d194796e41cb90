import { exactHasher } from '../kernel/hashing/exact-hasher';
import type { Backend } from '../kernel/interfaces';
import { Key, keyError } from '../kernel/keys/keys';
import { highHalfOf, isInt32, isNumberTag, makeTag, NUMBER } from '../kernel/keys/exact-form';
import { KeyHasher } from './key-hasher';
import { offsetOf, RecordLog } from './record-log';
import { NONE, NOTED, PLAIN, SlotIndex } from './slot-index';

/** A little under three quarters of 2^29 slots, the largest index. */
export const MAX_ENTRIES = 400_000_000;

/**
 * A *note* is a copy of a value in an index slot (see `Entries`), with its sign bit flipped. A note of 0 means none, so
 * the only value that cannot have one is the rare -2^31.
 */
const SIGN = 1 << 31;

/** The tag and the check word hold all of a number key. */
const NO_WORDS = /* @__PURE__ */ new Int32Array(0);

export function valueOfNote(note: number): number {
  return note ^ SIGN;
}

/** Throws unless the key is a safe integer. */
export function numberTag(key: number): number {
  if ((key | 0) === key) return makeTag(NUMBER, key >> 31);
  if (!Number.isSafeInteger(key)) throw keyError(key);
  return makeTag(NUMBER, Math.floor(key / 2 ** 32));
}

/**
 * A table's log of records, and the two indexes that find them: one for numbers and one for other keys.
 * Where a key and its value are both 32-bit integers, the slot holds a copy of the value, called its note. No two such
 * keys share a hash, so the note answers a lookup without reading the record.
 */
export class Entries<V> {
  readonly hasher: KeyHasher;
  numbers = new SlotIndex(NOTED);
  others = new SlotIndex(PLAIN);
  readonly log = new RecordLog<V>((tag, check, from, to) => {
    if (isNumberTag(tag)) this.numbers.redirect(this.hashNumber(tag, check), from, to);
    else this.others.redirect(check, from, to);
  });

  constructor(backend: Backend | undefined) {
    this.hasher = new KeyHasher(backend);
  }

  get size(): number {
    return this.numbers.size + this.others.size;
  }

  get(key: Key): V | undefined {
    if (isInt32(key)) {
      const note = this.numbers.peek(this.hasher.hashInt32(key));
      if (note !== NONE) return valueOfNote(note) as unknown as V;
    }
    return this.valueAt(this.find(key));
  }

  valueAt(reference: number): V | undefined {
    return reference === NONE ? undefined : this.log.chunkOf(reference).valueAt(offsetOf(reference));
  }

  /**
   * The reference of a key's record, or NONE. It leaves the index's search at the key's entry, or where that would go.
   */
  find(key: Key): number {
    return typeof key === 'number' ? this.findNumber(numberTag(key), key | 0) : this.findOther(key);
  }

  setNumber(key: number, value: V): void {
    const tag = numberTag(key);
    this.store(this.numbers, this.findNumber(tag, key | 0), tag, key | 0, NO_WORDS, 0, value);
    this.numbers.annotate(isInt32(key) && isInt32(value) && !Object.is(value, -0) ? value ^ SIGN : NONE);
  }

  setOther(key: Exclude<Key, number>, value: V): void {
    const exact = exactHasher(this.hasher.backend);
    this.setHashed(exact.hash(key, this.hasher.seed), exact.tag, exact.words, 0, value);
  }

  /** Like `setOther`, for a key whose exact form is in `words` from `at` on. */
  setHashed(hash: number, tag: number, words: Int32Array, at: number, value: V): void {
    const reference = this.findHashed(hash, tag, words, at);
    this.store(this.others, reference, tag, this.others.hash, words, at, value);
  }

  /**
   * Like `find`, when the first entry with the key's hash, or NONE, is already known. That is nearly always the answer.
   */
  confirmNumber(first: number, key: number): number {
    if (first === NONE) return NONE;
    const tag = numberTag(key);
    return this.log.chunkOf(first).tagAt(offsetOf(first)) === tag ? first : this.findNumber(tag, key | 0);
  }

  /** The same for any other key. */
  confirmOther(first: number, hash: number, tag: number, words: Int32Array, at: number): number {
    const settled = first === NONE ? !this.others.crowded : this.holds(first, tag, words, at);
    return settled ? first : this.findHashed(hash, tag, words, at);
  }

  delete(key: Key): boolean {
    const reference = this.find(key);
    if (reference === NONE) return false;
    const index = typeof key === 'number' ? this.numbers : this.others;
    index.remove();
    this.log.delete(reference);
    index.trim();
    return true;
  }

  clear(): void {
    this.numbers = new SlotIndex(NOTED);
    this.others = new SlotIndex(PLAIN);
    this.log.clear();
  }

  hashNumber(tag: number, low: number): number {
    return this.hasher.hashHalves(low, highHalfOf(tag));
  }

  private findNumber(tag: number, low: number): number {
    const { numbers, log } = this;
    let reference = numbers.first(this.hashNumber(tag, low));
    // With equal hashes and high halves, the low halves are equal too.
    while (reference !== NONE && log.chunkOf(reference).tagAt(offsetOf(reference)) !== tag) reference = numbers.next();
    return reference;
  }

  private findOther(key: Exclude<Key, number>): number {
    const exact = exactHasher(this.hasher.backend);
    return this.findHashed(exact.hash(key, this.hasher.seed), exact.tag, exact.words, 0);
  }

  private findHashed(hash: number, tag: number, words: Int32Array, at: number): number {
    const reference = this.search(hash, tag, words, at);
    if (reference !== NONE || !this.others.crowded) return reference;
    return this.search(this.hasher.rehash(tag, words, at), tag, words, at);
  }

  private search(hash: number, tag: number, words: Int32Array, at: number): number {
    const { others } = this;
    let reference = others.first(hash);
    while (reference !== NONE && !this.holds(reference, tag, words, at)) reference = others.next();
    return reference;
  }

  private holds(reference: number, tag: number, words: Int32Array, at: number): boolean {
    return this.log.chunkOf(reference).holds(offsetOf(reference), tag, words, at);
  }

  private store(
    index: SlotIndex,
    reference: number,
    tag: number,
    check: number,
    words: Int32Array,
    at: number,
    value: V
  ): void {
    if (reference !== NONE) return this.log.chunkOf(reference).setValue(offsetOf(reference), value);
    if (this.size >= MAX_ENTRIES) throw new RangeError(`the table is full: it holds ${MAX_ENTRIES} entries`);
    index.makeRoom();
    index.insert(this.log.append(tag, check, words, at, value));
  }
}
