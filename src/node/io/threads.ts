// Performs a job's tasks in worker threads, or in this one.
import { existsSync } from 'fs';
import { dirname, join } from 'path';
import { fileURLToPath } from 'url';
import { Worker } from 'worker_threads';
import { checkInteger } from '../../check';
import { clamp, MIB } from './job';
import { addressSpaceLeft, availableCores } from './limits';

export const MAX_THREADS = 64;

/** Beyond this many, the thread that reads cannot keep up. */
const MAX_DEFAULT_THREADS = 8;
/** Starting a thread takes as long as working through this much text. */
const TEXT_PER_THREAD = 32 * MIB;
const MEMORY_PER_THREAD = 96 * MIB;
/** V8 ends the whole process if a new worker cannot reserve its address space, so leave each plenty. */
const ADDRESS_SPACE_PER_WORKER = 512 * MIB;
/** By default each worker reserves 128 MiB or more for compiled code, and ours have little. */
const WORKER_LIMITS = { codeRangeSizeMb: 32 };

/** Which of a job's threads this is, from 0, and how many there are. */
export interface ThreadPosition {
  readonly thread: number;
  readonly threads: number;
}

/** One thread's part in a job. */
export interface Performer<Task, Result> {
  perform(task: Task): Result;
  /** Closes its files. A worker thread is not asked to, since Node closes the files that it opened when it ends. */
  close?(): void;
}

/** What the threads of one kind of job do. Each role is listed in worker.ts. Setups, tasks and results get cloned. */
export interface Role<Setup, Task, Result> {
  /** The worker script finds the role by this name. */
  readonly name: string;
  /** Runs once in each thread. */
  start(setup: Setup & ThreadPosition): Performer<Task, Result>;
  /** The buffers in a task or a result that are moved to the other thread instead of copied. */
  buffersToMove?(message: Task | Result): ArrayBuffer[];
}

export interface Thread<Task, Result> {
  /** Tasks are done in the order given. */
  perform(task: Task): Promise<Result>;
  /** Once this settles, the thread touches no file. */
  stop(): Promise<unknown>;
}

/** What the worker script starts with. */
export interface WorkerData {
  readonly role: string;
  readonly setup: ThreadPosition;
}

/** A worker's answer to a task. Cloning an error drops its `code`, so that is sent beside it. */
export type Reply<Result> = { result: Result } | { error: Error; code: string | undefined };

class ThisThread<Task, Result> implements Thread<Task, Result> {
  constructor(private performer: Performer<Task, Result> | undefined) {}

  async perform(task: Task): Promise<Result> {
    if (!this.performer) throw new Error('the job has ended');
    return this.performer.perform(task);
  }

  async stop(): Promise<void> {
    this.performer?.close?.();
    this.performer = undefined;
  }
}

class WorkerThread<Setup, Task, Result> implements Thread<Task, Result> {
  private readonly worker: Worker;
  private readonly waiting: { resolve(result: Result): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor(script: string, private readonly role: Role<Setup, Task, Result>, setup: Setup & ThreadPosition) {
    const workerData: WorkerData = { role: role.name, setup };
    // The parent's flags, such as a loader or --input-type, are not meant for this script.
    this.worker = new Worker(script, { workerData, execArgv: [], resourceLimits: WORKER_LIMITS })
      .on('message', (reply: Reply<Result>) => {
        const waiter = this.waiting.shift();
        if ('error' in reply) waiter?.reject(Object.assign(reply.error, { code: reply.code }));
        else waiter?.resolve(reply.result);
      })
      .on('error', (error) => this.fail(error))
      .on('exit', () => this.fail(new Error('a worker thread has ended')));
  }

  perform(task: Task): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.worker.postMessage(task, this.role.buffersToMove?.(task));
      this.waiting.push({ resolve, reject });
    });
  }

  stop(): Promise<unknown> {
    return this.worker.terminate();
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const { reject } of this.waiting.splice(0)) reject(this.failure);
  }
}

/** Undefined in a user's bundle, which leaves the script behind and may leave `import.meta` empty. */
function findWorkerScript(): string | undefined {
  const url: string | undefined = import.meta.url;
  if (!url?.startsWith('file:')) return undefined;
  const script = join(dirname(fileURLToPath(url)), 'bitloom-worker.cjs');
  return existsSync(script) ? script : undefined;
}

/**
 * How many threads a job should plan for: what its `threads` option asks, or else as many as help.
 * It is fewer where that many workers cannot be started.
 */
export function countThreads(option: unknown, memory: number, inputBytes = Infinity): number {
  const useful = Math.min(memory / MEMORY_PER_THREAD, inputBytes / TEXT_PER_THREAD, MAX_DEFAULT_THREADS);
  const wanted = option === undefined ? clamp(useful, 1, availableCores()) : option;
  const threads = checkInteger('threads', wanted, 1, MAX_THREADS);
  return threads > 1 && findWorkerScript() ? clamp(addressSpaceLeft() / ADDRESS_SPACE_PER_WORKER, 1, threads) : 1;
}

/** A single thread is this one. More are workers, and this one then only hands out the tasks. */
export function startThreads<Setup, Task, Result>(
  role: Role<Setup, Task, Result>,
  threads: number,
  setup: Setup
): Thread<Task, Result>[] {
  const script = threads > 1 ? findWorkerScript() : undefined;
  return Array.from({ length: threads }, (_, thread) => {
    const own = { ...setup, thread, threads };
    return script ? new WorkerThread(script, role, own) : new ThisThread(role.start(own));
  });
}
