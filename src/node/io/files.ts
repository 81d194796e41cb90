// Whole reads and writes at a position, and errors that name the file as the user knows it.
import { randomBytes } from 'crypto';
import { BigIntStats, openSync, readlinkSync, readSync, realpathSync, statSync, unlinkSync, writeSync } from 'fs';
import { basename, dirname, isAbsolute, join, sep } from 'path';
import { getSystemErrorMap } from 'util';
import { typeError } from '../../check';
import { FormatError } from '../../format/format-error';
import { GIB } from './job';

/** Node refuses to write 2 GiB in one call. */
const MAX_WRITE_BYTES = GIB;

/** As many as Linux follows. */
const MAX_LINKS = 40;

export function checkPath(name: string, path: unknown): string {
  if (typeof path === 'string' && path !== '') return path;
  throw typeError(name, 'a path', path);
}

/** The `code` of an error, such as 'ENOENT', or '' if it has none. */
export function codeOf(error: unknown): string {
  return String((Object(error) as NodeJS.ErrnoException).code ?? '');
}

/** Runs a step that may fail without harm to the job, and returns undefined if it throws. */
export function orUndefined<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** Restates an error of the system as "name: cause", and keeps its `code`. Any other is returned as it is. */
export function systemError(name: string, error: unknown): unknown {
  const { code, errno = 0, syscall, message } = Object(error) as NodeJS.ErrnoException;
  if (syscall === undefined) return error;
  const cause = code === 'EISDIR' ? 'is a directory' : getSystemErrorMap().get(errno)?.[1] ?? message;
  return Object.assign(new Error(`${name}: ${cause}`), { code, errno });
}

/** Also names the file in an error about its contents. */
export function fileError(name: string, error: unknown): unknown {
  const { code, message } = Object(error) as NodeJS.ErrnoException;
  if (error instanceof FormatError) return new FormatError(`${name}: ${message}`);
  if (String(code).startsWith('Z_')) return new FormatError(`${name}: damaged gzip data: ${message}`);
  return systemError(name, error);
}

/** Does `work`, and names the file in whatever error it meets. */
export function onFile<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw fileError(name, error);
  }
}

/** The stats are bigints because an inode number can pass 2^53, where two files would round to one number. */
export function statIfAny(path: string): BigIntStats | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false });
}

/** The absolute path with every link followed, also where the file or its folders do not exist yet. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' || dirname(path) === path || links > MAX_LINKS) throw error;
  }
  const folder = realPath(dirname(path), links);
  const inFolder = join(folder, basename(path));
  const target = orUndefined(() => readlinkSync(inFolder));
  // Avoid `join`: it would cancel a ".." in the target against the name before it, which may be a link.
  return target === undefined ? inFolder : realPath(isAbsolute(target) ? target : folder + sep + target, links + 1);
}

/** An open file. Any thread of the process may use it. */
export interface OpenFile {
  readonly fd: number;
  /** What errors call it. */
  readonly name: string;
}

export function readAt({ fd, name }: OpenFile, bytes: Uint8Array, position: number): void {
  onFile(name, () => {
    for (let done = 0, count; done < bytes.length; done += count) {
      count = readSync(fd, bytes, done, bytes.length - done, position + done);
      if (count === 0) throw new FormatError('the file was cut short while in use');
    }
  });
}

export function writeAt({ fd, name }: OpenFile, bytes: Uint8Array, position: number): void {
  onFile(name, () => {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(fd, bytes.subarray(done), 0, Math.min(bytes.length - done, MAX_WRITE_BYTES), position + done);
    }
  });
}

/** A file without a name, so that the system reclaims it however the process ends. */
export function openNameless(folder: string): OpenFile {
  const name = `temporary file in ${folder}`;
  return onFile(name, () => {
    const path = join(folder, `.bitloom-${randomBytes(6).toString('hex')}.tmp`);
    const fd = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return { fd, name };
  });
}
