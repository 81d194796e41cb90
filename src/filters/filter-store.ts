import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { ADD, DELETE, TEST } from '../kernel/abi/probing';
import type { Backend } from '../kernel/interfaces';
import type { Layout, StorePlan } from '../kernel/probing/layout';
import { Store, StoreOptions } from '../kernel/probing/store';
import { fewestKeysIn, fullError, fullShareOf, headroomOf, roomOf, Target } from './fullness';
import { estimateSize, Shape } from './shape';

/** Keys fall evenly on pages, so this much of a filter tells how full it is to within about 2%. */
const SAMPLE_BYTES = 16 * 1024;
/** Above this share of the limit, the sample is not trusted and every cell is counted. */
const NEARLY_FULL = 0.9;

export function storePlanOf(layout: Layout, { bits, visitsPerKey, probesPerVisit, seed }: Shape): StorePlan {
  const parameters = [bits, visitsPerKey, probesPerVisit];
  return { layout, cellCount: bits, seed, parameters, tileBytes: PAGE_BYTES * layout.cells.bits };
}

/** The store of a Bloom filter of any layout. If it has a target, it refuses new keys once it is full. */
export class FilterStore extends Store {
  target: Target | undefined;
  /** How many more new keys it can take before it must measure how full it is. */
  protected headroom = Infinity;
  /** About how many keys it holds if it is known to be full, else 0. */
  private heldWhenFull = 0;
  /** A full store stays full for at least this many more deletions, so it is not counted again before then. */
  private deletionsToWait = 0;
  /** The share of cells in use at which it counts as full. While it is far from full, this is a cheaper lower bound. */
  private fullShare = 0;
  private room: number | undefined;

  constructor(
    layout: Layout,
    readonly shape: Shape,
    backend: Backend | undefined,
    target?: Target,
    options?: StoreOptions
  ) {
    super(storePlanOf(layout, shape), backend, options);
    this.setTarget(target);
    // A new store is empty, so it has room for at least its capacity.
    this.headroom ||= (target as Target).capacity;
  }

  /** For a store that already has its contents. */
  setTarget(target: Target | undefined): this {
    this.target = target;
    this.forgetFullness();
    return this;
  }

  override probeKey(action: number, key: unknown): number {
    if (action === DELETE) this.detachSnapshots();
    if (action === ADD && this.headroom < 1 && super.probeKey(TEST, key) === 0) this.renewHeadroom();
    const present = super.probeKey(action, key);
    if (action === ADD) this.headroom += present - 1;
    if (action === DELETE) this.noteDeletions(present);
    return present;
  }

  override probeRun(action: number, digests: Int32Array, count: number, answers?: Uint8Array, at = 0): number {
    if (action === DELETE) this.detachSnapshots();
    if (action === ADD && count > this.headroom) return this.addWithCare(digests, count, answers, at);
    const present = super.probeRun(action, digests, count, answers, at);
    if (action === ADD) this.headroom += present - count;
    if (action === DELETE) this.noteDeletions(present);
    return present;
  }

  /** Throws if this store would be full with the other's keys as well. */
  checkRoomFor(other: Store): void {
    if (this.headroom === Infinity) return;
    const share = this.shareInUse(other);
    if (share >= this.fullShare) throw fullError(this.keysAt(share), this.target as Target, true);
  }

  override combine(operation: number, other: Store): void {
    super.combine(operation, other);
    this.forgetFullness();
  }

  override clear(): void {
    super.clear();
    this.forgetFullness();
  }

  clone(layout = this.plan.layout): FilterStore {
    return new FilterStore(layout, this.shape, this.hasher.backend).copyFrom(this).setTarget(this.target);
  }

  /** Key by key, since the store may fill up within this run. */
  private addWithCare(digests: Int32Array, count: number, answers: Uint8Array | undefined, at: number): number {
    let presentKeys = 0;
    for (let key = 0; key < count; key++) {
      const low = digests[2 * key];
      const high = digests[2 * key + 1];
      if (this.headroom < 1 && this.probeHash(TEST, low, high) === 0) this.renewHeadroom();
      const present = this.probeHash(ADD, low, high);
      this.headroom += present - 1;
      presentKeys += present;
      if (answers) answers[at + key] = present;
    }
    return presentKeys;
  }

  private noteDeletions(count: number): void {
    if (this.heldWhenFull > 0 && (this.deletionsToWait -= count) < 0) this.heldWhenFull = 0;
  }

  private forgetFullness(): void {
    this.headroom = this.target && !this.target.overfill ? 0 : Infinity;
    this.heldWhenFull = 0;
  }

  /** Measures how full it is, and throws if there is no room for a new key. */
  protected renewHeadroom(): void {
    // A full store need not be counted again, unless a sample shows that another thread has cleared it.
    if (this.heldWhenFull === 0 || this.share(this, SAMPLE_BYTES) <= NEARLY_FULL * this.fullShare) {
      const share = this.shareInUse(this);
      const left = this.fullShare - share;
      this.heldWhenFull = left > 0 ? 0 : this.keysAt(share);
      if (left > 0) this.headroom = headroomOf(this.shape, left);
      else this.deletionsToWait = fewestKeysIn(this.shape, -left);
    }
    if (this.heldWhenFull > 0) throw fullError(this.heldWhenFull, this.target as Target);
  }

  /**
   * The share of cells that are in use here or in `other`. It is sampled, or counted exactly when near the limit. Also
   * sets `fullShare`.
   */
  private shareInUse(other: Store): number {
    const target = this.target as Target;
    const sampled = this.share(other, SAMPLE_BYTES);
    // Try the capacity first: the true room is never less, and is slow to work out.
    this.fullShare = fullShareOf(this.shape, this.room ?? target.capacity);
    if (sampled <= NEARLY_FULL * this.fullShare) return sampled;
    this.fullShare = fullShareOf(this.shape, (this.room ??= roomOf(this.shape, target)));
    return this.share(other, Infinity);
  }

  private keysAt(share: number): number {
    return estimateSize(this.shape, share * this.shape.bits);
  }
}
