// The end of a filter file, where additions go. docs/formats.md says why no interrupted write can damage it.
import { ftruncateSync, readSync } from 'fs';
import { byteLengthOf, Shape } from '../../filters/shape';
import { checksumOfAddition, MAX_ADDITION_HASHES } from '../../format/additions';
import { CHECKSUM_BYTES } from '../../format/header';
import { bytesOf, MARK_ADDITION, MARK_END, MARK_OPEN } from '../../format/pages';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { DiskSteps } from '../io/disk-task';
import { onFile, OpenFile, orUndefined, writeAt } from '../io/files';
import { clamp } from '../io/job';

// Every reader reads all the additions when it opens the file, and keeps them. These limits bound what that costs.
/** A key counts once for each page that it has bits in. */
export const MAX_LOGGED_ENTRIES = 2 ** 22;
const MIN_LOGGED_ENTRIES = 2 ** 12;
const MAX_ADDITIONS = 2 ** 14;
/** This keeps the hashes to at most an eighth of the filter's size. */
const FILTER_BYTES_PER_ENTRY = 64;

/** How far a file's additions go. */
export interface LogEnd {
  /** Where the last mark is. */
  readonly position: number;
  /** The checksum right before it. */
  readonly checksum: number;
  readonly additions: number;
  readonly keys: number;
}

export function pagesPerKeyOf({ layout, visitsPerKey }: Shape): number {
  return layout === 'paged' ? 1 : visitsPerKey;
}

/** The most keys that a file keeps as additions. With more, it is rewritten. */
export function loggedKeyLimit(shape: Shape): number {
  const entries = clamp(byteLengthOf(shape) / FILTER_BYTES_PER_ENTRY, MIN_LOGGED_ENTRIES, MAX_LOGGED_ENTRIES);
  return Math.floor(entries / pagesPerKeyOf(shape));
}

export class AdditionLog {
  /** Whether this writer has put the open mark on the disk. A file that gains no key is never written to. */
  private opened = false;
  /** False after a failure that leaves the state on disk unknown. */
  private sound = true;

  constructor(private readonly file: OpenFile, private end: LogEnd, private readonly keyLimit: number) {}

  canTake(keys: number): boolean {
    return this.sound && this.end.keys + keys <= this.keyLimit && this.end.additions < MAX_ADDITIONS;
  }

  /** Whether something else has written over the file, or added to it. */
  isDisturbed(): boolean {
    const found = Buffer.alloc(CHECKSUM_BYTES + 1);
    readSync(this.file.fd, found, 0, found.length, this.end.position - CHECKSUM_BYTES);
    const mark = found[CHECKSUM_BYTES];
    return this.sound && (found.readInt32LE() !== this.end.checksum || (mark !== MARK_OPEN && mark !== MARK_END));
  }

  /**
   * Appends the hashes and syncs them to disk. It copies them before its first pause, so the caller may then reuse
   * them.
   */
  *append(hashes: Int32Array): DiskSteps {
    const { file } = this;
    const { position } = this.end;
    const [bytes, end] = this.encode(hashes);
    yield* this.open();
    try {
      writeAt(file, bytes.subarray(1), position + 1);
      yield file;
    } catch (error) {
      // Free the space of the partial write, in case the disk is full.
      orUndefined(() => ftruncateSync(file.fd, position + 1));
      throw error;
    }
    this.sound = false;
    writeAt(file, bytes.subarray(0, 1), position);
    yield file;
    this.end = end;
    this.sound = true;
  }

  /** Drops whatever a dead writer left unfinished, and marks the end. The keys are safe with or without this. */
  *close(): DiskSteps {
    const { file, end } = this;
    if (!this.opened || !this.sound) return;
    onFile(file.name, () => ftruncateSync(file.fd, end.position + 1));
    yield file;
    writeAt(file, Uint8Array.of(MARK_END), end.position);
  }

  /** Nothing may follow the end mark, so the open mark must reach the disk before any addition does. */
  private *open(): DiskSteps {
    if (this.opened) return;
    writeAt(this.file, Uint8Array.of(MARK_OPEN), this.end.position);
    yield this.file;
    this.opened = true;
  }

  /** The bytes from the present last mark to the new one. */
  private encode(hashes: Int32Array): [Buffer, LogEnd] {
    let { checksum, additions } = this.end;
    const pieces: Uint8Array[] = [];
    for (let at = 0; at < hashes.length; at += 2 * MAX_ADDITION_HASHES, additions++) {
      const part = hashes.subarray(at, at + 2 * MAX_ADDITION_HASHES);
      checksum = checksumOfAddition(xxh64Hasher(), part, checksum);
      pieces.push(Uint8Array.of(MARK_ADDITION));
      pieces.push(...[Int32Array.of(part.length / 2), part, Int32Array.of(checksum)].map(bytesOf));
    }
    const bytes = Buffer.concat([...pieces, Uint8Array.of(MARK_OPEN)]);
    const { position, keys } = this.end;
    return [bytes, { position: position + bytes.length - 1, checksum, additions, keys: keys + hashes.length / 2 }];
  }
}
