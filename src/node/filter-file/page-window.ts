import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import type { Backend } from '../../kernel/interfaces';
import type { StorePlan } from '../../kernel/probing/layout';
import { Store } from '../../kernel/probing/store';

/**
 * Room for up to 2 GiB of a filter's pages, which can be moved along the filter. Jobs move a window instead of making a
 * new one, because the garbage collector may take long to free the old one.
 */
export class PageWindow extends Store {
  constructor(plan: StorePlan, readonly pages: number, backend?: Backend) {
    super(plan, backend, { room: pages * PAGE_BYTES });
  }

  get firstPage(): number {
    return this.windows[0].firstByte / PAGE_BYTES;
  }

  /** The bytes of the pages. There are fewer where the filter ends. */
  get bytes(): Uint8Array {
    return this.windows[0].bytes;
  }

  /** Leaves the bytes as they were, for the caller to fill or clear. */
  moveTo(firstPage: number): void {
    const [window] = this.windows;
    const firstByte = firstPage * PAGE_BYTES;
    window.place(firstByte, Math.min(this.pages * PAGE_BYTES, this.byteLength - firstByte));
    // What is past the filter's end must not be counted.
    window.block.bytes.fill(0, window.bytes.length);
  }
}
