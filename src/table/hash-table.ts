import { isIterable, typeError } from '../check';
import { backendOf, BackendOptions } from '../kernel/backend';
import type { Backend } from '../kernel/interfaces';
import { Key, keyError } from '../kernel/keys';
import type { Chunk } from './chunk';
import { highHalfOf, isNumberTag, makeTag, NUMBER } from './key-form';
import { KeyHasher } from './key-hasher';
import { LogIterator } from './log-iterator';
import { offsetOf, RecordLog } from './record-log';
import { NONE, SlotIndex } from './slot-index';

/** As many as an index of 4 GiB takes. */
const MAX_ENTRIES = 400_000_000;

function numberTag(key: number): number {
  if ((key | 0) === key) return makeTag(NUMBER, key >> 31);
  if (!Number.isSafeInteger(key)) throw keyError(key);
  return makeTag(NUMBER, Math.floor(key / 2 ** 32));
}

const readKey = <V>(chunk: Chunk<V>, at: number): Key => chunk.keyAt(at);
const readValue = <V>(chunk: Chunk<V>, at: number): V => chunk.valueAt(at);
const readEntry = <V>(chunk: Chunk<V>, at: number): [Key, V] => [chunk.keyAt(at), chunk.valueAt(at)];

/**
 * A `Map` for tens of millions of entries. Keys and numeric values live outside the JS heap, and it
 * grows a little at a time. Keys are equal as in `Map`, except that byte arrays compare by content.
 * Iteration is in the order of insertion, and follows changes as that of a `Map` does.
 */
export class HashTable<V = unknown> implements Iterable<[Key, V]> {
  private readonly hasher: KeyHasher;
  private index = new SlotIndex();
  private readonly log = new RecordLog<V>((tag, check, from, to) =>
    this.index.redirect(isNumberTag(tag) ? this.hasher.hashHalves(check, highHalfOf(tag)) : check, from, to)
  );

  constructor(entries?: Iterable<readonly [Key, V]> | null, options?: BackendOptions) {
    this.hasher = new KeyHasher(backendOf(options));
    if (entries === undefined || entries === null) return;
    if (!isIterable(entries)) throw typeError('entries', 'an iterable of [key, value] pairs', entries);
    for (const entry of entries) {
      if (!Array.isArray(entry)) throw typeError('an entry', 'a [key, value] pair', entry);
      this.set(entry[0], entry[1]);
    }
  }

  /** The backend that hashes the keys. */
  get backend(): Backend {
    return this.hasher.backend;
  }

  /** The number of entries. */
  get size(): number {
    return this.index.size;
  }

  /** The value stored under a key, or `undefined`. */
  get(key: Key): V | undefined {
    const reference = this.find(key);
    return reference === NONE ? undefined : this.log.chunkOf(reference).valueAt(offsetOf(reference));
  }

  /** Whether the table has an entry for a key. */
  has(key: Key): boolean {
    return this.find(key) !== NONE;
  }

  /** Stores a value under a copy of a key. A key that is already there keeps its place in the order. */
  set(key: Key, value: V): this {
    const reference = this.find(key);
    if (reference === NONE) this.add(key, value);
    else this.log.chunkOf(reference).setValue(offsetOf(reference), value);
    return this;
  }

  /** Removes the entry for a key, and returns whether there was one. */
  delete(key: Key): boolean {
    const reference = this.find(key);
    if (reference === NONE) return false;
    this.index.remove();
    this.log.delete(reference);
    this.index.trim();
    return true;
  }

  /** Removes every entry, and lets go of their memory. */
  clear(): void {
    this.index = new SlotIndex();
    this.log.clear();
  }

  /** The keys, each of the type that it was given as. A byte key comes as a new `Uint8Array`. */
  keys(): IterableIterator<Key> {
    return new LogIterator<V, Key>(this.log, readKey);
  }

  /** The values. */
  values(): IterableIterator<V> {
    return new LogIterator<V, V>(this.log, readValue);
  }

  /** The `[key, value]` pairs. */
  entries(): IterableIterator<[Key, V]> {
    return new LogIterator<V, [Key, V]>(this.log, readEntry);
  }

  /** The same as `entries`. */
  [Symbol.iterator](): IterableIterator<[Key, V]> {
    return this.entries();
  }

  /** Calls a function for each entry. */
  forEach(callback: (value: V, key: Key, table: this) => void, thisArg?: unknown): void {
    if (typeof callback !== 'function') throw typeError('callback', 'a function', callback);
    for (const entry of this.entries()) callback.call(thisArg, entry[1], entry[0], this);
  }

  /** Leaves the index at the key's entry, or where that would go. */
  private find(key: Key): number {
    if (typeof key === 'number') return this.findNumber(numberTag(key), key | 0);
    const { hasher } = this;
    const reference = this.findHashed(typeof key === 'string' ? hasher.hashString(key) : hasher.hashOther(key));
    return reference === NONE && this.index.crowded ? this.findHashed(hasher.rehash()) : reference;
  }

  private findNumber(tag: number, low: number): number {
    const { index, log } = this;
    let reference = index.first(this.hasher.hashHalves(low, highHalfOf(tag)));
    // With equal hashes and high halves, the low halves are equal too.
    while (reference !== NONE && log.chunkOf(reference).tagAt(offsetOf(reference)) !== tag) reference = index.next();
    return reference;
  }

  private findHashed(hash: number): number {
    const { index, log } = this;
    const { tag, words } = this.hasher;
    let reference = index.first(hash);
    while (reference !== NONE && !log.chunkOf(reference).holds(offsetOf(reference), tag, words)) {
      reference = index.next();
    }
    return reference;
  }

  private add(key: Key, value: V): void {
    const { index, hasher } = this;
    if (index.size >= MAX_ENTRIES) throw new RangeError(`the table is full: it holds ${MAX_ENTRIES} entries`);
    index.makeRoom();
    const tag = typeof key === 'number' ? numberTag(key) : hasher.tag;
    const check = typeof key === 'number' ? key | 0 : index.hash;
    index.insert(this.log.append(tag, check, hasher.words, value));
  }
}
