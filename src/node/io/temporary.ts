// Temporary files and folders. They are removed when their job ends or, after a kill, when the next job begins.
import { promises, readdirSync, rmSync } from 'fs';
import { join } from 'path';
import { orUndefined } from './files';
import { beginPresence, livenessOf, socketName } from './liveness';

const LEFTOVER = /^\.bitloom-(.+)\.(?:tmp|sock)$/;

/** A folder with more names than this is not listed by every job, or filling it would take quadratic time. */
const NAMES_PER_SWEEP = 1000;

/** For each large folder, how many more jobs skip the sweep. */
const sweepsToSkip = new Map<string, number>();

/** For the tag of each temporary path in use, the function that removes it. */
const removals = new Map<string, () => void>();

function temporaryName(tag: string): string {
  return `.bitloom-${tag}.tmp`;
}

/** Removes what running jobs have half written. For a process that is about to end. */
export function removeUnfinished(): void {
  for (const remove of removals.values()) orUndefined(remove);
}

/** Returns a function that calls `remove` at most once. It is called at exit if it has not been called before. */
export function removeByExit(tag: string, remove: () => void): () => void {
  const removeOnce = (): void => {
    if (!removals.delete(tag)) return;
    if (removals.size === 0) process.off('exit', removeUnfinished);
    remove();
  };
  if (removals.size === 0) process.on('exit', removeUnfinished);
  removals.set(tag, removeOnce);
  return removeOnce;
}

/** An unused path in a folder. Whatever is put there is deleted by `remove`, or at exit. */
export function temporaryPath(folder: string): { path: string; remove(): void } {
  const presence = beginPresence(folder);
  const path = join(folder, temporaryName(presence.tag));
  const remove = removeByExit(presence.tag, () => {
    try {
      rmSync(path, { recursive: true, force: true });
    } finally {
      presence.end();
    }
  });
  return { path, remove };
}

/** Lends `work` a temporary path, and removes whatever is there afterwards. */
export async function withTemporaryPath<T>(folder: string, work: (path: string) => Promise<T>): Promise<T> {
  const { path, remove } = temporaryPath(folder);
  try {
    return await work(path);
  } finally {
    remove();
  }
}

async function removeIfDead(folder: string, tag: string, names: readonly string[]): Promise<void> {
  if ((await livenessOf(folder, tag)) !== 'dead') return;
  // The socket goes last, as it is the proof that the process is dead.
  for (const name of [temporaryName(tag), socketName(tag)].filter((each) => names.includes(each))) {
    const path = join(folder, name);
    // Recurse only into our own user's folders. Another user could swap in a link while theirs is being emptied.
    const own = (await promises.lstat(path)).uid === (process.geteuid?.() ?? 0);
    await promises.rm(path, { recursive: own, force: true });
  }
}

/** Removes what dead processes left in a folder. Whatever cannot be listed or removed stays, and fails no job. */
export async function sweep(folder: string): Promise<void> {
  const skips = sweepsToSkip.get(folder);
  if (skips) return void sweepsToSkip.set(folder, skips - 1);
  const names = orUndefined(() => readdirSync(folder)) ?? [];
  if (names.length > NAMES_PER_SWEEP) sweepsToSkip.set(folder, Math.floor(names.length / NAMES_PER_SWEEP));
  // Skip this process's own files, or each of many concurrent jobs would check all the others.
  const tags = names.flatMap((name) => LEFTOVER.exec(name)?.[1] ?? []).filter((tag) => !removals.has(tag));
  for (const tag of new Set(tags)) await removeIfDead(folder, tag, names).catch(() => undefined);
}
