// The layout of a rolling filter: several paged filters of one shape, called planes, whose cache lines alternate. Each
// generation of keys has a plane. Ages count from the newest generation, which is 0.
import { JsRollingKernel } from '../js/rolling';
import { rollingBinary } from '../wasm/binaries';
import type { ProbeKernel } from './layout';
import { layoutOf } from './layouts';

/**
 * Its parameters are a plane's bits, visits and probes, the number of planes, which of them is the newest, how many
 * are live, and 1 if they overlap. A key is added to the newest plane, and with overlap to the one before it too.
 */
export interface RollingKernel extends ProbeKernel {
  /**
   * The age of the newest generation that has the key. If none has it, gives the number of live planes. For a key
   * outside the window, gives 0.
   */
  ageOf(low: number, high: number): number;
  /** How many keys of this age were added since the last call. Call it at least every 2^31 adds. */
  takeTally(age: number): number;
}

export const ROLLING = /* @__PURE__ */ layoutOf(rollingBinary, JsRollingKernel);
