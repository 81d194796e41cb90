import type { Block } from './memory/block';
import { ScreenTwin } from './js/screen';
import { screenBinary } from './wasm/binaries';
import { instantiate } from './wasm/runtime';

/** How many of the probes in a key's first line a screen looks at. */
export const SCREEN_PROBES = 4;

/**
 * A cheap first look at a whole paged filter of `lines` cache lines, held at DATA. Every present key passes,
 * and about one absent key in 16.
 */
export interface ScreenKernel {
  /** 1 if the hash passes, else 0. */
  screenKey(lines: number, low: number, high: number): number;
  /** Lists in STARTS the indexes of those of the HASHES that pass, and returns how many do. */
  screenRun(lines: number, count: number): number;
}

/** The kernel works in the block's own workspace if it has one, and else in the scratch space. */
export function screenOf({ own, words, scratch }: Block): ScreenKernel {
  return own?.memory ? instantiate(screenBinary, own.memory) : new ScreenTwin(words, scratch);
}
