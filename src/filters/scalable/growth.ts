// How large and how strict each stage of a scalable filter is. Saved filters depend on these numbers.
import { pagedErrorRate } from '../error-model';
import { planGeometry } from '../plan';
import { Shape, shapeOf } from '../shape';

/** The rate is divided among the stages, and the first stages' parts must still be possible with 64-bit hashes. */
export const MIN_ERROR_RATE = 1e-12;

/** Each stage gets this much of the rate of the one before, so that all of them together stay under the target. */
const TIGHTENING = 0.85;
/**
 * Stages triple in size up to this capacity, since fewer stages make lookups faster. Larger ones double, to save
 * memory.
 */
const DOUBLING_FROM = 2 ** 22;

/** The options that decide every stage. */
export interface Growth {
  readonly errorRate: number;
  readonly initialCapacity: number;
  readonly seed: number;
}

export function capacityOf({ initialCapacity }: Growth, stage: number): number {
  let capacity = initialCapacity;
  for (let i = 0; i < stage; i++) capacity *= capacity < DOUBLING_FROM ? 3 : 2;
  return capacity;
}

export function totalCapacity(growth: Growth, stages: number): number {
  return stages && capacityOf(growth, stages - 1) + totalCapacity(growth, stages - 1);
}

/** How often at least one of several stages errs. */
export function overallRate(rates: readonly number[]): number {
  return rates.reduce((overall, rate) => overall + (1 - overall) * rate, 0);
}

function rateOf({ errorRate }: Growth, stage: number): number {
  return errorRate * (1 - TIGHTENING) * TIGHTENING ** stage;
}

export function planStage(growth: Growth, stage: number): Shape {
  const errorRate = rateOf(growth, stage);
  // Only new keys are counted, so a full stage has also seen the keys that were false positives in it.
  return shapeOf(planGeometry(Math.ceil(capacityOf(growth, stage) / (1 - errorRate)), errorRate), growth.seed);
}

/**
 * Whether a saved stage can hold its keys at its rate. This also stops a forged header from making the next stage far
 * larger than the data.
 */
export function suitsStage(growth: Growth, stage: number, shape: Shape): boolean {
  const capacity = capacityOf(growth, stage);
  if (shape.layout !== 'paged' || shape.seed !== growth.seed || capacity >= shape.bits) return false;
  // Lenient, so that a stage sized by another release or a port still loads.
  return pagedErrorRate(shape, capacity) <= 2 * rateOf(growth, stage);
}
