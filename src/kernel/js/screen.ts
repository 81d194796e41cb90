// The twin of assembly/modules/screen.ts.
import type { ScreenKernel } from '../screen';
import type { Workspace } from '../memory/workspace';
import { lineOf, linesInPage, nextProbe, pageOf } from './layout';

export class ScreenTwin implements ScreenKernel {
  constructor(private readonly words: Int32Array, private readonly scratch: Workspace) {}

  screenKey(lines: number, probe: number, high: number): number {
    const { words } = this;
    const page = pageOf(high, lines);
    const line = (page << 10) | (lineOf(probe, linesInPage(page, lines)) << 4);
    let passed = 1;
    for (let i = 0; i < 4; i++) {
      probe = nextProbe(probe);
      passed &= words[line | (probe >>> 28)] >> (probe >>> 23);
    }
    return passed;
  }

  screenRun(lines: number, count: number): number {
    const { hashes, starts } = this.scratch;
    let kept = 0;
    for (let key = 0; key < count; key++) {
      starts[kept] = key;
      kept += this.screenKey(lines, hashes[2 * key], hashes[2 * key + 1]);
    }
    return kept;
  }
}
