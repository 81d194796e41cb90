import { byteLengthOf, Shape } from '../../filters/shape';
import { PAGE_BYTES, RUN } from '../../kernel/abi/memory-map';
import { Segment } from '../../kernel/segment';
import { popcount } from '../../kernel/memory/words';
import type { Workspace } from '../../kernel/memory/workspace';

/**
 * Room for a run of a filter's pages, which can be moved along the filter. Jobs move one rather than
 * make another, as only the garbage collector could free the old one, and it is in no hurry.
 */
export class PageWindow {
  readonly segment: Segment;
  firstPage = 0;
  /** The bytes of the pages. There are fewer where the filter ends. */
  bytes: Uint8Array;

  constructor(private readonly shape: Shape, private readonly pages: number, private readonly scratch: Workspace) {
    this.segment = new Segment(shape, 0, Math.min(pages * PAGE_BYTES, byteLengthOf(shape)), scratch);
    this.bytes = this.segment.bytes;
  }

  /** Leaves the bytes as they were, for the caller to fill or clear. */
  moveTo(firstPage: number): void {
    const { shape, segment } = this;
    this.firstPage = firstPage;
    this.bytes = segment.bytes.subarray(0, byteLengthOf(shape) - firstPage * PAGE_BYTES);
    // What is past the filter's end must not be counted.
    segment.bytes.fill(0, this.bytes.length);
    segment.kernel.configure(shape.bits, shape.linesPerKey, shape.probesPerLine, firstPage, this.pages);
  }

  /** Sets the bits of hashes, each two words. */
  add(hashes: Int32Array): void {
    const { kernel, block } = this.segment;
    const workspace = block.own ?? this.scratch;
    for (let at = 0; at < hashes.length; at += 2 * RUN) {
      const run = hashes.subarray(at, at + 2 * RUN);
      workspace.hashes.set(run);
      kernel.probeRun(run.length / 2, 1);
    }
  }

  popcount(): number {
    return popcount(this.segment.block);
  }
}
