/** The number of positions on a ring. */
export const RING_SIZE = 2 ** 32;

/** A slot's tag is its owner's number, from 1, shifted left by one. This bit is set for a point and clear for a gap. */
const POINT = 1;
/** The tag of the gaps after the last point, whose position is the highest. */
const UNOWNED = 0;

/** The table is laid out at `IDEAL_LOAD` points a slot, and resized when its load leaves these bounds. */
const MIN_LOAD = 0.25;
const IDEAL_LOAD = 0.5;
const MAX_LOAD = 0.7;

/** Extra slots at the end, for the points that others push past the last home. */
const SPARE_SLOTS = 2;

/** Whether owner `a` comes before owner `b` at a position that both have. */
export type TieBreak = (a: number, b: number) => boolean;

function emptySlots(count: number): Uint32Array {
  const words = new Uint32Array(2 * count);
  for (let slot = 0; slot < words.length; slot += 2) words[slot] = RING_SIZE - 1;
  return words;
}

/** Copies a slot's position and owner into the gaps just before it. */
function fillGapsBefore(words: Uint32Array, slot: number): void {
  const position = words[slot];
  const tag = words[slot + 1] & ~POINT;
  for (let gap = slot - 2; gap >= 0 && !(words[gap + 1] & POINT); gap -= 2) {
    words[gap] = position;
    words[gap + 1] = tag;
  }
}

function fillAllGaps(words: Uint32Array): void {
  for (let slot = 0; slot < words.length; slot += 2) {
    if (words[slot + 1] & POINT) fillGapsBefore(words, slot);
  }
}

/**
 * A ring's points in order, with gaps between them. Scaling a point's position to the size of the table gives its
 * home slot. It lies there, or a little later if other points are in the way. Points are spread evenly, so finding,
 * inserting or removing one touches about one cache line. A gap holds a copy of the next point, so most searches end
 * at the first slot that they read.
 *
 * Positions are passed as signed 32-bit integers, which V8 does not box. A slot is known by its index in `words`.
 */
export class PointTable {
  size = 0;
  private homes = 0;
  /** How many points a resized table has yet to receive. Its gaps are filled only after the last, to save time. */
  private awaited = 0;
  /** A position and a tag for each slot. The last slot is always unowned, which ends every search. */
  private words = emptySlots(SPARE_SLOTS);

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

  /** 0 if the table is empty. */
  ownerAt(slot: number): number {
    return this.words[slot + 1] >> 1;
  }

  /** A slot that shows the first point at or clockwise of `position`. */
  find(position: number): number {
    const { words } = this;
    let slot = this.homeOf(position);
    while (words[slot] < position >>> 0) slot += 2;
    return words[slot + 1] === UNOWNED ? 0 : slot;
  }

  /** The next slot clockwise. It shows the same point again, or the next one. */
  next(slot: number): number {
    return this.words[slot + 3] === UNOWNED ? 0 : slot + 2;
  }

  /** Resizes for `size` points. Call it after removals and before insertions. Do not read until all are in. */
  fit(size: number, precedes: TieBreak): void {
    if (size >= MIN_LOAD * this.homes && size <= MAX_LOAD * this.homes) return;
    const old = this.words;
    const homes = Math.ceil(size / IDEAL_LOAD);
    this.words = emptySlots(homes + SPARE_SLOTS);
    this.homes = homes;
    this.awaited = size;
    this.size = 0;
    for (let slot = 0; slot < old.length; slot += 2) {
      if (old[slot + 1] & POINT) this.insert(old[slot] | 0, old[slot + 1] >> 1, precedes);
    }
  }

  insert(position: number, owner: number, precedes: TieBreak): void {
    const { words } = this;
    let slot = this.homeOf(position);
    for (; words[slot + 1] & POINT && words[slot] <= position >>> 0; slot += 2) {
      if (words[slot] === position >>> 0 && precedes(owner, this.ownerAt(slot))) break;
    }
    let gap = slot;
    while (words[gap + 1] & POINT) gap += 2;
    for (let i = gap - 1; i >= slot; i--) words[i + 2] = words[i];
    words[slot] = position;
    words[slot + 1] = (owner << 1) | POINT;
    if (this.awaited === 0) fillGapsBefore(words, slot);
    else if (--this.awaited === 0) fillAllGaps(words);
    this.size++;
    if (gap + 2 < words.length) return;
    // The last slot is taken, so the spare ones double.
    this.words = emptySlots(words.length - this.homes);
    this.words.set(words);
  }

  /** Removes a point that is in the table. */
  remove(position: number, owner: number): void {
    const { words } = this;
    let slot = this.find(position);
    while (words[slot + 1] !== ((owner << 1) | POINT)) slot += 2;
    let gap = slot;
    for (; words[gap + 3] & POINT && this.homeOf(words[gap + 2] | 0) <= gap; gap += 2) {
      words[gap] = words[gap + 2];
      words[gap + 1] = words[gap + 3];
    }
    words[gap + 1] &= ~POINT;
    fillGapsBefore(words, gap + 2);
    fillGapsBefore(words, slot);
    this.size--;
  }

  private homeOf(position: number): number {
    return ((position >>> 0) * (this.homes / RING_SIZE)) << 1;
  }
}
