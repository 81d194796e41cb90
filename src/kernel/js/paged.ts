// The JS form of assembly/modules/paged.ts.
import { CACHE_LINE_BITS, MAX_VISITS_PER_KEY, PAGE_BYTES, RUN } from '../abi/memory-map';
import { ADD, CACHED_BYTES, TEST } from '../abi/probing';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from './layout';
import { JsProbeKernel } from './probe-kernel';

/** The word at which each cache line of a run starts. */
const lineStarts = /* @__PURE__ */ new Int32Array(RUN * MAX_VISITS_PER_KEY);

function testLine(words: Int32Array, line: number, probe: number, probes: number): number {
  let present = 1;
  for (; probes > 0; probes--) {
    probe = nextProbe(probe);
    present &= words[line | (probe >>> 28)] >> (probe >>> 23);
  }
  return present;
}

function setLine(words: Int32Array, line: number, probe: number, probes: number, atomically: boolean): number {
  let present = 1;
  for (; probes > 0; probes--) {
    probe = nextProbe(probe);
    const at = line | (probe >>> 28);
    const word = words[at];
    present &= word >> (probe >>> 23);
    if (atomically) Atomics.or(words, at, 1 << (probe >>> 23));
    else words[at] = word | (1 << (probe >>> 23));
  }
  return present;
}

export class PagedKernel extends JsProbeKernel {
  // Worked out once, so that a probe needs only integers.
  private lines = 0;
  private firstPage = 0;
  private pages = 0;

  override configure(firstByte: number, byteLength: number, seed: number, ...parameters: number[]): void {
    super.configure(firstByte, byteLength, seed, ...parameters);
    this.lines = Math.floor(this.cellCount / CACHE_LINE_BITS);
    this.firstPage = Math.floor(firstByte / PAGE_BYTES);
    this.pages = Math.ceil(byteLength / PAGE_BYTES);
  }

  override probeRun(action: number, count: number): number {
    if (this.byteLength > CACHED_BYTES) this.fetchAhead(count);
    return super.probeRun(action, count);
  }

  probeHash(action: number, state: number, high: number): number {
    const { words, lines, probesPerVisit } = this;
    const page = pageOf(high, lines);
    const localPage = page - this.firstPage;
    if (localPage < 0 || localPage >= this.pages) return 1;
    const pageLines = linesInPage(page, lines);
    let present = 1;
    for (let left = this.visitsPerKey; ; state = nextLineState(state, high)) {
      const line = (localPage << 10) | (lineOf(state, pageLines) << 4);
      if (action === TEST) present = testLine(words, line, state, probesPerVisit);
      else present &= setLine(words, line, state, probesPerVisit, action !== ADD);
      if (--left === 0 || (action === TEST && present === 0)) return present;
    }
  }

  /** Prefetches the cache lines of a run. The last loop is so tight that all its reads wait for memory together. */
  private fetchAhead(count: number): void {
    const { words, lines } = this;
    const { hashes } = this.hasher.scratch;
    let found = 0;
    for (let key = 0; key < count; key++) {
      const high = hashes[2 * key + 1];
      const page = pageOf(high, lines);
      const localPage = page - this.firstPage;
      let left = localPage >= 0 && localPage < this.pages ? this.visitsPerKey : 0;
      for (let state = hashes[2 * key]; left-- > 0; state = nextLineState(state, high)) {
        lineStarts[found++] = (localPage << 10) | (lineOf(state, linesInPage(page, lines)) << 4);
      }
    }
    let sink = 0;
    for (let i = 0; i < found; i++) sink ^= words[lineStarts[i]];
    // Store the result, or the compiler would drop the reads as unused.
    lineStarts[0] = sink;
  }
}
