// A filter that is filled a step at a time, and remembers its error rate at each.
import { BloomFilter } from 'bitloom';

export const STEPS_TO_CAPACITY = 20;
export const LAST_STEP = 3 * STEPS_TO_CAPACITY;
export const SHOWN_BITS = 8192;

/** In a saved filter the bits come after this. */
const HEADER_BYTES = 76;
/** The keys that are added count up from 0, so these never are. */
const ABSENT_KEYS = new Int32Array(100_000).map((_, i) => ~i);

export interface Rates {
  estimated: number;
  measured: number;
}

export class Filling {
  readonly filter: BloomFilter;
  /** One for each step so far, and for the empty filter. */
  readonly rates: Rates[] = [{ estimated: 0, measured: 0 }];
  /** The first bits of the filter, now and a step ago. */
  bits = new Uint8Array(SHOWN_BITS / 8);
  bitsBefore = this.bits;

  constructor(readonly capacity: number, readonly errorRate: number) {
    this.filter = new BloomFilter({ capacity, errorRate, overfill: true });
  }

  get step(): number {
    return this.rates.length - 1;
  }

  get keys(): number {
    return (this.step * this.capacity) / STEPS_TO_CAPACITY;
  }

  advance(): void {
    const { filter, keys } = this;
    filter.addMany(new Int32Array(this.capacity / STEPS_TO_CAPACITY).map((_, i) => keys + i));
    const errors = filter.hasMany(ABSENT_KEYS).reduce((sum, answer) => sum + answer);
    this.rates.push({ estimated: filter.estimateErrorRate(), measured: errors / ABSENT_KEYS.length });
    this.bitsBefore = this.bits;
    this.bits = filter.toBytes().slice(HEADER_BYTES, HEADER_BYTES + SHOWN_BITS / 8);
  }
}
