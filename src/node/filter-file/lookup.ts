// Answers hashes from a filter file. No answer ever rests on a page that has not been verified.
import type { FilterKind } from '../../filters/kind';
import type { Clock } from '../../filters/rolling/clock';
import { wrongKind } from '../../format/header';
import { PIECE_BYTES } from '../../format/pages';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import type { Prober } from '../../kernel/probing/prober';
import { filterKindOf } from '../../kinds/table';
import { fileError } from '../io/files';
import type { FilterReader, SectionReader } from './filter-reader';
import { KeptPages } from './kept-pages';
import { SweptPages } from './swept-pages';

export interface Lookup {
  /** How many bytes of keys a caller should collect before it asks. 0 if small batches cost nothing extra. */
  readonly batchBytes: number;
  /** Set once one store in memory has every answer. Asking it directly is quicker, as it hashes and probes in one call. */
  readonly whole?: Prober;
  has(low: number, high: number): boolean;
  /** Answers one hash for each byte of `answers`. Pauses now and then, for a caller that has to stay responsive. */
  answer(hashes: Int32Array, answers: Uint8Array): Generator<void, void, undefined>;
}

/**
 * The checksums are at the end of a file. If its start comes from another file, the pages at its end would still
 * pass, so the start is verified before any key is answered. Empty pages are alike in all files and so prove
 * nothing: this reads on to the first page that has a key, for up to a piece.
 */
export function checkStart({ byteLength, read }: SectionReader): void {
  const page = new Uint8Array(PAGE_BYTES);
  for (let at = 0; at < Math.min(byteLength, PIECE_BYTES) && !page.some(Boolean); at += PAGE_BYTES) {
    read(at / PAGE_BYTES, page.subarray(0, byteLength - at));
  }
}

/** A key is present if any section of the file has it. */
class FileLookup implements Lookup {
  readonly batchBytes: number;
  private readonly sections: Lookup[];
  private startChecked = false;

  constructor(private readonly reader: FilterReader, kind: FilterKind, memory: number, now: Clock) {
    const share = reader.byteLength <= memory ? memory : memory / reader.sections.length;
    this.sections = kind.lookupsOf(reader.header, now).map((lookup, i) => {
      const section = reader.sections[i];
      const fits = section.byteLength <= Math.max(share, PIECE_BYTES);
      return fits ? new KeptPages(section, lookup) : new SweptPages(section, lookup, share);
    });
    this.batchBytes = Math.floor(Math.max(0, ...this.sections.map(({ batchBytes }) => batchBytes)));
  }

  get whole(): Prober | undefined {
    return this.sections.length === 1 ? this.sections[0].whole : undefined;
  }

  has(low: number, high: number): boolean {
    const { sections } = this;
    if (!this.startChecked) this.checkStart();
    for (let i = sections.length - 1; i >= 0; i--) if (sections[i].has(low, high)) return true;
    return false;
  }

  *answer(hashes: Int32Array, answers: Uint8Array): Generator<void, void, undefined> {
    const [first, ...others] = this.sections;
    if (!this.startChecked) this.checkStart();
    yield* first.answer(hashes, answers);
    const more = new Uint8Array(others.length && answers.length);
    for (const section of others) {
      yield* section.answer(hashes, more);
      for (let key = 0; key < more.length; key++) answers[key] |= more[key];
    }
  }

  private checkStart(): void {
    checkStart(this.reader.sections[0]);
    this.startChecked = true;
  }
}

/** `memory` is the most that the lookup, and the batches that it asks for, may take. */
export function lookupIn(reader: FilterReader, memory: number, now: Clock): Lookup {
  const kind = filterKindOf(reader.header);
  if (!kind) throw fileError(reader.name, wrongKind('filter', reader.header));
  return new FileLookup(reader, kind, memory, now);
}
