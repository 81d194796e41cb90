// The layout of a rolling filter: several paged filters of one shape, the planes, whose cache lines alternate.
// Each generation of keys has a plane, and the age of both is 0 for the newest, 1 for the one before, and so on.
import { JsRollingKernel } from '../js/rolling';
import { rollingBinary } from '../wasm/binaries';
import type { ProbeKernel } from './layout';
import { layoutOf } from './layouts';

/**
 * Its parameters are a plane's bits, visits and probes, the number of planes, which of them is the newest, how many
 * are live, and 1 if they overlap. A key is added to the newest plane, and with overlap to the one before it too.
 */
export interface RollingKernel extends ProbeKernel {
  /** The age of the newest generation that has the key: the number of live planes if none has, 0 outside the window. */
  ageOf(low: number, high: number): number;
  /** How many keys of this age were added since it was last asked. It must be asked within 2^31 adds. */
  takeTally(age: number): number;
}

export const ROLLING = /* @__PURE__ */ layoutOf(rollingBinary, JsRollingKernel);
