import { isIterable, typeError } from '../check';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import { backendOf, BackendOptions } from '../kernel/backend';
import type { Backend } from '../kernel/interfaces';
import { checkAnswerCount } from '../kernel/keys/answers';
import { checkBatch, forEachList, isList, knownLength } from '../kernel/keys/batch';
import type { Key } from '../kernel/keys/keys';
import { Results } from '../kernel/results';
import { findAll, PresenceAnswers, setAll, ValueAnswers } from './batches';
import type { Chunk } from './chunk';
import { Entries } from './entries';
import { LogIterator } from './log-iterator';
import { QUEUE_FROM, SetQueue } from './set-queue';
import { NONE } from './slot-index';

/** The pairs are built on the JS heap, and running out of heap ends the process. This many take about 2 GB. */
const MAX_JSON_ENTRIES = 2 ** 24;
/** The longest string that V8 makes. */
const MAX_JSON_KEY_BYTES = 2 ** 29;

/** Keeps the constructor from inferring the key type, so that a table made from strings still takes other keys. */
type NoInfer<T> = [T][T extends unknown ? 0 : never];

/** An array, a typed array or another iterable. A string is one key or value, and not a list of characters. */
type Many<T> = Iterable<T> & object;

function countError(keys: number | string, values: number): RangeError {
  return new RangeError(`values must have one item for each key, got ${values} for ${keys} keys`);
}

const readKey = <V>(chunk: Chunk<V>, at: number): Key => chunk.keyAt(at);
const readValue = <V>(chunk: Chunk<V>, at: number): V => chunk.valueAt(at);
const readEntry = <V>(chunk: Chunk<V>, at: number): [Key, V] => [chunk.keyAt(at), chunk.valueAt(at)];

/**
 * A `Map` for tens of millions of entries. Keys and numeric values live outside the JS heap, and it
 * grows a little at a time. Keys are equal as in `Map`, except that byte arrays compare by content.
 * Iteration is in the order of insertion, and follows changes as that of a `Map` does.
 * @typeParam V The type of the values.
 * @typeParam K The type of the keys, which is any key unless you name it.
 * @example
 * const ages = new HashTable<number, string>().setMany(['Ada', 'Alan'], [36, 41]);
 * ages.getMany(['Alan', 'Grace']); // [41, undefined]
 */
export class HashTable<V = unknown, K extends Key = Key> implements Iterable<[K, V]> {
  /** @internal */
  private readonly stored!: Entries<V>;
  /** @internal */
  private queue: SetQueue<V> | undefined;

  constructor(entries?: Iterable<readonly [NoInfer<K>, V]> | null, options?: BackendOptions) {
    hide(this, { stored: new Entries(backendOf(options)), queue: undefined });
    if (entries === undefined || entries === null) return;
    if (!isIterable(entries)) throw typeError('entries', 'an iterable of [key, value] pairs', entries);
    for (const entry of entries) {
      if (!Array.isArray(entry)) throw typeError('an entry', 'a [key, value] pair', entry);
      this.set(entry[0], entry[1]);
    }
  }

  /** The backend that hashes the keys. */
  get backend(): Backend {
    return this.stored.hasher.backend;
  }

  /** The number of entries. */
  get size(): number {
    return this.settled().size;
  }

  /** The value stored under a key, or `undefined`. */
  get(key: K): V | undefined {
    return this.settled().get(key);
  }

  /** Whether the table has an entry for a key. */
  has(key: K): boolean {
    return this.settled().find(key) !== NONE;
  }

  /** Stores a value under a copy of a key. A key that is already there keeps its place in the order. */
  set(key: K, value: V): this {
    if (typeof key !== 'number') this.settled().setOther(key as Exclude<Key, number>, value);
    else if (typeof value !== 'number' || !this.enqueue(key, value)) this.settled().setNumber(key, value);
    return this;
  }

  /** What `get` gives for each key, in order. On a large table it is several times faster than a loop. */
  getMany(keys: Many<K>): (V | undefined)[] {
    const values = new Array<V | undefined>(checkAnswerCount(knownLength(keys)));
    let total = 0;
    forEachList(keys, (list) => {
      checkAnswerCount(total + list.length);
      findAll(this.settled(), list, new ValueAnswers(this.stored, values, total));
      total += list.length;
    });
    return values;
  }

