// Output that appears under its name only when it is complete and on the disk.
import { accessSync, BigIntStats, closeSync, constants, fchmodSync, fchownSync, fsync, openSync } from 'fs';
import { renameSync } from 'fs';
import { dirname } from 'path';
import { promisify } from 'util';
import { checkPath, codeOf, onFile, OpenFile, orUndefined, realPath, statIfAny, systemError } from './files';
import { checkNotInput, Source } from './input';
import type { Job } from './job';
import { inTurn, Uses } from './queue';
import { checkReplaceable } from './replaceable';
import { sweep, withTemporaryPath } from './temporary';
import { checkNoWriter } from './writer-lock';

/** The error codes for a folder that cannot be synced: on Windows, on some file systems, or if it is unreadable. */
const CANNOT_SYNC_FOLDER = ['EACCES', 'EBADF', 'EINVAL', 'EISDIR', 'ENOTSUP', 'EPERM'];

export function cannotSyncFolder(error: unknown): boolean {
  return CANNOT_SYNC_FOLDER.includes(codeOf(error));
}

const syncFile = promisify(fsync);

export interface Destination {
  /** As the user gave it. */
  readonly name: string;
  /** With links followed, so that a link is written through and not replaced. */
  readonly path: string;
  /** The stats of what is there now. */
  readonly stats: BigIntStats | undefined;
}

export function destinationOf(name: string): Destination {
  return onFile(name, () => ({ name, stats: statIfAny(name), path: realPath(name) }));
}

/** Checks that a file can be put there. */
export function fileDestination(name: string): Destination {
  const destination = destinationOf(name);
  const { path, stats } = destination;
  if (stats?.isDirectory() || name.endsWith('/')) throw new Error(`${name}: is a directory`);
  if (stats && !stats.isFile()) throw new Error(`${name}: the output must be a regular file`);
  onFile(name, () => accessSync(dirname(path), constants.W_OK));
  return destination;
}

/**
 * Runs a job that writes one file, after earlier jobs on its paths. `work` must call `replaceFile`. See `inTurn` for
 * when to call this.
 */
export function withOutput<T>(
  job: Job,
  uses: Uses & { writes: string; mayReplaceInput?: boolean },
  work: (destination: Destination, sources: Source[]) => Promise<T>
): Promise<T> {
  checkPath('output', uses.writes);
  return inTurn(job, uses, async ({ sources }) => {
    const destination = fileDestination(uses.writes);
    if (!uses.mayReplaceInput) checkNotInput(uses.writes, destination.stats, sources);
    checkMayReplace(destination, job);
    await checkNoWriter(destination.name, destination.path);
    await sweep(dirname(destination.path));
    return work(destination, sources);
  });
}

/** Refuses to lose what is now at the destination, unless the job is forced. */
function checkMayReplace({ name }: Destination, job: Job): void {
  if (!job.force) checkReplaceable(name, Number(onFile(name, () => statIfAny(name))?.size ?? 0));
}

/** Gives a new file the permissions of the one that it replaces, and its group and owner where that is allowed. */
export function inheritAccess(fd: number, { mode, uid, gid }: BigIntStats): void {
  orUndefined(() => fchownSync(fd, -1, Number(gid)));
  fchmodSync(fd, Number(mode) & 0o777);
  orUndefined(() => fchownSync(fd, Number(uid), -1));
}

/** Does `work` on an open file, waits until the disk has the file, and closes it. */
export async function withSyncedFile<T>(fd: number, work: (fd: number) => T | Promise<T>): Promise<T> {
  try {
    const result = await work(fd);
    await syncFile(fd);
    return result;
  } finally {
    closeSync(fd);
  }
}

/** Syncs a folder's entries to disk. Until then, a power cut can undo a rename. */
export async function syncFolder(path: string): Promise<void> {
  try {
    await withSyncedFile(openSync(path, 'r'), () => undefined);
  } catch (error) {
    if (!cannotSyncFolder(error)) throw error;
  }
}

/** Has `write` fill a new file at `path`, which is to take the place of a file with the stats `earlier`. */
export function writeSuccessor<T>(
  path: string,
  earlier: BigIntStats | undefined,
  write: (fd: number) => Promise<T>
): Promise<T> {
  // Until it has the earlier file's permissions, nobody else may open it.
  return withSyncedFile(openSync(path, 'wx', earlier ? 0o600 : 0o666), (fd) => {
    if (earlier) inheritAccess(fd, earlier);
    return write(fd);
  });
}

/** Has `write` fill a temporary file, which replaces the destination once it is on the disk, unless `lastCheck` throws. */
export async function replaceFile<T>(
  destination: Destination,
  job: Job,
  write: (file: OpenFile) => Promise<T>,
  lastCheck?: () => void
): Promise<T> {
  const { name, path, stats } = destination;
  try {
    const result = await withTemporaryPath(dirname(path), async (temporary) => {
      const written = await writeSuccessor(temporary, stats, (fd) => write({ fd, name }));
      await checkNoWriter(name, path);
      job.checkAborted();
      // Another program may have put something there while this job ran.
      checkMayReplace(destination, job);
      lastCheck?.();
      renameSync(temporary, path);
      return written;
    });
    await syncFolder(dirname(path));
    return result;
  } catch (error) {
    throw systemError(name, error);
  }
}
