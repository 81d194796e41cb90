import type { ProbeKernel } from '../interfaces';
import { LINE_BITS } from '../abi/memory-map';
import type { Workspace } from '../memory/workspace';

/** What the twins of the probe modules share. They read hashes from either backend's scratch space. */
export abstract class ProbeTwin implements ProbeKernel {
  protected bits = 0;
  protected lines = 0;
  protected linesPerKey = 0;
  protected probesPerLine = 0;
  protected firstPage = 0;
  protected pages = 0;

  constructor(protected readonly words: Int32Array, private readonly scratch: Workspace) {}

  configure(bits: number, linesPerKey: number, probesPerLine: number, firstPage: number, pages: number): void {
    this.bits = bits;
    this.lines = Math.floor(bits / LINE_BITS);
    this.linesPerKey = linesPerKey;
    this.probesPerLine = probesPerLine;
    this.firstPage = firstPage;
    this.pages = pages;
  }

  protected abstract visitKey(low: number, high: number, write: boolean): number;

  testKey(low: number, high: number): number {
    return this.visitKey(low, high, false);
  }

  setKey(low: number, high: number): number {
    return this.visitKey(low, high, true);
  }

  probeRun(count: number, write: number): void {
    const { hashes, answers } = this.scratch;
    for (let i = 0; i < count; i++) answers[i] &= this.visitKey(hashes[2 * i], hashes[2 * i + 1], write === 1);
  }
}
