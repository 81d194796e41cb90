import { CACHE_LINE_BYTES, RUN } from '../../kernel/abi/memory-map';
import { ADD } from '../../kernel/abi/probing';
import type { Backend } from '../../kernel/interfaces';
import type { RollingKernel } from '../../kernel/probing/rolling';
import { Store } from '../../kernel/probing/store';
import { copyValues } from '../../kernel/results';
import { Clock, periodAt } from './clock';
import { Design, planeCapacity } from './design';
import { countExpired, emptyLedger, Ledger, selectPlanes, storePlanOfDesign } from './ledger';

/** The kernels' tallies have 32 bits, so they are collected at least this often. */
const MAX_HEADROOM = 2 ** 29;
/** Fewer keys than this are quicker to add one by one than as a run. */
const MIN_STEP = 8;

/** The digests of a run that is added in several steps. Each step overwrites those in the scratch space. */
const waiting = /* @__PURE__ */ new Int32Array(2 * RUN);
const hash = /* @__PURE__ */ new Int32Array(2);

/**
 * The planes of a rolling filter. Only adding drops a generation; a lookup just skips those that have expired. So a
 * lookup changes nothing that is saved, and loses no key if the clock is wrong at that moment.
 */
export class Generations extends Store {
  private readonly kernels: RollingKernel[];
  /** How many generations the kernels are leaving out. */
  private expired = 0;
  /** How many more adds are safe without checking whether a generation has ended or a plane is full. */
  private headroom = 0;
  /** What the headroom was when the ledger was last brought up to date. */
  private settledHeadroom = 0;

  /** The new object owns `ledger` and will change it. */
  constructor(readonly design: Design, private ledger: Ledger, readonly now: Clock, backend: Backend | undefined) {
    super(storePlanOfDesign(design, ledger), backend);
    this.kernels = this.windows.map(({ kernel }) => kernel as RollingKernel);
    this.settle();
  }

  override probeKey(action: number, key: unknown): number {
    if (action !== ADD) {
      this.prepareToTest();
      return super.probeKey(action, key);
    }
    this.prepareToAdd();
    if (this.headroom === 0) {
      this.hasher.hashInto(key, this.seed | 0, 0, hash);
      return this.addHash(hash[0], hash[1]);
    }
    const present = super.probeKey(ADD, key);
    this.spend(1);
    return present;
  }

  override probeRun(action: number, digests: Int32Array, count: number, answers?: Uint8Array, at = 0): number {
    if (action !== ADD) {
      this.prepareToTest();
      return super.probeRun(action, digests, count, answers, at);
    }
    this.prepareToAdd();
    if (count > this.headroom) this.settle();
    if (count <= this.headroom) return this.addRun(digests, count, answers, at);
    copyValues(digests, 2 * count, waiting, 0);
    let presentKeys = 0;
    for (let key = 0, step; key < count; key += step) {
      step = Math.min(count - key, this.headroom);
      if (step >= MIN_STEP) {
        presentKeys += this.addRun(waiting.subarray(2 * key), step, answers, at + key);
      } else {
        const present = this.addHash(waiting[2 * key], waiting[2 * key + 1]);
        if (answers) answers[at + key] = present;
        presentKeys += present;
        step = 1;
      }
    }
    return presentKeys;
  }

  override clear(): void {
    this.settle();
    super.clear();
    this.ledger = emptyLedger(this.design);
    this.select(0);
    this.settle();
  }

  clone(): Generations {
    const { loads, latest, ...rest } = this.settle();
    const ledger = { ...rest, loads: [...loads], latest: [...latest] };
    return new Generations(this.design, ledger, this.now, this.hasher.backend).copyFrom(this);
  }

  /** Brings the ledger up to date with what the kernels have tallied, renews the headroom, and returns the ledger. */
  settle(): Ledger {
    const { design, ledger } = this;
    for (let age = 0; age <= design.planes; age++) {
      let keys = 0;
      for (const kernel of this.kernels) keys += kernel.takeTally(age);
      if (age > 0) this.record(age, keys);
    }
    if (!design.ttl) ledger.position += this.settledHeadroom - this.headroom;
    const used = design.ttl ? Math.max(ledger.loads[0], ledger.loads[1]) : ledger.position;
    this.headroom = this.settledHeadroom = Math.min(planeCapacity(design) - used, MAX_HEADROOM);
    return ledger;
  }

