import type { SectionLookup } from '../../filters/kind';
import { pageCountOf, PIECE_PAGES } from '../../format/pages';
import { PAGE_BYTES, RUN } from '../../kernel/abi/memory-map';
import { TEST } from '../../kernel/abi/probing';
import { Store } from '../../kernel/probing/store';
import type { SectionReader } from './filter-reader';
import type { Lookup } from './lookup';

/** Reading a whole piece costs about as much as reading this many of its pages one by one from a disk. */
export const PAGES_WORTH_A_PIECE = 32;

/** For a section that fits in memory: pages are read when first needed, and kept. */
export class KeptPages implements Lookup {
  readonly batchBytes = 0;
  private readonly store: Store;
  private readonly loaded: Uint8Array;
  private missing: number;

  constructor(private readonly section: SectionReader, private readonly lookup: SectionLookup) {
    this.store = new Store(lookup.plan);
    this.loaded = new Uint8Array(section.pageCount);
    this.missing = section.pageCount;
  }

  has(low: number, high: number): boolean {
    if (this.missing > 0) this.loadPagesOf(low, high);
    return this.store.probeHash(TEST, low, high) === 1;
  }

  *answer(hashes: Int32Array, answers: Uint8Array): Generator<void, void, undefined> {
    for (let first = 0; first < answers.length; first += RUN) {
      const count = Math.min(RUN, answers.length - first);
      const run = hashes.subarray(2 * first, 2 * (first + count));
      if (this.missing > 0) {
        for (let key = 0; key < count; key++) this.loadPagesOf(run[2 * key], run[2 * key + 1]);
        yield;
      }
      this.store.probeRun(TEST, run, count, answers, first);
    }
  }

  private loadPagesOf(low: number, high: number): void {
    const { pageCount } = this.section;
    for (let i = 0; i < this.lookup.pagesPerKey; i++) {
      const page = this.lookup.pageOf(low, high, i, this.store);
      if (page >= pageCount || this.loaded[page]) continue;
      // After this many single pages, the rest are likely to be needed too.
      const busy = pageCount <= PIECE_PAGES || (pageCount - this.missing) * PAGES_WORTH_A_PIECE >= pageCount;
      const first = busy ? page - (page % PIECE_PAGES) : page;
      this.load(first, Math.min(pageCount, first + (busy ? PIECE_PAGES : 1)));
    }
  }

  private load(first: number, end: number): void {
    // A read that fails leaves unverified bytes behind, also over pages that were loaded before.
    for (let page = first; page < end; page++) this.missing += this.loaded[page];
    this.loaded.fill(0, first, end);
    for (let page = first; page < end; ) {
      const bytes = this.store.bytesAt(page * PAGE_BYTES, (end - page) * PAGE_BYTES);
      this.section.read(page, bytes);
      page += pageCountOf(bytes.length);
    }
    this.loaded.fill(1, first, end);
    this.missing -= end - first;
  }
}
