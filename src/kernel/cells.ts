// Storage for filters whose layout is not BloomFilter's. A cell is a bit or a counter.
import { Block, MAX_BLOCK_BYTES } from './memory/block';
import { CellTwin, ProbeCells } from './js/cell-kernel';
import { instantiate } from './wasm/runtime';
import type { WasmBinary } from './wasm/types';
import type { Workspace } from './memory/workspace';

/** Probes a window of a filter's bytes, held at DATA. A key outside the window counts as present. */
export interface CellKernel {
  configure(cells: number, linesPerKey: number, probesPerLine: number, firstByte: number, byteLength: number): void;
  /** Applies one of ./actions to the key with these words of digest. Returns 1 if it was present, else 0. */
  probeKey(action: number, word0: number, word1: number, word2: number, word3: number): number;
  /** Writes `probeKey` of each digest in HASHES to ANSWERS. */
  probeRun(action: number, count: number): void;
}

/** A module of assembly/modules and its twin. */
export interface CellLayout {
  readonly binary: WasmBinary;
  readonly twin: ProbeCells;
  readonly cellBits: number;
  /** The length of a key's digest in 32-bit words. */
  readonly digestWords: number;
}

export interface CellGeometry {
  /** The number of cells. */
  readonly bits: number;
  readonly linesPerKey: number;
  readonly probesPerLine: number;
}

/** A filter's cells, in as many blocks as they need. */
export class Cells {
  readonly byteLength: number;
  readonly blocks: Block[] = [];
  /** The bytes of each block without its padding. They are views, not copies. */
  readonly parts: Uint8Array[] = [];
  private readonly kernels: CellKernel[] = [];

  constructor(
    private readonly layout: CellLayout,
    readonly geometry: CellGeometry,
    private readonly scratch: Workspace
  ) {
    const { bits, linesPerKey, probesPerLine } = geometry;
    this.byteLength = (bits * layout.cellBits) / 8;
    for (let first = 0; first < this.byteLength; first += MAX_BLOCK_BYTES) {
      const length = Math.min(MAX_BLOCK_BYTES, this.byteLength - first);
      const block = new Block(length, scratch);
      const kernel = block.own?.memory
        ? instantiate<CellKernel>(layout.binary, block.own.memory)
        : new CellTwin(layout.twin, layout.digestWords, block, scratch);
      kernel.configure(bits, linesPerKey, probesPerLine, first, length);
      this.blocks.push(block);
      this.parts.push(block.bytes.subarray(0, length));
      this.kernels.push(kernel);
    }
  }

  /** Probes the key that was just hashed, given the low word of its digest. Returns whether it was present. */
  probeKey(action: number, low: number): boolean {
    const { kernels } = this;
    const { hashes } = this.scratch;
    let present = 1;
    for (let i = 0; i < kernels.length; i++)
      present &= kernels[i].probeKey(action, low, hashes[1], hashes[2], hashes[3]);
    return present === 1;
  }

  /** Probes the run of digests in the scratch space. Its answers then say which were present. */
  probeRun(action: number, count: number): void {
    const { scratch } = this;
    this.blocks.forEach(({ own }, index) => {
      const earlier = index > 0 && scratch.answers.slice(0, count);
      own?.hashes.set(scratch.hashes.subarray(0, count * this.layout.digestWords));
      this.kernels[index].probeRun(action, count);
      if (own) scratch.answers.set(own.answers);
      if (earlier) for (let i = 0; i < count; i++) scratch.answers[i] &= earlier[i];
    });
  }
}
