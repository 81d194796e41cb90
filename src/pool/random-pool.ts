import { checkInteger, checkOptions, isIterable, typeError } from '../check';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import type { BackendOptions } from '../kernel/backend';
import type { Backend } from '../kernel/interfaces';
import { Draws, drawsFor } from './draws';
import { Members } from './members';
import { ABSENT } from './wide-map';

/** The options of a `RandomPool`. With neither `seed` nor `random`, its draws differ from run to run. */
export interface RandomPoolOptions extends BackendOptions {
  /** From 0 to 2^32 - 1. The same seed and the same calls give the same draws everywhere. */
  seed?: number;
  /** Used in place of the pool's own generator. Like `Math.random`, it returns a number in [0, 1). */
  random?: () => number;
}

function swap<T>(items: T[], a: number, b: number): void {
  const item = items[a];
  items[a] = items[b];
  items[b] = item;
}

/**
 * A set of any values, equal as in `Set`, that inserts, deletes and draws a random member in O(1).
 * @example
 * const servers = new RandomPool(['a', 'b', 'c']);
 * servers.getRandom(); // 'a', 'b' or 'c'
 */
export class RandomPool<T = unknown> implements Iterable<T> {
  /** @internal */
  private members!: Members<T>;
  /** @internal */
  private readonly draws!: Draws;

  constructor(items?: Iterable<T> | null, options: RandomPoolOptions = {}) {
    const { seed, random, backend } = checkOptions(options, ['seed', 'random', 'backend']);
    hide(this, { draws: drawsFor(seed, random), members: new Members(backend) });
    if (items === undefined || items === null) return;
    if (!isIterable(items)) throw typeError('items', 'an array or another iterable object', items);
    for (const item of items) this.members.add(item);
  }

  /** The backend that hashes strings. */
  get backend(): Backend {
    return this.members.hasher.backend;
  }

  /** The number of members. */
  get size(): number {
    return this.members.items.length;
  }

  /** Adds a member, and returns whether it was new. */
  insert(item: T): boolean {
    return this.members.add(item);
  }

  /** Removes a member, and returns whether it was there. The last member takes its place. */
  delete(item: T): boolean {
    return this.members.delete(item);
  }

  /** Whether a value is a member. */
  has(item: T): boolean {
    return this.members.positionOf(item) !== ABSENT;
  }

  /** A member, each equally likely, or `undefined` if there is none. */
  getRandom(): T | undefined {
    const { items } = this.members;
    return items.length === 0 ? undefined : items[this.draws.below(items.length)];
  }

  /** Like `getRandom`, and removes that member. */
  popRandom(): T | undefined {
    if (this.size === 0) return undefined;
    return this.members.deleteAt(this.draws.below(this.size));
  }

  /**
   * `n` distinct members in random order, in O(n).
   *
   * @throws RangeError if the pool has fewer than `n` members.
   */
  sample(n: number): T[] {
    const { items } = this.members;
    checkInteger('n', n, 0, items.length);
    // Takes the first steps of a Fisher-Yates shuffle, and then undoes them. It draws first, since `random` may throw.
    const picks: number[] = [];
    for (let i = 0; i < n; i++) picks.push(i + this.draws.below(items.length - i));
    for (let i = 0; i < n; i++) swap(items, i, picks[i]);
    const sample = items.slice(0, n);
    for (let i = n - 1; i >= 0; i--) swap(items, i, picks[i]);
    return sample;
  }

  /** Removes every member. It does not restart the random generator. */
  clear(): void {
    this.members = new Members(this.backend);
  }

  /** Visits each member that is there when the loop starts, unless it has been deleted since. */
  *[Symbol.iterator](): IterableIterator<T> {
    const { members } = this;
    const { removals } = members;
    // Walks a copy, since a deletion could move the last member to a place that the loop has passed.
    for (const item of members.items.slice()) {
      if ((this.members === members && members.removals === removals) || this.has(item)) yield item;
    }
  }

  /** The members, as an array that the constructor accepts. */
  toJSON(): T[] {
    return this.members.items.slice();
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['size', 'backend']);
  }
}
