import { checkInteger, checkOptions, checkRate, rangeError } from '../check';
import { CACHE_LINE_BITS, CACHE_LINES_PER_PAGE } from '../kernel/abi/memory-map';
import type { Geometry } from '../kernel/probing/layout';
import { pagedErrorRate } from './error-model';

export const DEFAULT_ERROR_RATE = 0.01;
/** 256 GiB. The layout picks among at most 2^32 cache lines. */
export const MAX_FILTER_BITS = 2 ** 41;

/** The names in `SizedOptions`. */
export const SIZED_OPTIONS = ['capacity', 'errorRate', 'overfill', 'seed', 'backend'];
/** Those that a `BloomFilter` takes with a capacity. */
export const BLOOM_OPTIONS = ['capacity', 'errorRate', 'overfill', 'shared', 'seed', 'backend'];

const MIN_ERROR_RATE = 1e-15;
/** Packing more of the textbook's hashes than this into one cache line would cost over 4% in memory. */
const HASHES_PER_LINE = 7.2;
/** From this many cache lines on, a filter is rounded up to whole pages, which costs at most 0.1%. */
const WHOLE_PAGES_FROM_LINES = 65536;

/** The job that a filter is sized for. */
export interface BloomTarget {
  /** How many distinct keys the filter is to hold. */
  capacity: number;
  /** The highest allowed rate of false positives when it holds that many. The default is 0.01. */
  errorRate?: number;
}

/** What `planBloom` returns. */
export interface BloomPlan {
  /** The number of bits. */
  bits: number;
  /** The memory that the bits take. Saved, they take 0.1% and about 90 bytes more. */
  bytes: number;
  /** How many bits a key sets. */
  hashes: number;
  /** The expected rate at capacity, a little under the one asked for. */
  errorRate: number;
}

let lastPlan: { capacity: number; errorRate: number; geometry: Geometry } | undefined;

function searchGeometry(capacity: number, errorRate: number): Geometry {
  const idealHashes = -Math.log2(errorRate);
  const visitsPerKey = Math.ceil(idealHashes / HASHES_PER_LINE);
  // Because some cache lines are crowded, slightly fewer probes than the textbook's are best.
  const probesPerVisit = Math.max(1, Math.round((0.95 * idealHashes) / visitsPerKey + 0.18));
  const hashes = visitsPerKey * probesPerVisit;
  // Plan for some extra keys, so that each filter meets the rate and not just the average filter. Small filters vary
  // most, and there the extra memory is cheap. Filters with few hashes hardly vary.
  const deviations = capacity < 10_000 ? 2 : Math.min(1, hashes / 6);
  const keys = capacity * 1.004 + deviations * Math.sqrt(capacity);

  // Start at the textbook size, which is too small, and take steps that do not overshoot.
  let lines = (-hashes * keys) / Math.log1p(-(errorRate ** (1 / hashes))) / CACHE_LINE_BITS;
  for (;;) {
    const unit = lines > WHOLE_PAGES_FROM_LINES ? CACHE_LINES_PER_PAGE : 1;
    lines = Math.ceil(lines / unit) * unit;
    const geometry: Geometry = { layout: 'paged', bits: lines * CACHE_LINE_BITS, visitsPerKey, probesPerVisit };
    if (geometry.bits > MAX_FILTER_BITS) {
      throw new RangeError(`capacity ${capacity} at errorRate ${errorRate} needs more than the limit of 256 GiB`);
    }
    const excess = Math.log(pagedErrorRate(geometry, keys) / errorRate);
    if (excess <= 0) return geometry;
    lines *= 1 + Math.max(excess / (0.8 * hashes), 1 / 2048);
  }
}

/** The smallest paged geometry that meets a target. Checks both arguments. */
export function planGeometry(capacity: number, errorRate: number = DEFAULT_ERROR_RATE): Geometry {
  if (!lastPlan || lastPlan.capacity !== capacity || lastPlan.errorRate !== errorRate) {
    checkInteger('capacity', capacity, 1, Number.MAX_SAFE_INTEGER);
    // Collisions of 64-bit hashes set a lower limit on the rate.
    const floor = Math.max(MIN_ERROR_RATE, capacity / 2 ** 63);
    if (checkRate('errorRate', errorRate) < floor) {
      throw rangeError('errorRate', `at least ${floor} for capacity ${capacity}`, errorRate);
    }
    lastPlan = { capacity, errorRate, geometry: searchGeometry(capacity, errorRate) };
  }
  return lastPlan.geometry;
}

/**
 * What `new BloomFilter(target)` would build, without allocating it.
 *
 * @example
 * planBloom({ capacity: 1e9, errorRate: 1e-4 }).bytes; // the memory that it would take
 */
export function planBloom(target: BloomTarget): BloomPlan {
  const { capacity, errorRate } = checkOptions(target, BLOOM_OPTIONS);
  const geometry = planGeometry(capacity, errorRate);
  return {
    bits: geometry.bits,
    bytes: geometry.bits / 8,
    hashes: geometry.visitsPerKey * geometry.probesPerVisit,
    errorRate: pagedErrorRate(geometry, capacity),
  };
}
