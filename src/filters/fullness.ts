// When a filter that was made from a capacity counts as full, and how it says so.
import type { Geometry } from '../kernel/probing/layout';
import { chanceOfSetting, pagedErrorRate } from './error-model';

/** A filter refuses new keys once it holds this many times the keys that it has room for. */
const FULL_AT = 1.5;
/** Ten halvings find the room to within 0.1%. */
const SEARCH_STEPS = 10;
/** Counting is slow, so a filter that is not yet full may always fill this share of its cells before the next count. */
const LEAST_HEADROOM = 1 / 1024;

/** What a filter was asked to hold. */
export interface Target {
  readonly capacity: number;
  readonly errorRate: number;
  /** Whether it goes on taking keys when it is full. */
  readonly overfill?: boolean;
}

/** The most keys that a filter holds at its error rate. Sizes are rounded up, so this can be well over its capacity. */
export function roomOf(geometry: Geometry, { capacity, errorRate }: Target): number {
  const fits = (keys: number): boolean => pagedErrorRate(geometry, keys) <= errorRate;
  let room = capacity;
  while (fits(2 * room)) room *= 2;
  for (let i = 0, step = room / 2; i < SEARCH_STEPS; i++, step /= 2) if (fits(room + step)) room += step;
  return Math.floor(room);
}

/** The number of keys at which a filter is full. */
export function keyLimit(geometry: Geometry, target: Target): number {
  return Math.ceil(FULL_AT * roomOf(geometry, target));
}

/** The share of a filter's cells that are in use once it is full, given its room. */
export function fullShareOf(geometry: Geometry, room: number): number {
  return -Math.expm1(FULL_AT * room * Math.log1p(-chanceOfSetting(geometry)));
}

/** The fewest keys that can fill this share of a filter's cells. No key takes more cells than it has probes. */
export function fewestKeysIn({ bits, visitsPerKey, probesPerVisit }: Geometry, share: number): number {
  return (share * bits) / (visitsPerKey * probesPerVisit);
}

/** How many new keys a filter may take before the next count, if this share of its cells is left to fill. */
export function headroomOf(geometry: Geometry, left: number): number {
  return Math.max(1, fewestKeysIn(geometry, Math.max(left, LEAST_HEADROOM)));
}

/** `held` is the number of keys that the filter holds, or with `merging` that it would hold. */
export function fullError(held: number, { capacity, errorRate }: Target, merging = false): RangeError {
  return new RangeError(
    `the filter is full: it ${merging ? 'would hold' : 'holds'} about ${held} keys, and was made for capacity ` +
      `${capacity} at errorRate ${errorRate}. Rebuild it with a larger capacity, use a ScalableBloomFilter, ` +
      'or accept more false positives with overfill: true'
  );
}