  /**
   * Records that `keys` keys moved to the newest generation from that of `age`. An age past the oldest means they were
   * absent.
   */
  private record(age: number, keys: number): void {
    const { loads, latest } = this.ledger;
    loads[0] += keys;
    if (this.design.ttl && age > 1) loads[1] += keys;
    latest[0] += keys;
    // False positives can make it seem that a generation gives up more keys than it has.
    if (age < latest.length) latest[age] = Math.max(0, latest[age] - keys);
  }

  private addRun(digests: Int32Array, count: number, answers: Uint8Array | undefined, at: number): number {
    const present = super.probeRun(ADD, digests, count, answers, at);
    this.spend(count);
    return present;
  }

  /**
   * Adds one key. Only a filter with a ttl can have no headroom here, and then it accepts only keys that need no more
   * room.
   */
  private addHash(low: number, high: number): number {
    if (this.headroom === 0) {
      let age = 0;
      for (const kernel of this.kernels) age = Math.max(age, kernel.ageOf(low, high));
      if (age === 0) return 1;
      const { loads } = this.ledger;
      if (loads[0] >= this.design.capacity || (age > 1 && loads[1] >= this.design.capacity)) throw this.fullError();
    }
    const present = this.probeHash(ADD, low, high);
    this.spend(1);
    return present;
  }

  private spend(adds: number): void {
    if ((this.headroom -= adds) > 0) return;
    this.settle();
    if (this.headroom === 0 && !this.design.ttl) this.roll(1, 0);
  }

  private prepareToTest(): void {
    const expired = countExpired(this.design, this.ledger, this.now);
    if (expired !== this.expired) this.select(expired);
  }

  private prepareToAdd(): void {
    // A save that is under way has recorded the ledger, so it must not see keys that the ledger does not count.
    this.detachSnapshots();
    const { ttl, planes } = this.design;
    if (!ttl) return;
    const period = periodAt(this.now, ttl);
    const elapsed = period - this.ledger.position;
    // While the clock is behind, keys join the newest generation. An empty filter can follow the clock anywhere.
    if (elapsed !== 0 && this.isEmpty()) this.ledger.position = period;
    else if (elapsed > 0) this.roll(Math.min(elapsed, planes), period);
    if (this.expired > 0) this.select(0);
  }

  private isEmpty(): boolean {
    return this.headroom === this.settledHeadroom && this.ledger.loads.every((load) => load === 0);
  }

  /** Drops the oldest generations, and gives their planes to new ones. */
  private roll(generations: number, position: number): void {
    const { planes } = this.design;
    if (generations === planes) this.clear();
    const ledger = this.settle();
    for (let i = 0; i < generations % planes; i++) {
      ledger.newest = (ledger.newest + 1) % planes;
      this.clearPlane(ledger.newest);
      for (const byAge of [ledger.loads, ledger.latest]) byAge.copyWithin(1, 0)[0] = 0;
    }
    ledger.position = position;
    this.select(0);
    this.settle();
  }

  private clearPlane(plane: number): void {
    const lineWords = CACHE_LINE_BYTES / 4;
    const stride = this.design.planes * lineWords;
    for (const { block } of this.windows) {
      const { words } = block;
      for (let line = plane * lineWords; line < words.length; line += stride) {
        for (let at = line; at < line + lineWords; at += 4)
          words[at] = words[at + 1] = words[at + 2] = words[at + 3] = 0;
      }
    }
  }

  private select(expired: number): void {
    this.expired = expired;
    selectPlanes(this, this.design, this.ledger, expired);
  }

  private fullError(): RangeError {
    const { design, ledger, now } = this;
    const { capacity, errorRate, ttl } = design;
    const behind = Math.ceil((ledger.position * ttl) / 2 - now());
    const remedy =
      behind > 0
        ? `The clock is at least ${behind} ms behind an earlier add, and no key expires until it catches up. ` +
          'Correct the clock, or clear() the filter'
        : 'Wait for keys to expire, rebuild it with a larger capacity or a shorter ttl, ' +
          'or leave out ttl to have it forget the oldest keys';
    return new RangeError(
      `the filter is full: it was given over ${capacity} keys within one ttl of ${ttl} ms, and was made for capacity ` +
        `${capacity} at errorRate ${errorRate}. ${remedy}`
    );
  }
}
