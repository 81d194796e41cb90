// Answers hashes from a filter file. No answer ever rests on a page that has not been verified.
import { FilterBits } from '../../filters/filter-bits';
import { byteLengthOf, Shape } from '../../filters/shape';
import { RUN_PAGES } from '../../format/streams';
import { scratchFor } from '../../kernel/backend';
import { pageOf, spread } from '../../kernel/js/layout';
import { LINE_BITS, PAGE_BYTES, RUN } from '../../kernel/abi/memory-map';
import { countsToStarts } from '../io/counting-sort';
import type { FilterReader } from './filter-reader';
import { clamp, GIB } from '../io/job';
import { PageWindow } from './page-window';

/** Reading a whole run of pages costs about as much as reading this many of them one by one from a disk. */
const PAGES_WORTH_A_RUN = 32;

export interface Lookup {
  /** How much memory a caller does well to fill with keys before it asks. 0 if asking early costs nothing. */
  readonly batchBytes: number;
  has(low: number, high: number): boolean;
  /** Answers one hash for each byte of `answers`. Pauses now and then, for a caller that has to stay responsive. */
  answer(hashes: Int32Array, answers: Uint8Array): Generator<void>;
}

/** A paged filter has all of a key's bits in one page, and a textbook filter each in a page of its own. */
function visitsPerKey({ layout, linesPerKey }: Shape): number {
  return layout === 'paged' ? 1 : linesPerKey;
}

function pageOfVisit({ layout, bits }: Shape, hashes: Int32Array, key: number, visit: number): number {
  const high = hashes[2 * key + 1];
  if (layout === 'paged') return pageOf(high, bits / LINE_BITS);
  return (spread(hashes[2 * key], high, visit, bits) / (8 * PAGE_BYTES)) | 0;
}

const pair = /* @__PURE__ */ new Int32Array(2);

function pairOf(low: number, high: number): Int32Array {
  pair[0] = low;
  pair[1] = high;
  return pair;
}

/** Does all of a lookup's work without pausing. */
export function finish(steps: Generator<void>): void {
  while (!steps.next().done);
}

/** For a filter that fits: pages are read when first needed, and kept. */
class KeptPages implements Lookup {
  readonly batchBytes = 0;
  private readonly store: FilterBits;
  private readonly loaded: Uint8Array;
  private missing: number;

  constructor(private readonly reader: FilterReader) {
    this.store = new FilterBits(reader.shape, scratchFor());
    this.loaded = new Uint8Array(reader.pageCount);
    this.missing = reader.pageCount;
  }

  has(low: number, high: number): boolean {
    if (this.missing > 0) this.loadPagesOf(pairOf(low, high), 0, 1);
    return this.store.testKey(low, high) === 1;
  }

  *answer(hashes: Int32Array, answers: Uint8Array): Generator<void> {
    const { scratch } = this.store;
    for (let first = 0; first < answers.length; first += RUN) {
      const count = Math.min(RUN, answers.length - first);
      if (this.missing > 0) yield this.loadPagesOf(hashes, first, count);
      scratch.hashes.set(hashes.subarray(2 * first, 2 * (first + count)));
      this.store.probeRun(count, false);
      answers.set(scratch.answers.subarray(0, count), first);
    }
  }

  private loadPagesOf(hashes: Int32Array, first: number, count: number): void {
    const { shape, pageCount } = this.reader;
    const visits = visitsPerKey(shape);
    for (let key = first; key < first + count; key++) {
      for (let visit = 0; visit < visits; visit++) {
        const page = pageOfVisit(shape, hashes, key, visit);
        if (this.loaded[page]) continue;
        // After this many single pages, the rest are likely to be needed too.
        const busy = pageCount <= RUN_PAGES || (pageCount - this.missing) * PAGES_WORTH_A_RUN >= pageCount;
        if (busy) this.load(page - (page % RUN_PAGES), RUN_PAGES);
        else this.load(page, 1);
      }
    }
  }

  private load(page: number, pages: number): void {
    const { segments } = this.store;
    const { bytes, firstPage } = segments[Math.floor(page / Math.ceil(segments[0].bytes.length / PAGE_BYTES))];
    const start = (page - firstPage) * PAGE_BYTES;
    this.reader.read(page, bytes.subarray(start, start + pages * PAGE_BYTES));
    const flags = this.loaded.subarray(page, page + pages);
    for (const loaded of flags) this.missing -= 1 - loaded;
    flags.fill(1);
  }
}

/**
 * For a filter that does not fit: keys are sorted by the run of pages that they need, so that a large
 * batch is one pass through the file, and a small one a single page for each key.
 */
