import { Block } from './memory/block';
import type { ProbeKernel } from './interfaces';
import { PagedTwin } from './js/paged';
import { TextbookTwin } from './js/textbook';
import { PAGE_BYTES } from './abi/memory-map';
import { pagedBinary, textbookBinary } from './wasm/binaries';
import { instantiate } from './wasm/runtime';
import type { Workspace } from './memory/workspace';

/** All that decides which bits a hash sets. The textbook layout has one probe a line. */
export interface Geometry {
  readonly layout: 'paged' | 'textbook';
  readonly bits: number;
  readonly linesPerKey: number;
  readonly probesPerLine: number;
}

/** A run of a filter's pages in one block, with the kernel that probes them. */
export class Segment {
  readonly block: Block;
  /** The bytes of the pages, without the block's padding. */
  readonly bytes: Uint8Array;
  readonly kernel: ProbeKernel;

  constructor(geometry: Geometry, readonly firstPage: number, byteLength: number, scratch: Workspace) {
    const paged = geometry.layout === 'paged';
    const { own, bytes, words } = (this.block = new Block(byteLength, scratch));
    this.bytes = bytes.length === byteLength ? bytes : bytes.subarray(0, byteLength);
    this.kernel = own?.memory
      ? instantiate(paged ? pagedBinary : textbookBinary, own.memory)
      : new (paged ? PagedTwin : TextbookTwin)(words, scratch);
    const pages = Math.ceil(byteLength / PAGE_BYTES);
    this.kernel.configure(geometry.bits, geometry.linesPerKey, geometry.probesPerLine, firstPage, pages);
  }

  /** Probes the run of hashes in the scratch space, and ANDs the outcome into its answers. */
  probeRun(count: number, write: boolean): void {
    const { own, scratch } = this.block;
    if (own) copyRun(scratch, own, count);
    this.kernel.probeRun(count, +write);
    if (own) copyAnswers(own, scratch, count);
  }
}

/** Below this many keys a loop beats `TypedArray#set`. */
const SHORT_RUN = 24;

function copyAnswers(from: Workspace, to: Workspace, count: number): void {
  if (count > SHORT_RUN) to.answers.set(from.answers);
  else for (let i = 0; i < count; i++) to.answers[i] = from.answers[i];
}

function copyRun(from: Workspace, to: Workspace, count: number): void {
  if (count > SHORT_RUN) to.hashes.set(from.hashes.subarray(0, 2 * count));
  else for (let i = 0; i < 2 * count; i++) to.hashes[i] = from.hashes[i];
  copyAnswers(from, to, count);
}
