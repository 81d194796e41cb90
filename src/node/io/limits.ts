// How much of the machine this process may use. Node 16 reports the host's memory and cores even in a
// container, so on Linux the limits of the control group and of `ulimit` are read from the kernel.
import { readFileSync } from 'fs';
import { cpus, totalmem } from 'os';
import { posix } from 'path';

const GROUPS_FOLDER = '/sys/fs/cgroup';

/** The text of a file in /proc or /sys, or '' where the system has no such file. */
export function readKernelFile(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

/** Each file has its own way to say "no limit": "max", "unlimited", -1, or not being there. */
function limitOf(value: string | number | undefined): number {
  return Number(value) > 0 ? Number(value) : Infinity;
}

/** The folders of this process's control group and of every group above it, since all their limits apply. */
function groupFolders(controller: string): string[] {
  return readKernelFile('/proc/self/cgroup')
    .split('\n')
    .flatMap((line) => {
      // Version 1 has a line for each set of controllers. Version 2 has one line, which names none.
      const [, controllers, path] = /^\d+:([^:]*):(.*)/.exec(line) ?? [];
      if (controllers !== '' && !controllers?.split(',').includes(controller)) return [];
      const steps = path.split('/');
      return steps.map((_, i) => posix.join(GROUPS_FOLDER, controllers && controller, ...steps.slice(0, i + 1)));
    });
}

function groupMemory(folder: string): number {
  return limitOf(readKernelFile(`${folder}/memory.max`) || readKernelFile(`${folder}/memory.limit_in_bytes`));
}

function groupCores(folder: string): number {
  const [quota, period] = readKernelFile(`${folder}/cpu.max`).split(' ');
  const time = limitOf(quota || readKernelFile(`${folder}/cpu.cfs_quota_us`));
  return Math.ceil(limitOf(time / Number(period ?? readKernelFile(`${folder}/cpu.cfs_period_us`))));
}

function statusField(name: string): string | undefined {
  return new RegExp(`^${name}:\\s*(\\S+)`, 'm').exec(readKernelFile('/proc/self/status'))?.[1];
}

/** The cores that `taskset` or a container's cpuset allows. */
function allowedCores(): number {
  const mask = statusField('Cpus_allowed')?.replace(/,/g, '') ?? '0';
  return limitOf(BigInt(`0x${mask}`).toString(2).replace(/0/g, '').length);
}

/** What `ulimit -v` and `ulimit -d` still let the process reserve. Reserved memory counts even if it is never used. */
export function addressSpaceLeft(): number {
  const limits = readKernelFile('/proc/self/limits');
  const left = (limit: RegExp, usedKib: string): number => {
    const bytes = limitOf(limit.exec(limits)?.[1]);
    return bytes === Infinity ? bytes : Math.max(0, bytes - 1024 * Number(statusField(usedKib) ?? 0));
  };
  return Math.min(left(/^Max address space +(\d+)/m, 'VmSize'), left(/^Max data size +(\d+)/m, 'VmData'));
}

// Reading these takes longer than a small job does, so it is done once.
let memory: number | undefined;
let cores: number | undefined;

/** The bytes of memory that the machine has, or that the container allows if that is less. */
export function availableMemory(): number {
  return (memory ??= Math.min(totalmem(), ...groupFolders('memory').map(groupMemory)));
}

/** How many threads of this process can run at once. */
export function availableCores(): number {
  return (cores ??= Math.min(cpus().length || 1, allowedCores(), ...groupFolders('cpu').map(groupCores)));
}
