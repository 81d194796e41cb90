// Lets one writer at a time add to a file. Node has no `flock`, so the lock is a folder beside the file. It holds one
// file, the *claim*, which is named after its owner.
//
// A writer prepares such a folder under another name and renames it into place. The system allows that only while no
// other claim is there. A dead owner's claim is removed by its unique name, so nobody can remove a newer one by
// mistake.
import { createHash } from 'crypto';
import { BigIntStats, chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'fs';
import { rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'fs';
import { createServer } from 'net';
import { uptime } from 'os';
import { basename, dirname, join } from 'path';
import { codeOf, orUndefined } from './files';
import { beginPresence, livenessOf, socketName } from './liveness';
import { removeByExit, withTemporaryPath } from './temporary';

const CLAIM = /^(.+)\.claim$/;
/** What a claim says if its owner listens on a socket beside it. */
const LISTENS = 'listens';

/** There is no way to see whether a process on another host is alive, so owners also touch their claims this often. */
const RENEW_MILLISECONDS = 5_000;
const EXPIRY_MILLISECONDS = 30_000;

/** How systems refuse to rename a folder onto one that is in use. */
const TAKEN = ['ENOTEMPTY', 'EEXIST', 'EPERM'];
const ATTEMPTS = 8;

export interface WriterLock {
  /** False once somebody has removed the claim. */
  isHeld(): boolean;
  release(): void;
}

/** The file is known by its name and not its inode, so the lock outlasts a rewrite. `path` has no links in it. */
function lockFolderOf(path: string): string {
  return join(dirname(path), `.bitloom-${createHash('sha256').update(basename(path)).digest('hex').slice(0, 16)}.lock`);
}

function claimPath(folder: string, tag: string): string {
  return join(folder, `${tag}.claim`);
}

export function busyError(name: string): Error {
  return Object.assign(new Error(`${name}: another writer has the file open; close it first`), { code: 'EBUSY' });
}

async function ownerLives(folder: string, tag: string): Promise<boolean> {
  const claim = claimPath(folder, tag);
  // A terminated worker thread loses its socket, although its process is still alive.
  if (readFileSync(claim, 'latin1') === LISTENS && !existsSync(join(folder, socketName(tag)))) return false;
  const liveness = await livenessOf(folder, tag);
  if (liveness !== 'unknown') return liveness === 'alive';
  // A claim from before this machine started has expired too, so a restart after a power cut does not wait.
  return Date.now() - statSync(claim).mtimeMs < Math.min(EXPIRY_MILLISECONDS, 1000 * uptime());
}

/** Throws if a live writer has the file open, and else removes what a dead one left. */
export async function checkNoWriter(name: string, path: string): Promise<void> {
  const folder = lockFolderOf(path);
  if (!existsSync(folder)) return;
  const entries = orUndefined(() => readdirSync(folder)) ?? [];
  for (const tag of entries.flatMap((entry) => CLAIM.exec(entry)?.[1] ?? [])) {
    // ENOENT means that the owner has just released the lock.
    if (await ownerLives(folder, tag).catch((error) => codeOf(error) !== 'ENOENT')) throw busyError(name);
  }
  for (const entry of entries) rmSync(join(folder, entry), { force: true });
  orUndefined(() => rmdirSync(folder));
}

async function moveIntoPlace(draft: string, name: string, path: string): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    await checkNoWriter(name, path);
    try {
      return renameSync(draft, lockFolderOf(path));
    } catch (error) {
      if (!TAKEN.includes(codeOf(error))) throw error;
    }
  }
  throw busyError(name);
}

/** Rejects with the code `EBUSY` if a live writer has the lock. It lasts until `release`, or the end of the thread. */
export function lockForWriting(name: string, path: string): Promise<WriterLock> {
  const folder = lockFolderOf(path);
  return withTemporaryPath(dirname(path), async (draft) => {
    mkdirSync(draft);
    // Whoever may write in the file's folder must be able to remove a dead owner's claim.
    orUndefined(() => chmodSync(draft, statSync(dirname(path)).mode));
    const { tag, end } = beginPresence(draft);
    const claim = claimPath(folder, tag);
    const renewal = setInterval(() => orUndefined(() => utimesSync(claim, new Date(), new Date())), RENEW_MILLISECONDS);
    renewal.unref();
    const release = removeByExit(tag, () => {
      clearInterval(renewal);
      orUndefined(() => rmSync(claim));
      end();
      orUndefined(() => rmdirSync(folder));
    });
    try {
      writeFileSync(claimPath(draft, tag), existsSync(join(draft, socketName(tag))) ? LISTENS : '');
      await moveIntoPlace(draft, name, path);
    } catch (error) {
      release();
      throw error;
    }
    return { isHeld: () => existsSync(claim), release };
  });
}

/**
 * Locks the inode, because each hard link to a file has its own lock folder. On Linux a writer listens on an abstract
 * socket that is named after the inode. `taken` tells whether another writer already does.
 */
export function claimInode({ dev, ino }: BigIntStats): { release(): void; taken: Promise<boolean> } {
  if (process.platform !== 'linux') return { release: () => undefined, taken: Promise.resolve(false) };
  const server = createServer((socket) => socket.destroy()).unref();
  const taken = new Promise<boolean>((resolve) => {
    server.on('listening', () => resolve(false)).on('error', (error) => resolve(codeOf(error) === 'EADDRINUSE'));
  });
  server.listen({ path: `\0bitloom-${dev}-${ino}`, exclusive: true });
  return { release: () => void server.close(), taken };
}
