// The JS form of assembly/modules/parquet.ts.
import { ADD } from '../abi/probing';
import { mulHigh } from './integers';
import { JsProbeKernel } from './probe-kernel';

const SALTS = /* @__PURE__ */ new Int32Array([
  0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
]);

export class ParquetKernel extends JsProbeKernel {
  probeHash(action: number, low: number, high: number): number {
    const { words, byteLength } = this;
    const block = mulHigh(high, 0, byteLength >> 5, 0) << 3;
    let present = 1;
    for (let i = 0; i < 8; i++) {
      const bit = Math.imul(low, SALTS[i]) >>> 27;
      const word = words[block + i];
      present &= word >> bit;
      if (action === ADD) words[block + i] = word | (1 << bit);
    }
    return present;
  }
}