class SweptPages implements Lookup {
  readonly batchBytes: number;
  private readonly scratch = scratchFor();
  private readonly window: PageWindow;
  private readonly visits: number;
  /** Each entry is `key * visits + visit`. */
  private readonly order: Int32Array;
  private readonly runEnds: Int32Array;

  constructor(private readonly reader: FilterReader, memory: number) {
    this.window = new PageWindow(reader.shape, RUN_PAGES, this.scratch);
    this.visits = visitsPerKey(reader.shape);
    this.order = new Int32Array(clamp(memory / 16, this.visits, GIB / 4));
    this.runEnds = new Int32Array(Math.ceil(reader.pageCount / RUN_PAGES));
    this.batchBytes = Math.max(1, memory - this.order.byteLength);
  }

  has(low: number, high: number): boolean {
    const answers = new Uint8Array(1);
    finish(this.answer(pairOf(low, high), answers));
    return answers[0] === 1;
  }

  *answer(hashes: Int32Array, answers: Uint8Array): Generator<void> {
    const step = Math.floor(this.order.length / this.visits);
    answers.fill(1);
    for (let first = 0; first < answers.length; first += step) {
      yield* this.sweep(hashes.subarray(2 * first), answers.subarray(first, first + step));
    }
  }

  private *sweep(hashes: Int32Array, answers: Uint8Array): Generator<void> {
    const { order, runEnds } = this;
    const entries = answers.length * this.visits;
    if (entries < runEnds.length) {
      // Too few to share runs, or to pay for sorting.
      for (let entry = 0; entry < entries; entry++) {
        order[0] = entry;
        yield this.answerInRun(hashes, answers, order.subarray(0, 1));
      }
      return;
    }
    this.sortByRun(hashes, entries);
    for (let run = 0, start = 0; run < runEnds.length; start = runEnds[run++]) {
      if (start < runEnds[run]) yield this.answerInRun(hashes, answers, order.subarray(start, runEnds[run]));
    }
  }

  private pageOfEntry(hashes: Int32Array, entry: number): number {
    return pageOfVisit(this.reader.shape, hashes, (entry / this.visits) | 0, entry % this.visits);
  }

  private sortByRun(hashes: Int32Array, entries: number): void {
    const { order, runEnds } = this;
    const runOf = (entry: number): number => (this.pageOfEntry(hashes, entry) / RUN_PAGES) | 0;
    runEnds.fill(0);
    for (let entry = 0; entry < entries; entry++) runEnds[runOf(entry)]++;
    countsToStarts(runEnds);
    for (let entry = 0; entry < entries; entry++) order[runEnds[runOf(entry)]++] = entry;
  }

  private answerInRun(hashes: Int32Array, answers: Uint8Array, entries: Int32Array): void {
    const { scratch, visits } = this;
    this.loadRun(hashes, entries);
    for (let first = 0; first < entries.length; first += RUN) {
      const count = Math.min(RUN, entries.length - first);
      for (let i = 0; i < count; i++) {
        const key = (entries[first + i] / visits) | 0;
        scratch.hashes[2 * i] = hashes[2 * key];
        scratch.hashes[2 * i + 1] = hashes[2 * key + 1];
        scratch.answers[i] = 1;
      }
      this.window.segment.probeRun(count, false);
      for (let i = 0; i < count; i++) if (!scratch.answers[i]) answers[(entries[first + i] / visits) | 0] = 0;
    }
  }

  /** Brings into the window each page of the entries' run that their keys need. The others stay unread. */
  private loadRun(hashes: Int32Array, entries: Int32Array): void {
    const { reader, window, visits } = this;
    const firstPage = this.pageOfEntry(hashes, entries[0]) & -RUN_PAGES;
    window.moveTo(firstPage);
    if (entries.length >= PAGES_WORTH_A_RUN) return reader.read(firstPage, window.bytes);
    for (const entry of entries) {
      // A probe looks at all of a key's bits in the window, and not only the one that this entry is for.
      for (let visit = 0; visit < visits; visit++) {
        const page = pageOfVisit(reader.shape, hashes, (entry / visits) | 0, visit);
        const start = (page - firstPage) * PAGE_BYTES;
        if (start >= 0 && start < window.bytes.length)
          reader.read(page, window.bytes.subarray(start, start + PAGE_BYTES));
      }
    }
  }
}

/** `memory` is the most that the lookup, and the batches that it asks for, may take. */
export function lookupIn(reader: FilterReader, memory: number): Lookup {
  const fits = byteLengthOf(reader.shape) <= Math.max(memory, RUN_PAGES * PAGE_BYTES);
  return fits ? new KeptPages(reader) : new SweptPages(reader, memory);
}
