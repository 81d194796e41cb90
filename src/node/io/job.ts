// What all jobs share: progress, cancellation, and the meaning of `memory`.
import { checkBoolean, checkInteger, checkOptions, typeError } from '../../check';
import { addressSpaceLeft, availableMemory } from './limits';

export const KIB = 2 ** 10;
export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

export const MIN_MEMORY = 64 * KIB;
/** What Node takes for itself and its uncollected garbage, and again for each worker thread. */
const PROCESS_BYTES = 96 * MIB;
const WORKER_BYTES = 16 * MIB;

/** The longest that a job keeps the event loop, and so signals and timers, waiting. */
const TURN_MILLISECONDS = 20;

/** What `onProgress` is told. */
export interface Progress {
  /** What the job is doing now. Each stage counts from 0. */
  stage: 'reading' | 'adding' | 'writing' | 'comparing' | 'verifying' | 'merging';
  /** In bytes. */
  done: number;
  /** Undefined where it cannot be known, as for a pipe. */
  total: number | undefined;
}

/** What every long job takes. */
export interface JobOptions {
  /** Stops the job, which then removes its temporary files and rejects with an `AbortError`. */
  signal?: AbortSignal;
  /** Called as each stage begins, and up to 50 times a second within it. */
  onProgress?: (progress: Progress) => void;
}

/** For jobs that write files. */
export interface ReplaceOptions {
  /** Replaces a file that is not a filter, and lets an input without keys replace an output that has some. */
  force?: boolean;
}

/** For jobs whose data may be larger than memory. */
export interface MemoryOptions {
  /** The bytes of memory to keep within, Node's own included. Node alone takes about 50 MB. */
  memory?: number;
}

export function checkMemory(memory: unknown): number {
  return checkInteger('memory', memory, MIN_MEMORY, Number.MAX_SAFE_INTEGER);
}

/**
 * Half of what the process may use. Jobs reserve up to twice the memory that they fill, and `ulimit` counts reserved
 * memory too.
 */
export function halfOfMemory(): number {
  return Math.max(MIN_MEMORY, Math.floor(Math.min(availableMemory(), addressSpaceLeft() / 2) / 2));
}

/** What is left of `memory` for a job's own data after Node's share. It is at least a quarter of `memory`. */
export function workingMemory(memory: number, workers = 0): number {
  return Math.floor(Math.max(memory - PROCESS_BYTES - workers * WORKER_BYTES, memory / 4));
}

export function clamp(value: number, min: number, max: number): number {
  return Math.max(min, Math.min(max, Math.floor(value)));
}

function abortError(): Error {
  return Object.assign(new Error('the job was aborted'), { name: 'AbortError', code: 'ABORT_ERR' });
}

export class Job {
  /** The option of the jobs that write files. */
  readonly force: boolean;
  private readonly options: JobOptions;
  private readonly cleanups: (() => void)[] = [];
  private progress: Progress = { stage: 'reading', done: 0, total: undefined };
  private turnEnds = 0;

  /** `names` are the job's own options. */
  constructor(options: JobOptions & ReplaceOptions, names: readonly string[]) {
    const { signal, onProgress } = (this.options = checkOptions(options, [...names, 'signal', 'onProgress']));
    if (signal !== undefined && !signal?.addEventListener) throw typeError('signal', 'an AbortSignal', signal);
    if (onProgress !== undefined && typeof onProgress !== 'function') {
      throw typeError('onProgress', 'a function', onProgress);
    }
    this.force = options.force !== undefined && checkBoolean('force', options.force);
  }

  begin(stage: Progress['stage'], total: number | undefined): void {
    this.progress = { stage, done: 0, total };
    this.report();
  }

  /** Counts work done, and now and then lets the event loop turn. */
  async advance(bytes: number): Promise<void> {
    this.progress.done += bytes;
    if (Date.now() < this.turnEnds) return;
    await new Promise((resolve) => setImmediate(resolve));
    this.turnEnds = Date.now() + TURN_MILLISECONDS;
    this.report();
  }

  /** Waits for something that may never come, such as input, unless the job is aborted first. */
  waitFor<T>(promise: Promise<T>): Promise<T> {
    const { signal } = this.options;
    if (!signal) return promise;
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(abortError());
      if (signal.aborted) abort();
      signal.addEventListener('abort', abort);
      promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
    });
  }

  /** Has `cleanup` called when the job ends, however it ends. */
  atEnd(cleanup: () => void): void {
    this.cleanups.push(cleanup);
  }

  end(): void {
    for (const cleanup of this.cleanups.splice(0)) cleanup();
  }

  checkAborted(): void {
    if (this.options.signal?.aborted) throw abortError();
  }

  private report(): void {
    this.options.onProgress?.({ ...this.progress });
    this.checkAborted();
  }
}

/** Prevents an unhandled rejection from a promise that is awaited later, or never if something else fails first. */
export function inBackground<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined);
  return promise;
}
