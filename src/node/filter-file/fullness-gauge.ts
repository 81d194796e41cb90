import { fullError, fullShareOf, headroomOf, roomOf, Target } from '../../filters/fullness';
import { byteLengthOf, estimateSize, Shape } from '../../filters/shape';
import { bytesOf } from '../../format/pages';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { popcount32 } from '../../kernel/js/words';
import type { SectionReader } from './filter-reader';

/** Keys fall evenly on pages, so this much of a filter tells how full it is to within about 0.5%. */
const SAMPLE_BYTES = 64 * PAGE_BYTES;

/** Tells when a filter in a file is full, by the rule of the filters in memory, from its first pages alone. */
export class FullnessGauge {
  /**
   * How many more new keys the filter can take before the gauge must measure again. The caller lowers it as it adds
   * keys.
   */
  headroom: number;
  /** About how many keys it holds if it is known to be full, else 0. */
  private heldWhenFull = 0;
  private fullShare = 0;

  constructor(
    private readonly shape: Shape,
    private readonly target: Target | undefined,
    private readonly read: SectionReader['read']
  ) {
    this.headroom = target && !target.overfill ? 0 : Infinity;
  }

  /** If this returns false, the headroom is at least 1. */
  isFull(): boolean {
    if (this.headroom >= 1) return false;
    if (this.heldWhenFull > 0) return true;
    const { shape } = this;
    const share = this.sampledShare();
    const left = (this.fullShare ||= fullShareOf(shape, roomOf(shape, this.target as Target))) - share;
    if (left > 0) this.headroom = headroomOf(shape, left);
    else this.heldWhenFull = estimateSize(shape, share * shape.bits);
    return left <= 0;
  }

  error(): RangeError {
    return fullError(this.heldWhenFull, this.target as Target);
  }

  /** Only a paged filter has a target, so the sample is whole words. */
  private sampledShare(): number {
    const words = new Int32Array(Math.min(SAMPLE_BYTES, byteLengthOf(this.shape)) / Int32Array.BYTES_PER_ELEMENT);
    this.read(0, bytesOf(words));
    let setBits = 0;
    for (let i = 0; i < words.length; i++) setBits += popcount32(words[i]);
    return setBits / (8 * words.byteLength);
  }
}
