// How large and how strict each stage of a scalable filter is. Saved filters depend on these numbers.
import { pagedErrorRate } from '../error-model';
import { planGeometry } from '../plan';
import { Shape, shapeOf } from '../shape';

/** Leaves the first stages a share of the rate that 64-bit hashes can meet. */
export const MIN_ERROR_RATE = 1e-12;

/** Each stage gets this much of the rate of the one before, so that all of them together stay under the target. */
const TIGHTENING = 0.85;
/** Few stages make lookups fast, so small ones triple. From here on memory matters more, and they double. */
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
  // Only new keys are counted, so a full stage has also met those that it took for present.
  return shapeOf(planGeometry(Math.ceil(capacityOf(growth, stage) / (1 - errorRate)), errorRate), growth.seed);
}

/** Whether a saved stage can hold its keys at its rate. That also bounds the next stage by the size of the data. */
export function suitsStage(growth: Growth, stage: number, shape: Shape): boolean {
  const capacity = capacityOf(growth, stage);
  if (shape.layout !== 'paged' || shape.seed !== growth.seed || capacity >= shape.bits) return false;
  // Lenient, so that a stage sized by another release or a port still loads.
  return pagedErrorRate(shape, capacity) <= 2 * rateOf(growth, stage);
}
