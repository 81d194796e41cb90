// The JS form of assembly/modules/rolling.ts.
import { CACHE_LINE_BITS, PAGE_BYTES, CACHE_LINES_PER_PAGE } from '../abi/memory-map';
import { TEST } from '../abi/probing';
import type { RollingKernel } from '../probing/rolling';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from './layout';
import { JsProbeKernel } from './probe-kernel';

export class JsRollingKernel extends JsProbeKernel implements RollingKernel {
  private lines = 0;
  private firstPage = 0;
  private pages = 0;
  private planes = 0;
  private newest = 0;
  private livePlanes = 0;
  private overlapping = 0;
  private readonly tallies = new Int32Array(8);

  override configure(firstByte: number, byteLength: number, seed: number, ...parameters: number[]): void {
    super.configure(firstByte, byteLength, seed, ...parameters);
    // Numbers from a header are floats, which would slow every probe.
    [this.planes, this.newest, this.livePlanes, this.overlapping] = parameters.slice(3).map((value) => value | 0);
    this.lines = Math.floor(this.cellCount / CACHE_LINE_BITS);
    this.firstPage = Math.floor(firstByte / (PAGE_BYTES * this.planes));
    this.pages = Math.ceil(byteLength / (PAGE_BYTES * this.planes));
  }

  probeHash(action: number, low: number, high: number): number {
    const age = this.visitPlanes(action === TEST ? 0 : 1 + this.overlapping, low, high);
    if (action !== TEST) this.tallies[age]++;
    return age < this.livePlanes ? 1 : 0;
  }

  ageOf(low: number, high: number): number {
    return this.visitPlanes(0, low, high);
  }

  takeTally(age: number): number {
    const count = this.tallies[age];
    this.tallies[age] = 0;
    return count;
  }

  /** Adds the key to the `written` newest planes, and looks in older ones until its age is known. */
  private visitPlanes(written: number, low: number, high: number): number {
    const { words, lines, planes, newest, livePlanes, overlapping, visitsPerKey, probesPerVisit } = this;
    const page = pageOf(high, lines);
    const localPage = page - this.firstPage;
    if (localPage < 0 || localPage >= this.pages) return 0;
    const pageLines = linesInPage(page, lines);
    for (let age = 0, inNewer = 0; age < livePlanes; age++) {
      const plane = age > newest ? newest + planes - age : newest - age;
      const write = age < written;
      let present = 1;
      for (let left = visitsPerKey, state = (low + plane) | 0; left > 0 && (write || present); left--) {
        state = nextLineState(state, high);
        const line = (Math.imul(localPage * CACHE_LINES_PER_PAGE + lineOf(state, pageLines), planes) + plane) << 4;
        for (let i = 0, probe = state; i < probesPerVisit; i++) {
          probe = nextProbe(probe);
          const at = line | (probe >>> 28);
          const word = words[at];
          present &= word >> (probe >>> 23);
          if (write) words[at] = word | (1 << (probe >>> 23));
          else if (present === 0) break;
        }
      }
      // With overlap, a key must be in two neighbouring planes to count as present. The oldest plane is enough alone.
      if (present && overlapping && inNewer) return age - 1;
      if (present && (!overlapping || age === livePlanes - 1)) return age;
      inNewer = present;
    }
    return livePlanes;
  }
}
