// What a rolling filter knows of its generations besides their bits, and what follows from that.
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import type { StorePlan } from '../../kernel/probing/layout';
import { ROLLING } from '../../kernel/probing/rolling';
import type { Store } from '../../kernel/probing/store';
import { pagedErrorRate } from '../error-model';
import { overallRate } from '../scalable/growth';
import { Clock, periodAt } from './clock';
import type { Design } from './design';

export interface Ledger {
  /** The plane of the newest generation. */
  newest: number;
  /** By count, the adds so far in the newest generation. With a ttl, that generation's period. */
  position: number;
  /** For each age: how many distinct keys were added to its plane. */
  readonly loads: number[];
  /** For each age: how many keys had their latest add in that generation. */
  readonly latest: number[];
}

export function emptyLedger({ planes }: Design): Ledger {
  return { newest: 0, position: 0, loads: Array(planes).fill(0), latest: Array(planes).fill(0) };
}

/** How many generations have expired since the last add. None has if the clock is now earlier than that add. */
export function countExpired({ ttl, planes }: Design, { position }: Ledger, now: Clock): number {
  return ttl && Math.min(planes, Math.max(0, periodAt(now, ttl) - position));
}

/** What the kernels need to know. Once a generation has expired, the oldest live plane has every key that is left. */
function parametersOf({ shape, planes, ttl }: Design, { newest }: Ledger, expired: number): number[] {
  const live = expired ? [(newest + 1 + expired) % planes, +(expired < planes), 0] : [newest, planes, +(ttl > 0)];
  return [shape.bits, shape.visitsPerKey, shape.probesPerVisit, planes, ...live];
}

export function storePlanOfDesign(design: Design, ledger: Ledger): StorePlan {
  const { shape, planes } = design;
  const parameters = parametersOf(design, ledger, 0);
  return {
    layout: ROLLING,
    cellCount: planes * shape.bits,
    seed: shape.seed,
    parameters,
    tileBytes: planes * PAGE_BYTES,
  };
}

/** Tells the kernels of a store, whose plan came from `storePlanOfDesign`, which planes to use from now on. */
export function selectPlanes(store: Store, design: Design, ledger: Ledger, expired: number): void {
  Object.assign(store.plan.parameters, parametersOf(design, ledger, expired));
  for (const window of store.windows) window.place(window.firstByte, window.bytes.length);
}

export function liveKeys({ planes }: Design, { latest }: Ledger, expired: number): number {
  return latest.slice(0, planes - expired).reduce((sum, keys) => sum + keys, 0);
}

export function liveErrorRate({ shape, ttl, planes }: Design, { loads }: Ledger, expired: number): number {
  const rates = loads.map((load) => load && pagedErrorRate(shape, load));
  if (!ttl) return overallRate(rates);
  return expired ? rates[planes - 1 - expired] ?? 0 : overallRate([rates[0] * rates[1], rates[2]]);
}
