// Output that appears under its name only when it is complete.
import { accessSync, closeSync, constants, fchmodSync, fsync, openSync, realpathSync } from 'fs';
import { renameSync, rmSync, Stats, statSync } from 'fs';
import { basename, dirname, join } from 'path';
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
  const { path, stats } = destinationOf(name);
  if (stats?.isDirectory() || name.endsWith('/')) throw new Error(`${name}: is a directory`);
  if (stats && !stats.isFile()) throw new Error(`${name}: the output must be a regular file`);
  return onFile(name, () => {
    const folder = realpathSync(dirname(path));
    accessSync(folder, constants.W_OK);
    return { name, stats, path: join(folder, basename(path)) };
  });
}

type Write<T> = (file: OpenFile) => Promise<T>;

/** For each path that is being written, what settles when all who have asked so far are done. */
const queues = new Map<string, Promise<unknown>>();

/**
 * Has `write` fill a temporary file, which replaces the destination once it is on the disk. Calls for one
 * path take turns, or a slow earlier one would replace what a later one wrote.
 */
export function replaceFile<T>(destination: Destination, job: Job, write: Write<T>): Promise<T> {
  const { path } = destination;
  const earlier = queues.get(path);
  const result = job.waitFor(earlier ?? Promise.resolve()).then(() => writeAndRename(destination, job, write));
  const settled: Promise<unknown> = Promise.allSettled([earlier, result]).then(
    () => queues.get(path) === settled && queues.delete(path)
  );
  queues.set(path, settled);
  return result;
}

function writeAndRename<T>({ name, path, stats }: Destination, job: Job, write: Write<T>): Promise<T> {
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
