import type { SectionLookup } from '../../filters/kind';
import { PIECE_PAGES } from '../../format/pages';
import { PAGE_BYTES, RUN } from '../../kernel/abi/memory-map';
import { TEST } from '../../kernel/abi/probing';
import { countsToStarts } from '../io/counting-sort';
import { clamp, GIB } from '../io/job';
import type { SectionReader } from './filter-reader';
import { PAGES_WORTH_A_PIECE } from './kept-pages';
import type { Lookup } from './lookup';
import { PageWindow } from './page-window';

/** A lookup can sort one entry for every this many bytes of its memory. The rest is for its caller's batch. */
export const MEMORY_PER_ENTRY = 16;

/** A counting sort passes over every stop. This many stops cost about as much as grouping one entry in a `Map`. */
const STOPS_WORTH_AN_ENTRY = 32;

/**
 * For a section that does not fit in memory. A window moves along it, and each position of the window is a *stop*. Keys
 * are sorted by the stop that they need. So a large batch is one pass through the file, and a small one reads only its
 * own pages.
 */
export class SweptPages implements Lookup {
  readonly batchBytes: number;
  private readonly window: PageWindow;
  /** How many stops a key may need. */
  private readonly stopsPerKey: number;
  /** Each entry is `key * stopsPerKey + i`, and stands for the stop that has the key's page number `i`. */
  private readonly order: Int32Array;
  private readonly stopEnds: Int32Array;
  private readonly runHashes = new Int32Array(2 * RUN);
  private readonly oneEntry = new Int32Array(1);
  private readonly runAnswers = new Uint8Array(RUN);

  constructor(private readonly section: SectionReader, private readonly lookup: SectionLookup, memory: number) {
    const tilePages = (lookup.plan.tileBytes ?? PAGE_BYTES) / PAGE_BYTES;
    this.window = new PageWindow(lookup.plan, Math.ceil(PIECE_PAGES / tilePages) * tilePages);
    this.stopsPerKey = lookup.scattered ? lookup.pagesPerKey : 1;
    this.order = new Int32Array(clamp(memory / MEMORY_PER_ENTRY, this.stopsPerKey, GIB / 4));
    this.stopEnds = new Int32Array(Math.ceil(section.pageCount / this.window.pages));
    this.batchBytes = Math.max(1, memory - this.order.byteLength);
  }

  has(low: number, high: number): boolean {
    const { runHashes, window } = this;
    runHashes[0] = low;
    runHashes[1] = high;
    for (let entry = 0; entry < this.stopsPerKey; entry++) {
      this.oneEntry[0] = entry;
      this.loadStop(runHashes, this.oneEntry);
      if (!window.probeHash(TEST, low, high)) return false;
    }
    return true;
  }

  /**
   * With ADD, each key's answer accounts for the keys before it. The bits are not kept: the caller must store the keys.
   */
  *answer(hashes: Int32Array, answers: Uint8Array, action = TEST): Generator<void, void, undefined> {
    const step = Math.floor(this.order.length / this.stopsPerKey);
    answers.fill(1);
    for (let first = 0; first < answers.length; first += step) {
      yield* this.sweep(hashes.subarray(2 * first), answers.subarray(first, first + step), action);
    }
  }

  private *sweep(hashes: Int32Array, answers: Uint8Array, action: number): Generator<void, void, undefined> {
    const { order, stopEnds } = this;
    const entries = answers.length * this.stopsPerKey;
    if (entries * STOPS_WORTH_AN_ENTRY < stopEnds.length) {
      // With so few entries, a `Map` is cheaper than a pass over all the stops.
      const byStop = new Map<number, number[]>();
      for (let entry = 0; entry < entries; entry++) {
        const stop = this.stopOf(hashes, entry);
        if (!byStop.get(stop)?.push(entry)) byStop.set(stop, [entry]);
      }
      for (const group of byStop.values()) yield this.answerAtStop(hashes, answers, Int32Array.from(group), action);
      return;
    }
    stopEnds.fill(0);
    for (let entry = 0; entry < entries; entry++) stopEnds[this.stopOf(hashes, entry)]++;
    countsToStarts(stopEnds);
    for (let entry = 0; entry < entries; entry++) order[stopEnds[this.stopOf(hashes, entry)]++] = entry;
    for (let stop = 0, start = 0; stop < stopEnds.length; start = stopEnds[stop++]) {
      if (start < stopEnds[stop])
        yield this.answerAtStop(hashes, answers, order.subarray(start, stopEnds[stop]), action);
    }
  }

  private stopOf(hashes: Int32Array, entry: number): number {
    const key = (entry / this.stopsPerKey) | 0;
    const page = this.lookup.pageOf(hashes[2 * key], hashes[2 * key + 1], entry % this.stopsPerKey, this.window);
    return (page / this.window.pages) | 0;
  }

  private answerAtStop(hashes: Int32Array, answers: Uint8Array, entries: Int32Array, action: number): void {
    const { runHashes, runAnswers, stopsPerKey } = this;
    this.loadStop(hashes, entries);
    for (let first = 0; first < entries.length; first += RUN) {
      const count = Math.min(RUN, entries.length - first);
      for (let i = 0; i < count; i++) {
        const key = (entries[first + i] / stopsPerKey) | 0;
        runHashes[2 * i] = hashes[2 * key];
        runHashes[2 * i + 1] = hashes[2 * key + 1];
      }
      this.window.probeRun(action, runHashes, count, runAnswers);
      for (let i = 0; i < count; i++) if (!runAnswers[i]) answers[(entries[first + i] / stopsPerKey) | 0] = 0;
    }
  }

  /** Moves the window to the entries' stop, and reads each page there that their keys need. */
  private loadStop(hashes: Int32Array, entries: Int32Array): void {
    const { section, lookup, window } = this;
    const firstPage = this.stopOf(hashes, entries[0]) * window.pages;
    window.moveTo(firstPage);
    lookup.refresh?.(window);
    const pages = (entries.length * lookup.pagesPerKey) / this.stopsPerKey;
    if (pages * PIECE_PAGES >= PAGES_WORTH_A_PIECE * window.pages) return section.read(firstPage, window.bytes);
    for (const entry of entries) {
      const key = (entry / this.stopsPerKey) | 0;
      // A probe looks at all of a key's cells in the window, and not only at the one that this entry is for.
      for (let i = 0; i < lookup.pagesPerKey; i++) {
        const page = lookup.pageOf(hashes[2 * key], hashes[2 * key + 1], i, window);
        const start = (page - firstPage) * PAGE_BYTES;
        if (start >= 0 && start < window.bytes.length)
          section.read(page, window.bytes.subarray(start, start + PAGE_BYTES));
      }
    }
  }
}
