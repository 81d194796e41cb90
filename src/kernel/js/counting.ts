// The JS form of assembly/modules/counting.ts.
import { ADD, DELETE, TEST } from '../abi/probing';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from './layout';
import { JsProbeKernel } from './probe-kernel';

const STUCK = 15;
/** The sizes in bytes, as powers of two, of one visit's 512 counters and of a page of 64 such groups. */
const LINE_SHIFT = 8;
const PAGE_SHIFT = 14;

export class CountingKernel extends JsProbeKernel {
  probeHash(action: number, low: number, high: number): number {
    if (action === DELETE && this.visitKey(TEST, low, high) === 0) return 0;
    // A deletion may probe one counter twice and find it empty the second time. The key was still present.
    return this.visitKey(action, low, high) | +(action === DELETE);
  }

  private visitKey(action: number, state: number, high: number): number {
    const { bytes, probesPerVisit } = this;
    const lines = this.cellCount / 512;
    const page = pageOf(high, lines);
    const pageStart = page * (1 << PAGE_SHIFT) - this.firstByte;
    if (pageStart < 0 || pageStart >= this.byteLength) return 1;
    const pageLines = linesInPage(page, lines);
    let present = 1;
    for (let left = this.visitsPerKey; ; state = nextLineState(state, high)) {
      const line = pageStart | (lineOf(state, pageLines) << LINE_SHIFT);
      for (let i = 0, probe = state; i < probesPerVisit; i++) {
        probe = nextProbe(probe);
        const at = line | (probe >>> 24);
        const shift = (probe >>> 21) & 4;
        const pair = bytes[at];
        const counter = (pair >> shift) & STUCK;
        present &= (counter + STUCK) >> 4;
        if (action === TEST || counter === STUCK) continue;
        if (action === ADD) bytes[at] = pair + (1 << shift);
        else if (counter > 0) bytes[at] = pair - (1 << shift);
      }
      if (--left === 0) return present;
    }
  }
}
