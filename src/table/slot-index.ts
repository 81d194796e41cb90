/** The reference that stands for no entry, and marks an empty slot. */
export const NONE = 0;

const MIN_BITS = 3;
/** While the index is resized, each lookup moves the entries of this many home slots. */
const HOMES_PER_STEP = 128;
/** So many keys with one 32-bit hash are no accident. */
const CROWD = 8;

/** Two words a slot: a hash and a reference. */
function allocate(bits: number): Int32Array {
  return new Int32Array(2 << bits);
}

/** The word at which the search for a hash starts. Top bits keep the order of hashes at every size. */
function homeOf(hash: number, shift: number): number {
  return (hash >>> shift) << 1;
}

/**
 * Maps 32-bit hashes to references by linear probing, and leaves the comparing of keys to its owner:
 * `first` and `next` stop at each entry with a hash, and `insert` and `remove` act where they stopped.
 *
 * A resize sweeps through the hashes in order. Those that it has passed are served by the new slots and
 * the others by the old, so a lookup searches one array, and the sweep reads and writes sequentially.
 */
export class SlotIndex {
  size = 0;
  /** Whether keys were made to collide. The owner then turns to a hash that cannot be steered. */
  crowded = false;
  /** The hash last given to `first`. */
  hash = 0;

  private slots = allocate(MIN_BITS);
  private shift = 32 - MIN_BITS;
  private resized: Int32Array | undefined = undefined;
  private resizedShift = 0;
  /** The entries whose home in `slots` is below this word are in `resized`. */
  private swept = 0;

  /** Where the search stands. */
  private searched = this.slots;
  private at = 0;
  private matches = 0;

  /** The reference of the first entry with this hash, or NONE. */
  first(hash: number): number {
    this.hash = hash;
    this.matches = 0;
    if (this.resized === undefined) return this.scan(this.slots, homeOf(hash, this.shift), hash);
    return this.sweepAndScan(this.resized, hash);
  }

  /** The reference of the next entry with the same hash, or NONE. */
  next(): number {
    if (++this.matches >= CROWD) this.crowded = true;
    return this.scan(this.searched, (this.at + 2) & (this.searched.length - 1), this.hash);
  }

  /** Call before `insert`, and before changing anything else, since allocating may fail. */
  makeRoom(): void {
    // Three quarters of the slots.
    if (this.size >= (this.slots.length >> 3) * 3) this.resize(this.shift - 1);
  }

  /** Adds an entry with the hash whose search has just given NONE. */
  insert(reference: number): void {
    const { searched, at } = this;
    searched[at] = this.hash;
    searched[at + 1] = reference;
    this.size++;
  }

  /** Removes the entry just found. Later ones shift back into the gap, so no tombstones pile up. */
  remove(): void {
    const slots = this.searched;
    const shift = this.shiftOf(slots);
    const mask = slots.length - 1;
    let gap = this.at;
    for (let at = (gap + 2) & mask; slots[at + 1] !== NONE; at = (at + 2) & mask) {
      if (((at - homeOf(slots[at], shift)) & mask) < ((at - gap) & mask)) continue;
      slots[gap] = slots[at];
      slots[gap + 1] = slots[at + 1];
      gap = at;
    }
    slots[gap + 1] = NONE;
    this.size--;
  }

  /** Gives memory back once less than an eighth of the slots are in use. */
  trim(): void {
    if (this.size < this.slots.length >> 4 && this.slots.length > 2 * HOMES_PER_STEP) this.resize(this.shift + 1);
  }

  /** Changes the reference of an entry, without disturbing a search. */
  redirect(hash: number, from: number, to: number): void {
    const slots = this.slotsOf(hash);
    const mask = slots.length - 1;
    let at = homeOf(hash, this.shiftOf(slots));
    while (slots[at + 1] !== from || slots[at] !== hash) at = (at + 2) & mask;
    slots[at + 1] = to;
  }

  private slotsOf(hash: number): Int32Array {
    return homeOf(hash, this.shift) < this.swept ? (this.resized as Int32Array) : this.slots;
  }

  private shiftOf(slots: Int32Array): number {
    return slots === this.slots ? this.shift : this.resizedShift;
  }

  private scan(slots: Int32Array, at: number, hash: number): number {
    const mask = slots.length - 1;
    let reference = slots[at + 1];
    while (reference !== NONE && slots[at] !== hash) {
      at = (at + 2) & mask;
      reference = slots[at + 1];
    }
    if (this.searched !== slots) this.searched = slots;
    this.at = at;
    return reference;
  }

  private resize(shift: number): void {
    if (this.resized !== undefined) return;
    this.resized = allocate(32 - shift);
    this.resizedShift = shift;
  }

  private sweepAndScan(resized: Int32Array, hash: number): number {
    this.sweep(resized);
    const slots = this.slotsOf(hash);
    return this.scan(slots, homeOf(hash, this.shiftOf(slots)), hash);
  }

  /** Copies the entries of the next few homes. The originals stay, as no search for them comes here again. */
  private sweep(resized: Int32Array): void {
    const { slots, shift, resizedShift, swept } = this;
    const mask = slots.length - 1;
    const resizedMask = resized.length - 1;
    const end = Math.min(swept + 2 * HOMES_PER_STEP, slots.length);
    for (let at = swept; at < end || slots[(at & mask) + 1] !== NONE; at += 2) {
      const reference = slots[(at & mask) + 1];
      if (reference === NONE) continue;
      const hash = slots[at & mask];
      const home = homeOf(hash, shift);
      // An entry that has wrapped around the end counts when `at` has too.
      if (home < swept || home >= end || home > at || at - home > mask) continue;
      let to = homeOf(hash, resizedShift);
      while (resized[to + 1] !== NONE) to = (to + 2) & resizedMask;
      resized[to] = hash;
      resized[to + 1] = reference;
    }
    this.swept = end;
    if (end < slots.length) return;
    this.slots = resized;
    this.shift = resizedShift;
    this.resized = undefined;
    this.swept = 0;
  }
}
