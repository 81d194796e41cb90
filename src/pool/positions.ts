import { ABSENT, WideMap } from './wide-map';

/** With fewer members, a `Map` rehashes so often that deleted entries cannot pile up. */
const MIN_MEMBERS = 128;
/** One deletion in 2^4 is sampled. */
const SAMPLE_BITS = 4;
/** An item counts as *busy* once it has been sampled this often, which takes about 64 deletions of it. */
const BUSY_SAMPLES = 4;
/** V8 gives an object a hash of 21 bits, so a `WeakMap` much larger than this is very slow. */
const MAX_TALLIES = 2 ** 20;

/** What is known of an item whose deletion has been sampled. */
interface Tally {
  samples: number;
  /** The position of a busy item, or ABSENT. */
  position: number;
  /** Set only while the item is busy and present, so that a deleted object can be collected. */
  item: unknown;
}

function isObject(item: unknown): item is object {
  return typeof item === 'object' ? item !== null : typeof item === 'function';
}

/** The tallies of the latest samples, found by their items. */
class Tallies {
  size = 0;
  readonly busy: Tally[] = [];
  private readonly ofObjects = new WeakMap<object, Tally>();
  private readonly ofPrimitives = new Map<unknown, Tally>();

  /** The tally of an item, if it is busy. */
  ofBusy(item: unknown): Tally | undefined {
    const tally = this.busy.length > 0 ? this.of(item) : undefined;
    return tally?.samples === BUSY_SAMPLES ? tally : undefined;
  }

  count(item: unknown): void {
    let tally = this.of(item);
    if (tally === undefined) {
      tally = { samples: 0, position: ABSENT, item: undefined };
      if (isObject(item)) this.ofObjects.set(item, tally);
      else this.ofPrimitives.set(item, tally);
      this.size++;
    }
    if (++tally.samples === BUSY_SAMPLES) this.busy.push(tally);
  }

  private of(item: unknown): Tally | undefined {
    return isObject(item) ? this.ofObjects.get(item) : this.ofPrimitives.get(item);
  }
}

/**
 * The positions of the members that the pool does not hash itself.
 *
 * A `Map` alone will not do. V8 leaves each deleted entry in its hash chain until the next rehash, so deleting and
 * inserting one key over and over takes time in proportion to the size of the map. A `WeakMap` has no such fault, but is
 * half as fast. So this samples deletions to find the few busy items, and keeps their positions outside the map.
 */
export class Positions {
  private readonly map = new WideMap();
  private tallies: Tallies | undefined = undefined;
  private size = 0;
  /** The state of a random generator. Sampling at a fixed interval could miss the same item every time. */
  private dice = 0;

  /** The position, or ABSENT. */
  get(item: unknown): number {
    return this.tallies?.ofBusy(item)?.position ?? this.map.get(item);
  }

  /** The item must be absent. */
  add(item: unknown, position: number): void {
    const tally = this.tallies?.ofBusy(item);
    if (tally === undefined) {
      this.map.add(item, position);
    } else {
      tally.position = position;
      tally.item = item;
    }
    this.size++;
  }

  /** The item must be present. */
  update(item: unknown, position: number): void {
    const tally = this.tallies?.ofBusy(item);
    if (tally === undefined) this.map.update(item, position);
    else tally.position = position;
  }

  /** Deletes an item, and returns what `get` would have. */
  take(item: unknown): number {
    const tally = this.tallies?.ofBusy(item);
    const position = tally === undefined ? this.map.take(item) : tally.position;
    if (position === ABSENT) return ABSENT;
    this.size--;
    if (tally !== undefined) {
      tally.position = ABSENT;
      tally.item = undefined;
    } else if (this.roll()) {
      this.sample(item);
    }
    return position;
  }

  private roll(): boolean {
    this.dice = (Math.imul(this.dice, 0x2c9277b5) + 0x3c6ef35f) | 0;
    return this.dice >>> (32 - SAMPLE_BITS) === 0;
  }

  private sample(deleted: unknown): void {
    const { tallies, size } = this;
    // Starting afresh bounds the memory, and keeps ordinary items from becoming busy in the long run.
    if (tallies !== undefined && tallies.size >= Math.min(size >> SAMPLE_BITS, MAX_TALLIES)) {
      for (const { item, position } of tallies.busy) if (position !== ABSENT) this.map.add(item, position);
      this.tallies = undefined;
    }
    if (size >= MIN_MEMBERS) (this.tallies ??= new Tallies()).count(deleted);
  }
}
