/** The number of positions on a ring. */
export const RING_SIZE = 2 ** 32;

/** Owners are numbered from 1. */
const NO_OWNER = 0;

/** The table is laid out at `IDEAL_LOAD` points a slot, and again once it leaves these bounds. */
const MIN_LOAD = 0.25;
const IDEAL_LOAD = 0.5;
const MAX_LOAD = 0.7;

/** Room past the last home, for the points that are pushed off it. */
const SPARE_SLOTS = 4;

/** Whether owner `a` comes before owner `b` at a position that both have. */
export type TieBreak = (a: number, b: number) => boolean;

/**
 * A ring's points in order, with gaps between them. A point's home is the slot as far through the table
 * as the point is round the ring, and it lies there or in the unbroken run after. Points are uniform, so
 * runs are short, and finding, inserting or removing one touches about one cache line.
 *
 * Positions are passed as signed 32-bit integers, which V8 does not box. A slot is known by its index in `words`.
 */
export class PointTable {
  size = 0;
  private homes = 0;
  /** A position and an owner for each slot. The last slot is always empty, which ends every run. */
  private words = new Uint32Array(2 * SPARE_SLOTS);

  clone(): PointTable {
    const copy = new PointTable();
    copy.size = this.size;
    copy.homes = this.homes;
    copy.words = this.words.slice();
    return copy;
  }

  positionAt(slot: number): number {
    return this.words[slot];
  }

  ownerAt(slot: number): number {
    return this.words[slot + 1];
  }

  /** The slot of the first point at or clockwise of `position`. Without points, it is an empty one. */
  find(position: number): number {
    const { words } = this;
    for (let slot = this.homeOf(position); slot < words.length; slot += 2) {
      if (words[slot] >= position >>> 0 && words[slot + 1] !== NO_OWNER) return slot;
    }
    return this.size === 0 ? 0 : this.next(words.length - 2);
  }

  /** The slot of the next point clockwise. The table must have one. */
  next(slot: number): number {
    const { words } = this;
    do slot = slot + 2 < words.length ? slot + 2 : 0;
    while (words[slot + 1] === NO_OWNER);
    return slot;
  }

  /** Prepares for holding `size` points, at least as many as now. Call it before inserting and after removing. */
  fit(size: number, precedes: TieBreak): void {
    if (size >= MIN_LOAD * this.homes && size <= MAX_LOAD * this.homes) return;
    const old = this.words;
    const homes = Math.ceil(size / IDEAL_LOAD);
    this.words = new Uint32Array(2 * (homes + SPARE_SLOTS));
    this.homes = homes;
    this.size = 0;
    for (let slot = 0; slot < old.length; slot += 2) {
      if (old[slot + 1] !== NO_OWNER) this.insert(old[slot] | 0, old[slot + 1], precedes);
    }
  }

  insert(position: number, owner: number, precedes: TieBreak): void {
    const { words } = this;
    let slot = this.homeOf(position);
    for (; words[slot + 1] !== NO_OWNER && words[slot] <= position >>> 0; slot += 2) {
      if (words[slot] === position >>> 0 && precedes(owner, words[slot + 1])) break;
    }
    // Each point in the rest of the run moves up a slot.
    for (; owner !== NO_OWNER; slot += 2) {
      const pushedPosition = words[slot] | 0;
      const pushedOwner = words[slot + 1];
      words[slot] = position;
      words[slot + 1] = owner;
      position = pushedPosition;
      owner = pushedOwner;
    }
    this.size++;
    if (slot < words.length) return;
    this.words = new Uint32Array(words.length + 2 * Math.max(SPARE_SLOTS, words.length / 2 - this.homes));
    this.words.set(words);
  }

  /** Removes a point that is in the table. */
  remove(position: number, owner: number): void {
    const { words } = this;
    let slot = this.find(position);
    while (words[slot + 1] !== owner) slot += 2;
    for (; words[slot + 3] !== NO_OWNER && this.homeOf(words[slot + 2] | 0) <= slot; slot += 2) {
      words[slot] = words[slot + 2];
      words[slot + 1] = words[slot + 3];
    }
    words[slot] = 0;
    words[slot + 1] = NO_OWNER;
    this.size--;
  }

  private homeOf(position: number): number {
    return ((position >>> 0) * (this.homes / RING_SIZE)) << 1;
  }
}
