import { numberError, typeError } from '../../check';

/** Gives the time in milliseconds, as `Date.now` does. */
export type Clock = () => number;

/** What the loaders of a `RollingBloomFilter` take besides a backend. */
export interface ClockOptions {
  /**
   * The clock of a filter with a `ttl`, in milliseconds. The default is `Date.now`. It is not saved, so give a loader
   * the same clock again.
   */
  now?: () => number;
}

/** About 70,000 years. Up to here, `periodAt` is exact. */
const MAX_TIME = 2 ** 51;

/**
 * Looks `Date.now` up at each call, so that a test's fake timers apply.
 * @internal
 */
export function systemClock(): number {
  return Date.now();
}

/** @internal */
export function checkClock(now: unknown): Clock {
  if (now === undefined) return systemClock;
  if (typeof now === 'function') return now as Clock;
  throw typeError('now', 'a function that returns milliseconds', now);
}

/**
 * Time is cut into periods of half a ttl, counted from the clock's zero. This gives the number of the present one.
 * @internal
 */
export function periodAt(now: Clock, ttl: number): number {
  const time = now();
  if (typeof time === 'number' && Math.abs(time) <= MAX_TIME) return Math.floor((2 * time) / ttl);
  throw numberError('the result of now()', 'a number of milliseconds within ±2^51', time);
}
