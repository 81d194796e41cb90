// The twin of assembly/modules/paged.ts.
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from './layout';
import { ProbeTwin } from './probe-kernel';

export class PagedTwin extends ProbeTwin {
  protected visitKey(state: number, high: number, write: boolean): number {
    const { words, lines, probesPerLine } = this;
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
