// A filter that is filled in steps, and can be looked at after any step so far.
import { BloomFilter } from 'bitloom';

export const STEPS_TO_CAPACITY = 20;
export const LAST_STEP = 3 * STEPS_TO_CAPACITY;
export const SHOWN_BITS = 8192;
export const SAMPLE_SIZE = 100_000;

/** A Bloom filter cannot delete keys, so going back a step starts from a saved copy. */
const STEPS_BETWEEN_COPIES = 4;
/** The keys that are added count up from 0, so these negative ones are never added. */
const ABSENT_KEYS = new Int32Array(SAMPLE_SIZE).map((_, i) => ~i);

export interface Rates {
  estimated: number;
  measured: number;
}

export interface View {
  filter: BloomFilter;
  /** The first bits of the filter, now and a step ago. */
  bits: Uint8Array;
  bitsBefore: Uint8Array;
}

/** In a saved filter the bits follow the header, whose length depends on its number of parameters. */
function firstBits(filter: BloomFilter): Uint8Array {
  const saved = filter.toBytes();
  const start = 20 + 8 * new DataView(saved.buffer, saved.byteOffset).getUint32(8, true);
  return saved.slice(start, start + SHOWN_BITS / 8);
}

export class Filling {
  /** One for the empty filter, and one for each step that has been measured. */
  readonly rates: Rates[] = [{ estimated: 0, measured: 0 }];
  private readonly fullest: BloomFilter;
  private readonly copies: BloomFilter[];

  constructor(readonly capacity: number, readonly errorRate: number) {
    this.fullest = new BloomFilter({ capacity, errorRate, overfill: true });
    this.copies = [this.fullest.clone()];
  }

  get measuredSteps(): number {
    return this.rates.length - 1;
  }

  keysAfter(step: number): number {
    return (step * this.capacity) / STEPS_TO_CAPACITY;
  }

  measureNextStep(): void {
    const { fullest, measuredSteps } = this;
    this.pour(fullest, measuredSteps, measuredSteps + 1);
    const errors = fullest.hasMany(ABSENT_KEYS).reduce((sum, answer) => sum + answer);
    this.rates.push({ estimated: fullest.estimateErrorRate(), measured: errors / SAMPLE_SIZE });
    if (this.measuredSteps % STEPS_BETWEEN_COPIES === 0) this.copies.push(fullest.clone());
  }

  /** The filter after a step that has been measured, with the visitor's keys in it too. */
  viewAt(step: number, ownKeys: Iterable<string>): View {
    const previous = Math.max(0, step - 1);
    const copy = Math.floor(previous / STEPS_BETWEEN_COPIES);
    const filter = this.copies[copy].clone();
    this.pour(filter, copy * STEPS_BETWEEN_COPIES, previous);
    const bitsBefore = firstBits(filter);
    this.pour(filter, previous, step);
    filter.addMany(ownKeys);
    return { filter, bits: firstBits(filter), bitsBefore };
  }

  private pour(filter: BloomFilter, fromStep: number, toStep: number): void {
    const first = this.keysAfter(fromStep);
    const keys = new Int32Array(this.keysAfter(toStep) - first);
    for (let i = 0; i < keys.length; i++) keys[i] = first + i;
    filter.addMany(keys);
  }
}
