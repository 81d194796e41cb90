// The JS form of assembly/modules/paged.ts.
import { LINE_BITS, PAGE_BYTES } from '../abi/memory-map';
import { TEST } from '../abi/probing';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from './layout';
import { JsProbeKernel } from './probe-kernel';

export class PagedKernel extends JsProbeKernel {
  // Worked out once, so that a probe needs only integers.
  private lines = 0;
  private firstPage = 0;
  private pages = 0;

  override configure(firstByte: number, byteLength: number, seed: number, ...parameters: number[]): void {
    super.configure(firstByte, byteLength, seed, ...parameters);
    this.lines = Math.floor(this.cellCount / LINE_BITS);
    this.firstPage = Math.floor(firstByte / PAGE_BYTES);
    this.pages = Math.ceil(byteLength / PAGE_BYTES);
  }

  probeHash(action: number, state: number, high: number): number {
    const { words, lines, probesPerLine } = this;
    const write = action !== TEST;
    const page = pageOf(high, lines);
    const localPage = page - this.firstPage;
    if (localPage < 0 || localPage >= this.pages) return 1;
    const pageLines = linesInPage(page, lines);
    let present = 1;
    for (let left = this.linesPerKey; ; state = nextLineState(state, high)) {
      const line = (localPage << 10) | (lineOf(state, pageLines) << 4);
      for (let i = 0, probe = state; i < probesPerLine; i++) {
        probe = nextProbe(probe);
        const at = line | (probe >>> 28);
        const word = words[at];
        present &= word >> (probe >>> 23);
        if (write) words[at] = word | (1 << (probe >>> 23));
      }
      if (--left === 0 || !(write || present)) return present;
    }
  }
}
