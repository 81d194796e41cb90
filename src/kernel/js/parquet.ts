// The twin of assembly/modules/parquet.ts.
import { ADD } from '../abi/actions';
import type { CellTwin } from './cell-kernel';
import { mulHigh } from './integers';

const SALTS = /* @__PURE__ */ new Int32Array([
  0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
]);

export function probeParquet({ words, cells }: CellTwin, action: number, low: number, high: number): number {
  const block = mulHigh(high, 0, (cells / 256) | 0, 0) << 3;
  let present = 1;
  for (let i = 0; i < 8; i++) {
    const bit = Math.imul(low, SALTS[i]) >>> 27;
    const word = words[block + i];
    present &= word >> bit;
    if (action === ADD) words[block + i] = word | (1 << bit);
  }
  return present;
}
