// Finds the positions of the members that the pool does not hash itself.
//
// A plain `Map` will not do. V8 leaves each deleted entry in its hash chain until the next rehash, so deleting and
// inserting one key over and over takes time in proportion to the size of the map.

export const ABSENT = -1;

/** V8 gives an object a hash of 21 bits, and a `WeakMap` with more slots than that gets very slow. */
const WEAK_MAP_ENTRIES = 2 ** 20;
/** A `Map` throws at 2^24 entries, and counts deleted ones until they are half of those. */
const MAP_ENTRIES = 2 ** 23;
/** Keeps a tiny map from being swept at every deletion. */
const MIN_SWEEP = 16;

/** A map from members to their positions, with no limit on its size. */
export interface Positions<Item> {
  /** The position, or ABSENT. */
  get(item: Item): number;
  /** The item must be absent. */
  add(item: Item, position: number): void;
  /** The item must be present. */
  update(item: Item, position: number): void;
  /** Deletes an item, and returns what `get` would have. */
  take(item: Item): number;
}

/** For objects and functions. A `WeakMap` reuses the slot of a deleted key. */
export class ObjectPositions implements Positions<object> {
  private readonly map = new WeakMap<object, number>();
  private size = 0;
  /** Takes new items while `map` is full. */
  private overflow: ObjectPositions | undefined = undefined;

  get(item: object): number {
    return this.map.get(item) ?? this.overflow?.get(item) ?? ABSENT;
  }

  add(item: object, position: number): void {
    if (this.size === WEAK_MAP_ENTRIES) return (this.overflow ??= new ObjectPositions()).add(item, position);
    this.map.set(item, position);
    this.size++;
  }

  update(item: object, position: number): void {
    if (this.overflow === undefined || this.map.has(item)) this.map.set(item, position);
    else this.overflow.update(item, position);
  }

  take(item: object): number {
    const position = this.map.get(item);
    if (position === undefined) return this.overflow?.take(item) ?? ABSENT;
    this.map.delete(item);
    this.size--;
    return position;
  }
}

/**
 * For primitives, which a `WeakMap` refuses. A deleted key stays in the `Map` as ABSENT, ready to be inserted again,
 * until the deleted keys outnumber the others.
 */
export class PrimitivePositions implements Positions<unknown> {
  private readonly map = new Map<unknown, number>();
  private present = 0;
  /** Takes new items while `map` is full. */
  private overflow: PrimitivePositions | undefined = undefined;

  get(item: unknown): number {
    const position = this.map.get(item) ?? ABSENT;
    return position === ABSENT && this.overflow !== undefined ? this.overflow.get(item) : position;
  }

  add(item: unknown, position: number): void {
    if (this.map.size === MAP_ENTRIES && !this.map.has(item)) {
      return (this.overflow ??= new PrimitivePositions()).add(item, position);
    }
    this.map.set(item, position);
    this.present++;
  }

  update(item: unknown, position: number): void {
    if (this.overflow === undefined || (this.map.get(item) ?? ABSENT) !== ABSENT) this.map.set(item, position);
    else this.overflow.update(item, position);
  }

  take(item: unknown): number {
    const { map } = this;
    const position = map.get(item) ?? ABSENT;
    if (position === ABSENT) return this.overflow?.take(item) ?? ABSENT;
    map.set(item, ABSENT);
    if (map.size > 2 * --this.present + MIN_SWEEP) this.sweep();
    return position;
  }

  private sweep(): void {
    this.map.forEach((position, item, map) => position === ABSENT && map.delete(item));
  }
}
