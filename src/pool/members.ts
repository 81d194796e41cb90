import { exactHasher } from '../kernel/hashing/exact-hasher';
import type { Backend } from '../kernel/interfaces';
import { KeyHasher } from '../table/key-hasher';
import { isInt32, MAX_KEY_BYTES } from '../kernel/keys/exact-form';
import { NONE, PLAIN, SlotIndex } from '../table/slot-index';
import { Positions } from './positions';
import { ABSENT } from './wide-map';

/** V8 aborts the process when an array grows past about twice this. */
const MAX_MEMBERS = 2 ** 26;
/** `Map` reuses the hash that V8 stores in a string, so the index is faster only for short strings in a large pool. */
const LARGE_POOL = 2 ** 16;
const SHORT_STRING = 96;
/** V8 hashes a longer string by its length alone, so a `Map` of them takes quadratic time. */
const LONGEST_MAP_STRING = 16383;

/**
 * Distinct values in an array without gaps, and the position of each. Numbers and some strings are found through
 * the hash table's index, where a reference is a position plus 1. The rest go to `Positions`, since only the runtime
 * can hash an object's identity.
 */
export class Members<T> {
  readonly items: T[] = [];
  readonly hasher: KeyHasher;
  /** Counts deletions. While it is unchanged, an iterator need not check that a member is still here. */
  removals = 0;
  private readonly index = new SlotIndex(PLAIN);
  private readonly others = new Positions();
  /** The hash of each indexed member by position, so that moving one does not read it. */
  private hashes = new Int32Array(16);
  private large = false;
  /** No two 32-bit integers share a hash, so while nothing else is indexed, an equal hash proves a match. */
  private onlyInt32 = true;

  constructor(backend: Backend | undefined) {
    this.hasher = new KeyHasher(backend);
  }

  positionOf(item: T): number {
    return this.isIndexed(item) ? this.find(item) - 1 : this.others.get(item);
  }

  add(item: T): boolean {
    const { items } = this;
    const indexed = this.isIndexed(item);
    if (indexed ? this.find(item) !== NONE : this.others.get(item) !== ABSENT) return false;
    if (items.length >= MAX_MEMBERS) throw new RangeError(`the pool is full: it holds ${MAX_MEMBERS} members`);
    if (items.length === this.hashes.length) this.resizeHashes(2 * items.length);
    if (indexed) this.enter(item, items.length);
    else this.others.add(item, items.length);
    // As in a Set, -0 becomes 0.
    items.push(Object.is(item, -0) ? (0 as unknown as T) : item);
    if (items.length === LARGE_POOL) this.setLarge(true);
    return true;
  }

  delete(item: T): boolean {
    const indexed = this.isIndexed(item);
    const position = indexed ? this.find(item) - 1 : this.others.take(item);
    if (position === ABSENT) return false;
    if (indexed) this.index.remove();
    this.fillGap(position);
    return true;
  }

  deleteAt(position: number): T {
    const item = this.items[position];
    if (this.isIndexed(item)) this.leave(position);
    else this.others.take(item);
    this.fillGap(position);
    return item;
  }

  private isIndexed(item: unknown): boolean {
    // V8 hashes a bigint by its low 64 bits alone.
    if (typeof item === 'bigint') return BigInt.asIntN(64, item) !== item;
    if (typeof item !== 'string') return typeof item === 'number' && !Number.isNaN(item);
    const { length } = item;
    return length <= SHORT_STRING ? this.large : length > LONGEST_MAP_STRING && length <= MAX_KEY_BYTES / 2;
  }

  /** Returns the item's reference or NONE. It leaves the index's search at the item's entry, or where that would go. */
  private find(item: T): number {
    const { hasher } = this;
    if (typeof item !== 'number') {
      const text = typeof item === 'string' ? item : (item as unknown as bigint).toString(16);
      const reference = this.findHashed(item, hasher.hashExact(text));
      if (reference !== NONE || !this.index.crowded) return reference;
      const { tag, words } = exactHasher(hasher.backend);
      return this.findHashed(item, hasher.rehash(tag, words, 0));
    }
    if (!isInt32(item)) return this.findHashed(item, hasher.hashDouble(item as unknown as number));
    const hash = hasher.hashInt32(item);
    return this.onlyInt32 ? this.index.first(hash) : this.findHashed(item, hash);
  }

  private findHashed(item: T, hash: number): number {
    const { index, items } = this;
    let reference = index.first(hash);
    while (reference !== NONE && items[reference - 1] !== item) reference = index.next();
    return reference;
  }

  /** Indexes the item that `find` has just missed. */
  private enter(item: T, position: number): void {
    const { index } = this;
    index.makeRoom();
    index.insert(position + 1);
    this.hashes[position] = index.hash;
    if (!isInt32(item)) this.onlyInt32 = false;
  }

  /** Removes the member at a position from the index. */
  private leave(position: number): void {
    const { index } = this;
    let reference = index.first(this.hashes[position]);
    while (reference !== position + 1) reference = index.next();
    index.remove();
  }

  /** Moves the last member to the position of a deleted one. */
  private fillGap(gap: number): void {
    const { items, hashes } = this;
    const item = items.pop() as T;
    const last = items.length;
    this.removals++;
    if (gap < last) {
      items[gap] = item;
      if (this.isIndexed(item)) this.index.redirect((hashes[gap] = hashes[last]), last + 1, gap + 1);
      else this.others.update(item, gap);
    }
    if (last < hashes.length >> 3) this.shrink();
  }

  private shrink(): void {
    if (this.items.length < LARGE_POOL / 4) this.setLarge(false);
    if (this.hashes.length > 256) this.resizeHashes(this.hashes.length / 2);
    this.index.trim();
  }

  private resizeHashes(length: number): void {
    const hashes = new Int32Array(length);
    hashes.set(this.hashes.subarray(0, this.items.length));
    this.hashes = hashes;
  }

  /** Moves the short strings from the map to the index, or back. */
  private setLarge(large: boolean): void {
    if (large === this.large) return;
    this.items.forEach((item, position) => {
      if (typeof item !== 'string' || item.length > SHORT_STRING) return;
      if (large) {
        this.find(item);
        this.enter(item, position);
        this.others.take(item);
      } else {
        this.others.add(item, position);
        this.leave(position);
      }
    });
    this.large = large;
  }
}
