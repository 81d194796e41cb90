import { checkBoolean, checkSeed } from '../check';
import type { FilterOptions } from './filter';
import type { Target } from './fullness';
import { BloomTarget, DEFAULT_ERROR_RATE, planGeometry } from './plan';
import { Shape, shapeOf } from './shape';

/** The options of a filter that is sized for a number of keys. */
export interface SizedOptions extends BloomTarget, FilterOptions {
  /**
   * A filter refuses new keys once it holds 1.5 times as many as it has room for. With `true` it never does, and
   * its error rate climbs towards 1 instead. The choice is saved with the filter.
   */
  overfill?: boolean;
}

/**
 * Checks the options' values.
 * @internal
 */
export function planTarget(options: SizedOptions): [Shape, Target] {
  const { capacity, errorRate = DEFAULT_ERROR_RATE, overfill = false, seed = 0 } = options;
  const shape = shapeOf(planGeometry(capacity, errorRate), checkSeed(seed));
  return [shape, { capacity, errorRate, overfill: checkBoolean('overfill', overfill) }];
}
