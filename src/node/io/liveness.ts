// Tells whether the process that left something in a folder is still alive.
//
// A process ID is not enough: it means nothing on another host or in another container, and the system
// reuses it. So a process names what it leaves with a tag that also says where its ID is valid. On Linux it
// also listens on a socket in the folder. The kernel stops the listening however the process ends, and any
// container on the machine can see that.
import { createHash, randomBytes } from 'crypto';
import { closeSync, openSync, statSync } from 'fs';
import { connect, createServer } from 'net';
import { hostname } from 'os';
import { codeOf, orUndefined } from './files';
import { readKernelFile } from './limits';

const LINUX = process.platform === 'linux';

/** The machine, the PID namespace, the process ID, and a random part. */
const TAG = /^([0-9a-f]{12})-(\d+)-([1-9]\d*)-[0-9a-f]{12}$/;

/** A sign of life in one folder. It lasts until `end` is called or the process ends. */
export interface Presence {
  /** Unique, and safe in a file name. */
  readonly tag: string;
  end(): void;
}

let kernel: string | undefined;

/** Includes the folder's device, because a socket cannot be reached through a second mount of a network share. */
function machineOf(folder: string): string {
  // Containers have their own host names but share the boot ID. If there is none, a random value matches no other
  // process.
  kernel ??= LINUX ? readKernelFile('/proc/sys/kernel/random/boot_id') || randomBytes(16).toString('hex') : hostname();
  const device = statSync(folder, { bigint: true }).dev;
  return createHash('sha256').update(`${kernel} ${device}`).digest('hex').slice(0, 12);
}

/** 0 on systems that have no namespaces. */
function pidNamespace(): string {
  return String(orUndefined(() => statSync('/proc/self/ns/pid').ino) ?? 0);
}

export function socketName(tag: string): string {
  return `.bitloom-${tag}.sock`;
}

/**
 * A socket's path may have only 107 bytes. So this gives a short path through a descriptor of the folder, valid until
 * `close`.
 */
function socketAddress(folder: string, tag: string): { path: string; close(): void } | undefined {
  const fd = LINUX ? orUndefined(() => openSync(folder, 'r')) : undefined;
  return fd === undefined ? undefined : { path: `/proc/self/fd/${fd}/${socketName(tag)}`, close: () => closeSync(fd) };
}

/** Call this before making anything that carries the tag, and `end` after removing it. */
export function beginPresence(folder: string): Presence {
  const tag = [machineOf(folder), pidNamespace(), process.pid, randomBytes(6).toString('hex')].join('-');
  const address = socketAddress(folder, tag);
  if (!address) return { tag, end: () => undefined };
  const server = createServer((socket) => socket.destroy())
    // Some file systems cannot hold a socket. Others then fall back on the process ID.
    .on('error', () => undefined)
    // Without `exclusive`, a cluster's primary process would listen on this one's behalf.
    .listen({ path: address.path, exclusive: true })
    .unref();
  const end = (): void => {
    // Closing also removes the socket from the folder.
    server.close();
    address.close();
  };
  return { tag, end };
}

/** Whether a process listens on the tag's socket. Undefined if there is no socket, or it cannot be reached. */
async function isListening(folder: string, tag: string): Promise<boolean | undefined> {
  const address = socketAddress(folder, tag);
  if (!address) return undefined;
  const socket = connect(address.path);
  try {
    await new Promise((resolve, reject) => socket.on('connect', resolve).on('error', reject));
    return true;
  } catch (error) {
    return codeOf(error) === 'ECONNREFUSED' ? false : undefined;
  } finally {
    socket.destroy();
    address.close();
  }
}

function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** What became of the process that made a tag in this folder. It is 'unknown' on another host or before a reboot. */
export async function livenessOf(folder: string, tag: string): Promise<'alive' | 'dead' | 'unknown'> {
  const [, machine, namespace, pid] = TAG.exec(tag) ?? [];
  if (machine !== machineOf(folder)) return 'unknown';
  const listening = await isListening(folder, tag);
  if (listening === undefined && namespace !== pidNamespace()) return 'unknown';
  return listening ?? processExists(Number(pid)) ? 'alive' : 'dead';
}
