import type { Block } from '../memory/block';
import type { CellKernel } from '../cells';
import type { Workspace } from '../memory/workspace';

/** The twin of one module's `probeKey`. */
export type ProbeCells = (
  window: CellTwin,
  action: number,
  word0: number,
  word1: number,
  word2: number,
  word3: number
) => number;

/** What the twins of the cell modules share. They read digests from either backend's scratch space. */
export class CellTwin implements CellKernel {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  cells = 0;
  linesPerKey = 0;
  probesPerLine = 0;
  firstByte = 0;
  byteLength = 0;

  constructor(
    private readonly probe: ProbeCells,
    private readonly digestWords: number,
    block: Block,
    private readonly scratch: Workspace
  ) {
    this.bytes = block.bytes;
    this.words = block.words;
  }

  configure(cells: number, linesPerKey: number, probesPerLine: number, firstByte: number, byteLength: number): void {
    Object.assign(this, { cells, linesPerKey, probesPerLine, firstByte, byteLength });
  }

  probeKey(action: number, word0: number, word1: number, word2: number, word3: number): number {
    return this.probe(this, action, word0, word1, word2, word3);
  }

  probeRun(action: number, count: number): void {
    const { hashes, answers } = this.scratch;
    for (let i = 0, at = 0; i < count; i++, at += this.digestWords) {
      answers[i] = this.probe(this, action, hashes[at], hashes[at + 1], hashes[at + 2], hashes[at + 3]);
    }
  }
}
