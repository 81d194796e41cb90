// Makes a full filter refuse new keys. No command can see all of a filter's strings, so each string counts its own
// set bits and has a quota of them. Clients only step in when a string has used up its quota: they add up the
// counts, and either share out the room that is left or, if there is none, set every quota to zero.
import { keyLimit } from '../filters/fullness';
import { estimateSize, Shape } from '../filters/shape';
import { pipeline } from './pipeline';
import type { StoredFilter } from './stored-filter';

const UNLIMITED = 0xffffffff;
/**
 * Each renewal grants a string at least this share of its bits, so that the last few keys do not each need a recount.
 * The filter may pass its limit by the same share.
 */
const MIN_GRANT = 2 ** -16;

/** The fewest set bits at which `estimateSize` reaches `keys`. */
function setBitsFor(shape: Shape, keys: number): number {
  let [low, high] = [0, shape.bits];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (estimateSize(shape, middle) >= keys) high = middle;
    else low = middle;
  }
  return high;
}

export function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

/** One client's view of how full a filter is. */
export class Quotas {
  /** The number of keys at which the filter is full. It is infinite for a filter that never refuses. */
  readonly keyLimit: number;
  /** About how many keys the filter holds, once this client has found it full. */
  heldWhenFull: number | undefined;
  private renewal: Promise<void> | undefined;

  constructor(private readonly stored: StoredFilter) {
    const { shape, target } = stored.descriptor;
    this.keyLimit = target && !target.overfill ? keyLimit(shape, target) : Infinity;
  }

  /** Gives every string a new quota, and returns whether there was room. Calls that overlap share one recount. */
  async renew(): Promise<boolean> {
    // Bits are never cleared, so a full filter stays full.
    if (this.heldWhenFull === undefined) {
      await (this.renewal ??= this.shareOutRoom().finally(() => (this.renewal = undefined)));
    }
    return this.heldWhenFull === undefined;
  }

  private async shareOutRoom(): Promise<void> {
    const { stored, keyLimit } = this;
    const { shape } = stored;
    const counts = await stored.countSetBits();
    const setBits = sum(counts);
    const room = keyLimit === Infinity ? Infinity : setBitsFor(shape, keyLimit) - setBits;
    const grant = Math.max(room / shape.bits, MIN_GRANT);
    await pipeline(counts.length, (index) => {
      const quota = counts[index] + Math.ceil(grant * 8 * stored.byteLengthOf(stored.pagesOf(index)));
      return stored.setQuota(index, room > 0 ? Math.min(quota, UNLIMITED) : 0);
    });
    if (room <= 0) this.heldWhenFull = estimateSize(shape, setBits);
  }
}
