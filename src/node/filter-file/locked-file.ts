import { BigIntStats, closeSync, fdatasyncSync, fstatSync, openSync, renameSync } from 'fs';
import { dirname } from 'path';
import { headerFieldsOf, shapeInHeader, targetInHeader } from '../../filters/saved-shape';
import { PIECE_BYTES, PIECE_PAGES } from '../../format/pages';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { DiskSteps, syncingFolder } from '../io/disk-task';
import { onFile, OpenFile, statIfAny, systemError } from '../io/files';
import { fileDestination, inheritAccess } from '../io/output';
import { sweep, temporaryPath } from '../io/temporary';
import { busyError, claimInode, lockForWriting, WriterLock } from '../io/writer-lock';
import { AdditionLog, loggedKeyLimit } from './addition-log';
import { FilterReader, SectionReader } from './filter-reader';
import { beginFilter, finishFilter, writePages } from './filter-writer';

function checkTakesAdditions({ name, header: { kind } }: FilterReader): void {
  if (kind === 'BloomFilter') return;
  const remedy = kind === 'BinaryFuseFilter' ? 'build it again with all its keys' : 'use loadFilter and saveFilter';
  throw new TypeError(`${name}: only a BloomFilter can be added to in place, and this is a ${kind}: ${remedy}`);
}

/** The file of a `BloomFilter`, held by its one writer, with the two ways to change it: to append, and to rewrite. */
export class LockedFile {
  reader: FilterReader;
  /** Undefined if the file cannot be appended to and must be rewritten, as in format 1. */
  private log: AdditionLog | undefined;
  /** The stats of the file that should be at the path. */
  private stats: BigIntStats;
  private inodeClaim: ReturnType<typeof claimInode>;

  private constructor(readonly name: string, readonly path: string, private readonly lock: WriterLock) {
    const file = { fd: openSync(path, 'r+'), name };
    this.reader = new FilterReader(file);
    this.stats = fstatSync(file.fd, { bigint: true });
    this.inodeClaim = claimInode(this.stats);
  }

  static async open(name: string): Promise<LockedFile> {
    const { path } = fileDestination(name);
    let lock: WriterLock | undefined;
    let file: LockedFile | undefined;
    try {
      await sweep(dirname(path));
      file = new LockedFile(name, path, (lock = await lockForWriting(name, path)));
      if ((await file.inodeClaim.taken) && file.stats.nlink > 1) throw busyError(name);
      checkTakesAdditions(file.reader);
      file.beginLog();
      // This writer treats the additions as saved, so sync them: the last writer may have died before it did.
      if (file.reader.logEnd?.keys) fdatasyncSync(file.reader.file.fd);
      return file;
    } catch (error) {
      file?.release();
      lock?.release();
      throw systemError(name, error);
    }
  }

  get isDeleted(): boolean {
    return !statIfAny(this.path);
  }

  /** Throws unless the path still leads to the file as this writer left it. Returns the file's stats. */
  checkUndisturbed(): BigIntStats {
    const { name, stats, log } = this;
    const found = onFile(name, () => statIfAny(this.path));
    if (!found || found.ino !== stats.ino || found.dev !== stats.dev || onFile(name, () => log?.isDisturbed())) {
      throw new Error(`${name}: the file was replaced or removed while open, so it may lack the keys that were added`);
    }
    if (!this.lock.isHeld()) throw new Error(`${name}: the writer's lock was removed, so no more keys can be saved`);
    return found;
  }

  /** Puts the hashes on the disk and returns true, or returns false if the file has to be rewritten instead. */
  *append(hashes: Int32Array): DiskSteps<boolean> {
    // Never append to a file with other hard links. They would see these keys, but none after the next rewrite.
    if (this.checkUndisturbed().nlink > 1 || !this.log?.canTake(hashes.length / 2)) return false;
    yield* this.log.append(hashes);
    this.checkUndisturbed();
    return true;
  }

  /** Replaces the file with one that has the pages from `read` and no additions. Open readers keep the old file. */
  *rewrite(read: SectionReader['read']): DiskSteps {
    const temporary = temporaryPath(dirname(this.path));
    try {
      const file = yield* this.writeSuccessor(temporary.path, read);
      const earlier = this.reader;
      this.reader = new FilterReader(file);
      this.log = undefined;
      this.inodeClaim.release();
      // Windows does not replace a file that is open.
      earlier.close();
      renameSync(temporary.path, this.path);
      this.stats = fstatSync(file.fd, { bigint: true });
      this.inodeClaim = claimInode(this.stats);
      yield* syncingFolder(dirname(this.path));
      this.beginLog();
    } catch (error) {
      throw systemError(this.name, error);
    } finally {
      temporary.remove();
    }
  }

  /** Marks the end of the additions. */
  *finish(): DiskSteps {
    this.checkUndisturbed();
    if (this.log) yield* this.log.close();
  }

  release(): void {
    this.inodeClaim.release();
    this.reader.close();
    this.lock.release();
  }

  private beginLog(): void {
    const { file, logEnd, header } = this.reader;
    this.log = logEnd && new AdditionLog(file, logEnd, loggedKeyLimit(shapeInHeader(header)));
  }

  private *writeSuccessor(path: string, read: SectionReader['read']): DiskSteps<OpenFile> {
    const { header, byteLength } = this.reader;
    const stats = this.checkUndisturbed();
    const file = { fd: openSync(path, 'wx+', 0o600), name: this.name };
    try {
      inheritAccess(file.fd, stats);
      const fields = headerFieldsOf(header.kind, shapeInHeader(header), targetInHeader(header));
      const output = beginFilter(file, fields, byteLength);
      const buffer = new Uint8Array(Math.min(PIECE_BYTES, byteLength));
      for (let page = 0; page * PAGE_BYTES < byteLength; page += PIECE_PAGES) {
        const piece = buffer.subarray(0, byteLength - page * PAGE_BYTES);
        read(page, piece);
        writePages(output, page, piece);
        yield piece.length;
      }
      finishFilter(output);
      yield file;
      this.checkUndisturbed();
      return file;
    } catch (error) {
      closeSync(file.fd);
      throw error;
    }
  }
}
