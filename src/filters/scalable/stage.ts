import type { BloomFilter } from '../bloom/bloom-filter';
import type { FilterBits } from '../filter-bits';
import { LINE_BITS, RUN } from '../../kernel/abi/memory-map';
import { SCREEN_PROBES, ScreenKernel, screenOf } from '../../kernel/screen';
import type { Workspace } from '../../kernel/memory/workspace';

/** The hashes of a run that are still being looked for, and the index of each in the run. */
const pending = /* @__PURE__ */ (() => new Int32Array(2 * RUN))();
const places = /* @__PURE__ */ new Int32Array(RUN);
/** 1 for each key of the run that a stage has. */
const found = /* @__PURE__ */ new Uint8Array(RUN);

function copyPending({ hashes }: Workspace, count: number): void {
  if (count > 16) hashes.set(pending);
  else for (let i = 0; i < 2 * count; i++) hashes[i] = pending[i];
}

/** Returns how many are still pending. It has no branch, which would mispredict. */
function dropFound(count: number): number {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    pending[2 * kept] = pending[2 * i];
    pending[2 * kept + 1] = pending[2 * i + 1];
    kept += found[(places[kept] = places[i])] ^ 1;
  }
  return kept;
}

/** One of the plain filters in a scalable one. Most keys are absent from most stages, so it screens them first. */
export class Stage {
  readonly store: FilterBits;
  private readonly screen: ScreenKernel | undefined;
  private readonly workspace: Workspace;
  private readonly lines: number;
  /** Whether it had few keys of the last run, which is the best guess for the next. */
  private expectMisses = true;

  constructor(readonly filter: BloomFilter) {
    const { segments, shape, scratch } = (this.store = filter.store);
    const { block } = segments[0];
    this.screen = segments.length === 1 && shape.probesPerLine >= SCREEN_PROBES ? screenOf(block) : undefined;
    this.workspace = block.own ?? scratch;
    this.lines = (shape.bits / LINE_BITS) | 0;
  }

  has(low: number, high: number): boolean {
    return this.screen?.screenKey(this.lines, low, high) !== 0 && this.store.testKey(low, high) === 1;
  }

  /** Marks the pending keys that it has, and returns how many those are. */
  find(count: number): number {
    const { screen } = this;
    const hits = screen && this.expectMisses ? this.probeScreened(screen, count) : this.probeAll(count, false);
    this.expectMisses = hits < count / 3;
    return hits;
  }

  /** Like `find`, and with `write` also adds the keys. */
  probeAll(count: number, write: boolean): number {
    const { scratch } = this.store;
    const { answers } = scratch;
    copyPending(scratch, count);
    this.store.probeRun(count, write);
    let hits = 0;
    for (let i = 0; i < count; i++) {
      hits += answers[i];
      found[places[i]] |= answers[i];
    }
    return hits;
  }

  private probeScreened(screen: ScreenKernel, count: number): number {
    const { hashes, answers } = this.store.scratch;
    const { starts: passed } = this.workspace;
    copyPending(this.workspace, count);
    const candidates = screen.screenRun(this.lines, count);
    if (candidates === 0) return 0;
    for (let i = 0; i < candidates; i++) {
      hashes[2 * i] = pending[2 * passed[i]];
      hashes[2 * i + 1] = pending[2 * passed[i] + 1];
    }
    this.store.probeRun(candidates, false);
    let hits = 0;
    for (let i = 0; i < candidates; i++) {
      hits += answers[i];
      found[places[passed[i]]] |= answers[i];
    }
    return hits;
  }
}

/**
 * Tests the run of hashes in the scratch space, or adds to the last stage those that no stage has. Its answers
 * then say which were present. Returns how many keys it added.
 */
export function probeStages(stages: Stage[], { hashes, answers }: Workspace, count: number, write: boolean): number {
  pending.set(hashes.subarray(0, 2 * count));
  for (let i = 0; i < count; i++) places[i] = i;
  found.fill(0);
  const last = stages.length - 1;
  let foundPending = 0;
  for (let stage = write ? last - 1 : last; stage >= 0 && count > 0; stage--) {
    foundPending += stages[stage].find(count);
    // Looking for a few keys again costs less than dropping them, but none may be added again.
    if (stage > 0 ? foundPending > count / 8 : write && foundPending > 0) {
      count = dropFound(count);
      foundPending = 0;
    }
  }
  const added = write ? count - stages[last].probeAll(count, true) : 0;
  answers.set(found);
  return added;
}
