// Adds hashes to a filter file, for `openFilter` and `addToFilter`. A new key's hash waits in memory, and its bits are
// set in every page that is read. Saving appends the waiting hashes to the file, or rewrites it if they are too many.
import { BLOOM_KIND } from '../../filters/bloom/kind';
import { shapeInHeader, targetInHeader } from '../../filters/saved-shape';
import { PIECE_BYTES } from '../../format/pages';
import { ADD } from '../../kernel/abi/probing';
import { DiskSteps, DiskTask } from '../io/disk-task';
import { clamp } from '../io/job';
import { AddedHashes } from './added-hashes';
import { loggedKeyLimit, pagesPerKeyOf } from './addition-log';
import type { SectionReader } from './filter-reader';
import { FullnessGauge } from './fullness-gauge';
import { KeptPages } from './kept-pages';
import { LockedFile } from './locked-file';
import { checkStart } from './lookup';
import { MEMORY_PER_ENTRY, SweptPages } from './swept-pages';

/** A filter is kept in memory if it takes no more than this share. The rest is for the waiting hashes. */
const KEPT_SHARE = 3 / 4;
/** For a filter that is not kept: what a hash takes while it is read, sorted and waiting, for each of its pages. */
const BYTES_PER_ENTRY = 32;
const MIN_ENTRIES = 2 ** 16;
const MAX_ENTRIES = 2 ** 27;

export class FilterAdder {
  /** How many keys have been new so far. They are numbered from 0, in that order. */
  added = 0;
  readonly pages: KeptPages | SweptPages;
  /** How many keys a caller should collect before adding them, since each batch may cost a pass through the file. */
  readonly batchKeys: number;
  /** The most hashes that wait. */
  private readonly room: number;
  /** The keys before this number are on the disk. */
  private saved = 0;
  /** The latest new keys. All earlier ones are already in the pages, in the file or in memory. */
  private readonly waiting: AddedHashes;
  private readonly gauge: FullnessGauge;
  /** What is being saved in the background. */
  private saving: DiskTask | undefined;
  private readonly section: SectionReader;

  constructor(readonly file: LockedFile, memory: number) {
    const { header, sections } = file.reader;
    const shape = shapeInHeader(header);
    const kept = sections[0].byteLength <= Math.max(KEPT_SHARE * memory, PIECE_BYTES);
    const entries = clamp(memory / BYTES_PER_ENTRY, MIN_ENTRIES, MAX_ENTRIES);
    this.room = kept ? loggedKeyLimit(shape) : Math.floor(entries / pagesPerKeyOf(shape));
    this.batchKeys = kept ? 0 : this.room;
    this.waiting = new AddedHashes(shape, this.room);
    const read: SectionReader['read'] = (firstPage, bytes) => {
      file.reader.sections[0].read(firstPage, bytes);
      this.waiting.setBits(firstPage, bytes);
    };
    checkStart((this.section = { ...sections[0], read }));
    const [lookup] = BLOOM_KIND.lookupsOf(header);
    this.pages = kept
      ? new KeptPages(this.section, lookup)
      : new SweptPages(this.section, lookup, entries * MEMORY_PER_ENTRY);
    this.gauge = new FullnessGauge(shape, targetInHeader(header), this.readPages);
  }

  get hasUnsaved(): boolean {
    return this.saved < this.added;
  }

  /** Returns whether the key was new. */
  addOne(low: number, high: number): boolean {
    const { gauge, pages } = this;
    if (gauge.isFull()) {
      if (pages.has(low, high)) return false;
      throw gauge.error();
    }
    if (this.waiting.count === this.room) new DiskTask(this.makeRoom()).finishNow();
    if (pages.has(low, high, ADD)) return false;
    this.waiting.push(low, high);
    this.added++;
    gauge.headroom--;
    return true;
  }

  /** Adds one hash for each byte of `present`. Sets that byte to 0 if the key was new and else to 1, even if it throws. */
  *addAll(hashes: Int32Array, present: Uint8Array): DiskSteps {
    let first = 0;
    try {
      while (first < present.length) first += yield* this.addSome(hashes.subarray(2 * first), present.subarray(first));
    } finally {
      present.fill(1, first);
    }
  }

  /** Puts every key so far on the disk. With `fold`, the file is rewritten even if the keys could be appended. */
  *save(fold = false): DiskSteps {
    const { added, saved, firstWaiting, waiting, file } = this;
    if (!fold && saved === added) return void (added > 0 && file.checkUndisturbed());
    const appended = !fold && saved >= firstWaiting && (yield* file.append(waiting.from(saved - firstWaiting)));
    if (!appended) {
      yield* file.rewrite(this.readPages);
      // Keys that were added during the rewrite may not be in the new pages, so they keep waiting.
      waiting.dropFirst(Math.max(0, added - this.firstWaiting));
    }
    this.saved = added;
  }

  /** `save`, while keys go on being added and looked up. */
  saveInBackground(pause: () => Promise<void>): Promise<void> {
    this.saving?.hurry();
    return (this.saving = new DiskTask(this.save())).finish(pause);
  }

  /** Saves, and leaves the file as a closed one should be. */
  *finish(fold = false): DiskSteps {
    this.saving?.hurry();
    if (!fold && (this.added === 0 || (!this.hasUnsaved && this.file.isDeleted))) return;
    yield* this.save(fold);
    yield* this.file.finish();
  }

  private get firstWaiting(): number {
    return this.added - this.waiting.count;
  }

  private readonly readPages: SectionReader['read'] = (firstPage, bytes) => {
    (this.pages instanceof KeptPages ? this.pages : this.section).read(firstPage, bytes);
  };

  /** Adds as many of the keys as there is room for before the next check, and returns how many that was. */
  private *addSome(hashes: Int32Array, present: Uint8Array): DiskSteps<number> {
    const { gauge, pages, waiting, room } = this;
    if (gauge.isFull()) {
      yield* pages.answer(hashes, present);
      if (present.includes(0)) throw gauge.error();
      return present.length;
    }
    // Make room instead of filling a small gap, since each part of a batch may cost a pass through the file.
    if (room - waiting.count < Math.min(present.length, room / 2)) yield* this.makeRoom();
    const answers = present.subarray(0, Math.min(room - waiting.count, Math.floor(gauge.headroom)));
    yield* pages.answer(hashes, answers, ADD);
    this.keepNew(hashes, answers);
    return answers.length;
  }

  private keepNew(hashes: Int32Array, present: Uint8Array): void {
    const { waiting } = this;
    const before = waiting.count;
    for (let key = 0; key < present.length; key++) {
      if (present[key] === 0) waiting.push(hashes[2 * key], hashes[2 * key + 1]);
    }
    this.added += waiting.count - before;
    this.gauge.headroom -= waiting.count - before;
  }

  /** Moves the waiting keys into pages: those in memory if the filter is kept there, and else those of the file. */
  private *makeRoom(): DiskSteps {
    if (this.pages instanceof KeptPages) {
      yield* this.pages.loadAll();
      this.waiting.dropFirst(this.waiting.count);
    } else {
      this.saving?.hurry();
      if (this.waiting.count > this.room / 2) yield* this.save(true);
    }
  }
}

/** The caller has to release its `file`. */
export async function openAdder(path: string, memory: number): Promise<FilterAdder> {
  const file = await LockedFile.open(path);
  try {
    return new FilterAdder(file, memory);
  } catch (error) {
    file.release();
    throw error;
  }
}
