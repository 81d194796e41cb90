// Output that appears under its name only when it is complete.
import { accessSync, closeSync, constants, fchmodSync, fsync, openSync, realpathSync } from 'fs';
import { renameSync, rmSync, Stats, statSync } from 'fs';
import { dirname } from 'path';
import { promisify } from 'util';
import { checkPath, systemError, onFile, OpenFile, temporaryPath } from './files';
import type { Job } from './job';

const unfinished = new Set<string>();

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

/** Removes what running jobs have half written. For a process that is about to end. */
export function removeUnfinished(): void {
  unfinished.forEach(remove);
}

/** Lends `work` an unused path in a folder, and removes whatever is there afterwards or at exit. */
export async function withTemporaryPath<T>(folder: string, work: (path: string) => Promise<T>): Promise<T> {
  const path = temporaryPath(folder);
  if (unfinished.size === 0) process.on('exit', removeUnfinished);
  unfinished.add(path);
  try {
    return await work(path);
  } finally {
    unfinished.delete(path);
    if (unfinished.size === 0) process.off('exit', removeUnfinished);
    remove(path);
  }
}

export interface Destination {
  /** As the user gave it. */
  readonly name: string;
  /** With links followed, so that a link is written through and not replaced. */
  readonly path: string;
  /** Of what is there now. */
  readonly stats: Stats | undefined;
}

export function destinationOf(name: string): Destination {
  checkPath('output', name);
  return onFile(name, () => {
    const stats = statSync(name, { throwIfNoEntry: false });
    return { name, stats, path: stats?.isFile() || stats?.isDirectory() ? realpathSync(name) : name };
  });
}

/** Checks, before any work is done, that a file can be put there. */
export function fileDestination(name: string): Destination {
  const destination = destinationOf(name);
  const { path, stats } = destination;
  if (stats?.isDirectory() || name.endsWith('/')) throw new Error(`${name}: is a directory`);
  if (stats && !stats.isFile()) throw new Error(`${name}: the output must be a regular file`);
  onFile(name, () => accessSync(dirname(path), constants.W_OK));
  return destination;
}

/** Has `write` fill a temporary file, which replaces the destination once it is on the disk. */
export function replaceFile<T>(
  { name, path, stats }: Destination,
  job: Job,
  write: (file: OpenFile) => Promise<T>
): Promise<T> {
  return withTemporaryPath(dirname(path), async (temporary) => {
    const fd = onFile(name, () => openSync(temporary, 'wx'));
    let result: T;
    try {
      if (stats) fchmodSync(fd, stats.mode & 0o777);
      result = await write({ fd, name });
      await promisify(fsync)(fd);
    } catch (error) {
      throw systemError(name, error);
    } finally {
      closeSync(fd);
    }
    job.checkAborted();
    onFile(name, () => renameSync(temporary, path));
    return result;
  });
}
