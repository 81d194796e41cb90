// The JS form of assembly/modules/textbook.ts.
import { TEST } from '../abi/probing';
import { spread } from './layout';
import { JsProbeKernel } from './probe-kernel';

export class TextbookKernel extends JsProbeKernel {
  probeHash(action: number, low: number, high: number): number {
    const { words, cellCount, visitsPerKey } = this;
    const firstBit = this.firstByte * 8;
    const bitCount = this.byteLength * 8;
    let present = 1;
    for (let probe = 0; probe < visitsPerKey; probe++) {
      const bit = spread(low, high, probe, cellCount) - firstBit;
      if (bit < 0 || bit >= bitCount) continue;
      const at = (bit / 32) | 0;
      const word = words[at];
      present &= word >> bit;
      if (action !== TEST) words[at] = word | (1 << bit);
      else if (!present) break;
    }
    return present;
  }
}
