/** The reference that stands for no entry, and marks an empty slot. Also the note of an entry that has none. */
export const NONE = 0;

// The words of a slot. Only the slots of a NOTED index have the last.
const HASH = 0;
const REFERENCE = 1;
const NOTE = 2;
export const PLAIN = 2;
export const NOTED = 3;

/** A search needs an empty slot to stop at. With 8 slots, one is left even after the insertion that starts a resize. */
const MIN_BITS = 3;
/** While the index is resized, each lookup moves the entries of this many home slots. */
const HOMES_PER_STEP = 128;
/** If this many keys share one 32-bit hash, they were built to collide. */
const CROWD = 8;
/** Most searches end within this many words of their home, which may be in the next cache line. */
const PREFETCH_WORDS = 9;
/** The most keys to fetch together: few enough that their slots and records stay in the first-level cache. */
export const PREFETCH_KEYS = 128;

/** The highest slot number, where a hash shifted right by `shift` is its home. */
function maskOf(shift: number): number {
  return (-1 >>> shift) | 0;
}

function copySlot(source: Int32Array, from: number, target: Int32Array, to: number, width: number): void {
  target[to + HASH] = source[from + HASH];
  target[to + REFERENCE] = source[from + REFERENCE];
  if (width === NOTED) target[to + NOTE] = source[from + NOTE];
}

/** A slot's note if it has this hash, or else NONE. An empty slot's note is NONE. */
function noteIf(hash: number, slots: Int32Array, at: number): number {
  const difference = slots[at + HASH] ^ hash;
  return slots[(at + NOTE) | 0] & ~((difference | (0 - difference)) >> 31);
}

const homes = /* @__PURE__ */ new Int32Array(PREFETCH_KEYS);

function touchHomes(
  slots: Int32Array,
  shift: number,
  width: number,
  hashes: Int32Array,
  start: number,
  end: number
): number {
  const last = (slots.length - PREFETCH_WORDS) | 0;
  const count = end - start;
  for (let i = 0; i < count; i++) homes[i] = Math.min(Math.imul(hashes[start + i] >>> shift, width), last);
  let touched = 0;
  // The addresses are worked out first: the shorter this loop is, the more of its reads are in flight at once.
  for (let i = 0; i < count; i++) {
    const home = homes[i];
    touched |= slots[home] | slots[(home + PREFETCH_WORDS - 1) | 0];
  }
  return touched;
}

/**
 * Maps 32-bit hashes to references by linear probing. Its owner compares the keys: `first` and `next` stop at each
 * entry with a given hash, and `insert` and `remove` act where they stopped.
 *
 * The top bits of a hash are its home slot, so hashes keep their order at every size. A resize moves them gradually, in
 * that order. Hashes below the point that it has reached are in the new array, and the others in the old. So a lookup
 * searches only one array, and the resize reads and writes sequentially.
 */
export class SlotIndex {
  size = 0;
  /** Whether keys were made to collide. The owner then uses a second hash, which an attacker cannot predict. */
  crowded = false;
  /** The hash last given to `first`. */
  hash = 0;
  /** Stored so that the optimiser keeps the reads of `prefetch`. */
  touched = 0;

  private slots: Int32Array;
  private shift = 32 - MIN_BITS;
  private resized: Int32Array | undefined = undefined;
  private resizedShift = 0;
  /** The entries whose home in `slots` is below this one are in `resized`. */
  private swept = 0;

  /** Where the search stands: an array, and the first word of a slot. */
  private searched: Int32Array;
  private at = 0;
  private matches = 0;

  constructor(private readonly width: typeof PLAIN | typeof NOTED) {
    this.slots = this.searched = new Int32Array(width << MIN_BITS);
  }

  /** How many more entries fit before three quarters of the slots are taken. */
  get room(): number {
    return (3 << (30 - (this.resized ? this.resizedShift : this.shift))) - this.size;
  }

  /** The reference of the first entry with this hash, or NONE. */
  first(hash: number): number {
    if (this.resized !== undefined) this.sweep(this.resized);
    this.hash = hash;
    this.matches = 0;
    const slots = this.slotsOf(hash);
    if (this.searched !== slots) this.searched = slots;
    return this.scan(slots, this.homeOf(hash, slots), hash);
  }

  /** The reference of the next entry with the same hash, or NONE. */
  next(): number {
    if (++this.matches >= CROWD) this.crowded = true;
    return this.scan(this.searched, this.after(this.at, this.searched), this.hash);
  }

  /**
   * The note of the first entry with this hash. NONE does not mean that the key is absent. This is kept short,
   * so that the processor can wait for the memory of several lookups at once.
   */
  peek(hash: number): number {
    if (this.resized !== undefined) return NONE;
    const { slots } = this;
    for (let at = Math.imul(hash >>> this.shift, NOTED); at < slots.length; at = (at + NOTED) | 0) {
      if (slots[at + HASH] === hash) return slots[(at + NOTE) | 0];
      if (slots[(at + REFERENCE) | 0] === NONE) break;
    }
    return NONE;
  }

