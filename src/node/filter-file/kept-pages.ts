import type { SectionLookup } from '../../filters/kind';
import { pageCountOf, PIECE_PAGES } from '../../format/pages';
import { PAGE_BYTES, RUN } from '../../kernel/abi/memory-map';
import { TEST } from '../../kernel/abi/probing';
import { probeAll } from '../../kernel/probing/prober';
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

  get whole(): Store | undefined {
    return this.missing > 0 || this.lookup.refresh ? undefined : this.store;
  }

  has(low: number, high: number, action = TEST): boolean {
    if (this.missing > 0) this.loadPagesOf(low, high);
    this.lookup.refresh?.(this.store);
    return this.store.probeHash(action, low, high) === 1;
  }

  /** Reads before it probes, so that a read that fails leaves no key half added. */
  *answer(hashes: Int32Array, answers: Uint8Array, action = TEST): Generator<void, void, undefined> {
    for (let first = 0; first < answers.length && this.missing > 0; first += RUN) {
      const end = Math.min(first + RUN, answers.length);
      for (let key = first; key < end; key++) this.loadPagesOf(hashes[2 * key], hashes[2 * key + 1]);
      yield;
    }
    this.lookup.refresh?.(this.store);
    probeAll(this.store, action, hashes.subarray(0, 2 * answers.length), answers);
  }

  *loadAll(): Generator<void, void, undefined> {
    const { pageCount } = this.section;
    for (let first = 0; first < pageCount && this.missing > 0; first += PIECE_PAGES) {
      const end = Math.min(first + PIECE_PAGES, pageCount);
      if (this.loaded.subarray(first, end).includes(0)) yield this.load(first, end);
    }
  }

  /** Like the section's `read`, for at most one piece. Once all the pages are in memory, it copies them from there. */
  read(firstPage: number, bytes: Uint8Array): void {
    if (this.missing > 0) this.section.read(firstPage, bytes);
    else bytes.set(this.store.bytesAt(firstPage * PAGE_BYTES, bytes.length));
  }

  private loadPagesOf(low: number, high: number): void {
    const { pageCount } = this.section;
    for (let i = 0; i < this.lookup.pagesPerKey; i++) {
      const page = this.lookup.pageOf(low, high, i, this.store);
      if (page >= pageCount || this.loaded[page]) continue;
      // Once this many single pages have been read, the rest will probably be needed too, so read whole pieces.
      const busy = pageCount <= PIECE_PAGES || (pageCount - this.missing) * PAGES_WORTH_A_PIECE >= pageCount;
      const first = busy ? page - (page % PIECE_PAGES) : page;
      this.load(first, Math.min(pageCount, first + (busy ? PIECE_PAGES : 1)));
    }
  }

  private load(first: number, end: number): void {
    // Mark the range as not loaded first. A failed read leaves unverified bytes, even in pages that were loaded before.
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
