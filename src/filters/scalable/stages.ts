import { RUN } from '../../kernel/abi/memory-map';
import { ADD, TEST } from '../../kernel/abi/probing';
import type { Hasher } from '../../kernel/hashing/hasher';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { Backend } from '../../kernel/interfaces';
import { PAGED } from '../../kernel/probing/layouts';
import type { Prober } from '../../kernel/probing/prober';
import { copyValues } from '../../kernel/results';
import { FilterStore } from '../filter-store';
import { capacityOf, Growth, planStage } from './growth';

/** The hashes of a run that are still being looked for, and the index of each in the run. */
const pending = /* @__PURE__ */ new Int32Array(2 * RUN);
const pendingKeys = /* @__PURE__ */ new Int32Array(RUN);
/** One stage's answers to the pending hashes. */
const stageAnswers = /* @__PURE__ */ new Uint8Array(RUN);
/** 1 for each key of the run that a stage has. */
const found = /* @__PURE__ */ new Uint8Array(RUN);
const hash = /* @__PURE__ */ new Int32Array(2);

/** Marks the pending keys that the stage had as found, and returns how many those are. */
function probePending(stage: FilterStore, action: number, count: number): number {
  const hits = stage.probeRun(action, pending, count, stageAnswers);
  if (hits > 0) for (let i = 0; i < count; i++) found[pendingKeys[i]] |= stageAnswers[i];
  return hits;
}

/** Returns how many are still pending. It has no branch, which would mispredict. */
function dropFound(count: number): number {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    pending[2 * kept] = pending[2 * i];
    pending[2 * kept + 1] = pending[2 * i + 1];
    kept += found[(pendingKeys[kept] = pendingKeys[i])] ^ 1;
  }
  return kept;
}

/** The plain filters that make up a scalable one. New keys go to the last; every other is full. */
export class Stages implements Prober {
  readonly hasher: Hasher;
  readonly seed: number;

  /** `room` is how many more keys the last stage takes. */
  constructor(readonly growth: Growth, readonly stores: FilterStore[], public room: number, backend?: Backend) {
    this.hasher = xxh64Hasher(backend);
    this.seed = growth.seed;
  }

  probeKey(action: number, key: unknown): number {
    this.hasher.hashInto(key, this.seed | 0, 0, hash);
    return action === ADD ? this.addHash(hash[0], hash[1]) : this.testHash(this.stores.length, hash[0], hash[1]);
  }

  probeRun(action: number, digests: Int32Array, count: number, answers?: Uint8Array, at = 0): number {
    copyValues(digests, 2 * count, pending, 0);
    // Key by key if the last stage may fill up within this run.
    if (action === ADD && count > this.room) {
      for (let i = 0; i < count; i++) {
        found[i] = this.addHash(pending[2 * i], pending[2 * i + 1]);
        // Write each answer at once: growing may fail at the next key, and the caller still needs this one.
        if (answers) answers[at + i] = found[i];
      }
    } else {
      this.probeStages(action, count);
    }
    if (answers) copyValues(found, count, answers, at);
    let present = 0;
    for (let i = 0; i < count; i++) present += found[i];
    return present;
  }

  /** Appends an empty stage. If that fails, nothing has changed. */
  grow(): void {
    const { growth, stores } = this;
    const room = capacityOf(growth, stores.length);
    try {
      stores.push(new FilterStore(PAGED, planStage(growth, stores.length), this.hasher.backend));
    } catch (error) {
      const need = stores.length > 0 ? `${room} more keys` : `initialCapacity ${room}`;
      const cause = (error as Error).message;
      throw new RangeError(`no room for ${need} at errorRate ${growth.errorRate}: for that stage, ${cause}`);
    }
    this.room = room;
  }

  private probeStages(action: number, count: number): void {
    const { stores } = this;
    const adding = action === ADD;
    for (let i = 0; i < count; i++) pendingKeys[i] = i;
    found.fill(0);
    for (let stage = stores.length - (adding ? 2 : 1), hits = 0; stage >= 0 && count > 0; stage--) {
      hits += probePending(stores[stage], TEST, count);
      // Dropping found keys costs more than probing a few of them again. But all must be dropped before adding.
      if (stage > 0 ? hits > count / 8 : adding && hits > 0) {
        count = dropFound(count);
        hits = 0;
      }
    }
    if (adding) this.room -= count - probePending(this.lastForAdding(), ADD, count);
  }

  /** Looks in the first `stages` stages, the largest first. */
  private testHash(stages: number, low: number, high: number): number {
    const { stores } = this;
    for (let stage = stages - 1; stage >= 0; stage--) {
      const { windows } = stores[stage];
      // Nearly every stage is one window, and going straight to its kernel saves a tenth of a lookup.
      // WASM and JS kernels have a call each, so that V8 can inline the JS one.
      const { kernel, block } = windows[0];
      let present;
      if (windows.length > 1) present = stores[stage].probeHash(TEST, low, high);
      else if (block.own) present = kernel.probeHash(TEST, low, high);
      else present = kernel.probeHash(TEST, low, high);
      if (present === 1) return 1;
    }
    return 0;
  }

  private addHash(low: number, high: number): number {
    const full = this.room === 0;
    if (this.testHash(this.stores.length - (full ? 0 : 1), low, high) === 1) return 1;
    if (full) this.grow();
    const present = this.lastForAdding().probeHash(ADD, low, high);
    this.room += present - 1;
    return present;
  }

  /**
   * The stage to add to. A save that is under way has already recorded `room`, so it must not see keys added after
   * that.
   */
  private lastForAdding(): FilterStore {
    const last = this.stores[this.stores.length - 1];
    last.detachSnapshots();
    return last;
  }
}
