const MIN_SLOTS = 64;

/** A random odd number, so that nobody can craft input whose keys collide in a table. */
function secretFactor(): number {
  return (Math.random() * 2 ** 32) | 1;
}

/** A set of 64-bit hashes with a fixed amount of room: one hash for every 16 bytes. A slot of two zeros is empty. */
export class HashSet {
  size = 0;
  private readonly words: Int32Array;
  private readonly lowFactor = secretFactor();
  private readonly highFactor = secretFactor();
  private slots = 0;
  private hasZero = false;

  constructor(maxBytes: number) {
    this.words = new Int32Array(Math.max(2 * MIN_SLOTS, 2 ** Math.floor(Math.log2(maxBytes / 4))));
  }

  reset(expected: number): void {
    for (this.slots = MIN_SLOTS; this.slots < 3 * expected && 2 * this.slots < this.words.length; ) this.slots *= 2;
    this.words.fill(0, 0, 2 * this.slots);
    this.size = 0;
    this.hasZero = false;
  }

  /** Adds hashes. Those that do not fit are moved to the front of `hashes`, and their number is returned. */
  addAll(hashes: Int32Array, count: number): number {
    const { words, lowFactor, highFactor, slots } = this;
    const shift = Math.clz32(slots) + 1;
    let refused = 0;
    for (let i = 0; i < 2 * count; i += 2) {
      const low = hashes[i];
      const high = hashes[i + 1];
      let at = 2 * ((Math.imul(low, lowFactor) + Math.imul(high, highFactor)) >>> shift);
      while ((words[at] | words[at + 1]) !== 0 && (words[at] !== low || words[at + 1] !== high)) {
        at = (at + 2) & (2 * slots - 1);
      }
      if ((low | high) === 0) {
        if (!this.hasZero) this.size++;
        this.hasZero = true;
      } else if ((words[at] | words[at + 1]) === 0) {
        const fits = 2 * this.size < slots;
        const into = fits ? words : hashes;
        if (fits) this.size++;
        else at = 2 * refused++;
        into[at] = low;
        into[at + 1] = high;
      }
    }
    return refused;
  }

  /** Writes the hashes to the start of `into`, in no particular order. */
  list(into: Int32Array): void {
    const { words } = this;
    const end = 2 * (this.size - +this.hasZero);
    // An empty slot is copied too, and then overwritten. A branch would mispredict.
    for (let from = 0, at = 0; at < end; from += 2) {
      const low = (into[at] = words[from]);
      const high = (into[at + 1] = words[from + 1]);
      at += 2 * +((low | high) !== 0);
    }
    if (this.hasZero) into.fill(0, end, end + 2);
  }
}