  /**
   * Like `peek` for each hash. It reads three slots at once, since the processor would often mispredict where a search
   * ends. At most one entry with a hash has a note.
   */
  peekMany(hashes: Int32Array, count: number, notes: Int32Array): void {
    const { slots, shift } = this;
    // During a resize, the old slots may be out of date.
    const last = this.resized === undefined ? slots.length - 3 * NOTED : -1;
    for (let i = 0; i < count; i++) {
      const hash = hashes[i];
      const at = Math.imul(hash >>> shift, NOTED);
      let note = NONE;
      if (at <= last) {
        note = noteIf(hash, slots, at) | noteIf(hash, slots, (at + NOTED) | 0);
        note |= noteIf(hash, slots, (at + 2 * NOTED) | 0);
      }
      notes[i] = note === NONE ? this.peek(hash) : note;
    }
  }

  /** Brings the first few slots that a search for each hash would read into the cache. */
  prefetch(hashes: Int32Array, start: number, end: number): void {
    const { slots, shift, width, resized } = this;
    this.touched = touchHomes(slots, shift, width, hashes, start, end);
    if (resized !== undefined) this.touched |= touchHomes(resized, this.resizedShift, width, hashes, start, end);
  }

  /** Call before `insert`, and before changing anything else, since allocating may fail. */
  makeRoom(): void {
    if (this.room <= 0) this.resize(this.shift - 1);
  }

  /** Adds an entry with the hash whose search has just given NONE. */
  insert(reference: number): void {
    const { searched, at } = this;
    searched[at + HASH] = this.hash;
    searched[at + REFERENCE] = reference;
    this.size++;
  }

  /** Sets the note of the entry just found or inserted. */
  annotate(note: number): void {
    this.searched[this.at + NOTE] = note;
  }

  /** Removes the entry just found. Later ones shift back into the gap, so no tombstones pile up. */
  remove(): void {
    const { searched: slots, width } = this;
    let gap = this.at;
    for (let at = this.after(gap, slots); slots[at + REFERENCE] !== NONE; at = this.after(at, slots)) {
      const home = this.homeOf(slots[at + HASH], slots);
      // An entry must stay if its home lies between the gap and its slot. The XOR allows for wrapping round the end.
      if (((gap - home) ^ (at - home) ^ (at - gap)) < 0) continue;
      copySlot(slots, at, slots, gap, width);
      gap = at;
    }
    slots[gap + REFERENCE] = NONE;
    if (width === NOTED) slots[gap + NOTE] = NONE;
    this.size--;
  }

  /** Gives memory back once less than an eighth of the slots are in use. */
  trim(): void {
    const mask = maskOf(this.shift);
    if (this.size < mask >> 3 && mask > HOMES_PER_STEP) this.resize(this.shift + 1);
  }

  /** Changes the reference of an entry, without disturbing a search. */
  redirect(hash: number, from: number, to: number): void {
    const slots = this.slotsOf(hash);
    let at = this.homeOf(hash, slots);
    while (slots[at + REFERENCE] !== from || slots[at + HASH] !== hash) at = this.after(at, slots);
    slots[at + REFERENCE] = to;
  }

  private slotsOf(hash: number): Int32Array {
    return hash >>> this.shift < this.swept ? (this.resized as Int32Array) : this.slots;
  }

  private homeOf(hash: number, slots: Int32Array): number {
    return Math.imul(hash >>> (slots === this.slots ? this.shift : this.resizedShift), this.width);
  }

  private after(at: number, slots: Int32Array): number {
    const next = at + this.width;
    return next < slots.length ? next : 0;
  }

  private scan(slots: Int32Array, at: number, hash: number): number {
    let reference: number;
    while ((reference = slots[at + REFERENCE]) !== NONE && slots[at + HASH] !== hash) at = this.after(at, slots);
    this.at = at;
    return reference;
  }

  private resize(shift: number): void {
    if (this.resized !== undefined) return;
    this.resized = new Int32Array((maskOf(shift) + 1) * this.width);
    this.resizedShift = shift;
  }

  /** Copies the entries of the next few homes. The originals can stay, since searches for them now use the new slots. */
  private sweep(resized: Int32Array): void {
    const { slots, shift, swept, width } = this;
    const mask = maskOf(shift);
    const end = Math.min(swept + HOMES_PER_STEP, mask + 1);
    for (let slot = swept; ; slot++) {
      const at = Math.imul(slot & mask, width);
      if (slots[at + REFERENCE] === NONE) {
        if (slot >= end) break;
        continue;
      }
      const hash = slots[at + HASH];
      const home = hash >>> shift;
      // The last test skips an entry that has wrapped round the end, until `slot` has passed the end too.
      if (home < swept || home >= end || (slot - home) >>> 0 > mask) continue;
      let to = this.homeOf(hash, resized);
      while (resized[to + REFERENCE] !== NONE) to = this.after(to, resized);
      copySlot(slots, at, resized, to, width);
    }
    this.swept = end;
    if (end <= mask) return;
    this.slots = resized;
    this.shift = this.resizedShift;
    this.resized = undefined;
    this.swept = 0;
  }
}
