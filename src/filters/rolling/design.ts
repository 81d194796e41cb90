// How many planes a rolling filter has, and how large they are. docs/rolling-filter.md explains both arrangements.
import { checkInteger, checkRate, rangeError } from '../../check';
import type { Geometry } from '../../kernel/probing/layout';
import { MAX_FILTER_BITS, planGeometry } from '../plan';
import { Shape, shapeOf } from '../shape';

/** More planes than this save no memory at any useful rate. */
export const MAX_PLANES = 6;
/** With a ttl, a generation lasts half of it, and three are live. */
export const TIMED_PLANES = 3;

/** The rate is divided among the planes, and each plane's part must still be possible with 64-bit hashes. */
const MIN_ERROR_RATE = 1e-14;
/** Up to this rate, a plain filter's safety margin covers what the two newer planes add to the errors of the oldest. */
const PLAIN_PLANES_UP_TO = 0.01;

/** All that stays the same throughout a rolling filter's life. */
export interface Design {
  readonly capacity: number;
  readonly errorRate: number;
  /** 0 for a filter that rolls by count. */
  readonly ttl: number;
  readonly planes: number;
  /** The shape of each plane. */
  readonly shape: Shape;
}

/** The most keys that a plane is given. By count, that is the number of adds in a generation. */
export function planeCapacity({ capacity, ttl, planes }: Omit<Design, 'errorRate' | 'shape'>): number {
  return ttl ? capacity : Math.ceil(capacity / (planes - 1));
}

/**
 * Each plane costs a lookup. So this takes the fewest planes that fit in twice a plain filter's memory. If no number
 * does, it takes the one that needs the least memory.
 */
function planByCount(capacity: number, errorRate: number): [number, Geometry] {
  const enoughBits = 2 * planGeometry(capacity, errorRate).bits;
  let best: [number, Geometry] | undefined;
  let bestBits = Infinity;
  for (let planes = 2; planes <= MAX_PLANES && bestBits > enoughBits; planes++) {
    const adds = planeCapacity({ capacity, ttl: 0, planes });
    // A key must be gone after twice the capacity.
    if (planes * adds > 2 * capacity) continue;
    const geometry = planGeometry(adds, -Math.expm1(Math.log1p(-errorRate) / planes));
    if (planes * geometry.bits < bestBits) [best, bestBits] = [[planes, geometry], planes * geometry.bits];
  }
  return best as [number, Geometry];
}

/**
 * If each plane has the error rate r, the filter's is under r + r². A false positive needs either the oldest plane or
 * both of the others.
 */
function planByTime(capacity: number, errorRate: number): [number, Geometry] {
  if (errorRate <= PLAIN_PLANES_UP_TO) return [TIMED_PLANES, planGeometry(capacity, errorRate)];
  const rate = Math.sqrt(errorRate + 0.25) - 0.5;
  // A key that is a false positive in two planes is not counted, so a full plane has seen a few more keys than its
  // capacity.
  return [TIMED_PLANES, planGeometry(Math.ceil(capacity / (1 - 2 * rate ** 2)), rate)];
}

/** Checks the capacity and the rate. */
export function planDesign(capacity: number, errorRate: number, ttl: number, seed: number): Design {
  const floor = Math.max(MIN_ERROR_RATE, checkInteger('capacity', capacity, 1, Number.MAX_SAFE_INTEGER) / 2 ** 61);
  if (checkRate('errorRate', errorRate) < floor) {
    throw rangeError('errorRate', `at least ${floor} for capacity ${capacity}`, errorRate);
  }
  const [planes, geometry] = (ttl ? planByTime : planByCount)(capacity, errorRate);
  if (planes * geometry.bits > MAX_FILTER_BITS) {
    throw new RangeError(`capacity ${capacity} at errorRate ${errorRate} needs more than the limit of 256 GiB`);
  }
  return { capacity, errorRate, ttl, planes, shape: shapeOf(geometry, seed) };
}