  /** 1 for each key that has an entry and 0 for each that has none, in order. */
  hasMany(keys: Many<K>): Uint8Array {
    const answers = new Results(Uint8Array, knownLength(keys));
    let total = 0;
    forEachList(keys, (list) => {
      findAll(this.settled(), list, new PresenceAnswers(answers.reserve(total + list.length), total));
      total += list.length;
    });
    return answers.finish(total);
  }

  /**
   * Calls `set` for each key in order, with the value at the same index.
   *
   * @throws RangeError if the numbers of keys and values differ. If the keys are an array, nothing is stored then.
   * @throws At an invalid key. Keys before it may have been stored.
   */
  setMany(keys: Many<K>, values: Many<V>): this {
    if (!isIterable(values)) throw typeError('values', 'an array or iterable with one value for each key', values);
    const list = isList(values) ? (values as ArrayLike<V>) : Array.from(values);
    if (isList(checkBatch(keys)) && knownLength(keys) !== list.length) throw countError(knownLength(keys), list.length);
    let total = 0;
    forEachList(keys, (some) => {
      if (total + some.length > list.length) throw countError(`at least ${total + some.length}`, list.length);
      setAll(this.settled(), some, list, total);
      total += some.length;
    });
    if (total < list.length) throw countError(total, list.length);
    return this;
  }

  /** Removes the entry for a key, and returns whether there was one. */
  delete(key: K): boolean {
    return this.settled().delete(key);
  }

  /** Removes every entry, and frees their memory. */
  clear(): void {
    this.settled().clear();
  }

  /** The keys, each of the type that it was given as. A byte key comes as a new `Uint8Array`. */
  keys(): IterableIterator<K> {
    return this.iterate(readKey) as IterableIterator<K>;
  }

  /** The values. */
  values(): IterableIterator<V> {
    return this.iterate(readValue);
  }

  /** The `[key, value]` pairs. */
  entries(): IterableIterator<[K, V]> {
    return this.iterate(readEntry) as IterableIterator<[K, V]>;
  }

  /** The same as `entries`. */
  [Symbol.iterator](): IterableIterator<[K, V]> {
    return this.entries();
  }

  /** Calls a function for each entry. */
  forEach(callback: (value: V, key: K, table: this) => void, thisArg?: unknown): void {
    if (typeof callback !== 'function') throw typeError('callback', 'a function', callback);
    for (const entry of this.entries()) callback.call(thisArg, entry[1], entry[0], this);
  }

  /**
   * The `[key, value]` pairs, which the constructor takes back.
   * @throws TypeError at a bigint or byte key, which JSON cannot carry.
   * @throws RangeError past 2^24 entries or 512 MiB of keys.
   */
  toJSON(): [K, V][] {
    const { size, log } = this.settled();
    const { keyBytes } = log;
    if (size > MAX_JSON_ENTRIES || keyBytes > MAX_JSON_KEY_BYTES) {
      const excess = size > MAX_JSON_ENTRIES ? `${size} entries` : `${keyBytes} bytes of keys`;
      throw new RangeError(
        `JSON takes at most ${MAX_JSON_ENTRIES} entries and ${MAX_JSON_KEY_BYTES} bytes of keys, and the table has ` +
          `${excess}: iterate over it, and write one entry at a time`
      );
    }
    return Array.from(this, (entry) => {
      if (typeof entry[0] === 'string' || typeof entry[0] === 'number') return entry;
      throw typeError('a key in JSON', 'a string or a number', entry[0]);
    });
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['size', 'backend']);
  }

  /** @internal The entries, with every `set` so far applied. */
  private settled(): Entries<V> {
    const { queue } = this;
    if (queue !== undefined && queue.count > 0) queue.flush();
    return this.stored;
  }

  /** @internal */
  private enqueue(key: number, value: number): boolean {
    return this.stored.numbers.size >= QUEUE_FROM && (this.queue ??= new SetQueue(this.stored)).offer(key, value);
  }

  /** @internal */
  private iterate<Item>(read: (chunk: Chunk<V>, at: number) => Item): IterableIterator<Item> {
    return new LogIterator(() => this.settled().log, read);
  }
}
