// The twin of assembly/modules/textbook.ts.
import { PAGE_BYTES } from '../abi/memory-map';
import { spread } from './layout';
import { ProbeTwin } from './probe-kernel';

export class TextbookTwin extends ProbeTwin {
  protected visitKey(low: number, high: number, write: boolean): number {
    const { words, bits, linesPerKey } = this;
    const firstBit = this.firstPage * PAGE_BYTES * 8;
    const bitCount = this.pages * PAGE_BYTES * 8;
    let present = 1;
    for (let probe = 0; probe < linesPerKey; probe++) {
      const bit = spread(low, high, probe, bits) - firstBit;
      if (bit < 0 || bit >= bitCount) continue;
      const at = (bit / 32) | 0;
      const word = words[at];
      present &= word >> bit;
      if (write) words[at] = word | (1 << bit);
      else if (!present) break;
    }
    return present;
  }
}
