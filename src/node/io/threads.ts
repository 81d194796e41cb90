// Runs a `Builder` in a worker thread, or in this one.
import { dirname, join } from 'path';
import { fileURLToPath } from 'url';
import { Worker } from 'worker_threads';
import { Builder, BuilderSetup, Task } from '../build/build-tasks';

export interface Reply {
  value: number;
  /** A task's text is handed over, not copied, and comes back here to be refilled. */
  text?: Uint8Array;
  error?: Error;
  code?: string;
}

export interface Thread {
  /** Tasks are done in the order given. */
  perform(task: Task): Promise<Reply>;
  /** Once this settles, the thread touches no file. */
  stop(): Promise<unknown>;
}

class ThisThread implements Thread {
  private builder: Builder | undefined;

  constructor(setup: BuilderSetup) {
    this.builder = new Builder(setup);
  }

  async perform(task: Task): Promise<Reply> {
    if (!this.builder) throw new Error('the build has ended');
    return { value: this.builder.perform(task), text: task.kind === 'hash' ? task.text : undefined };
  }

  async stop(): Promise<void> {
    this.builder = undefined;
  }
}

class WorkerThread implements Thread {
  private readonly worker: Worker;
  private readonly waiting: { resolve(reply: Reply): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor(setup: BuilderSetup) {
    const script = join(dirname(fileURLToPath(import.meta.url)), 'worker.cjs');
    // The parent's flags, such as a loader or --input-type, are not meant for this script.
    this.worker = new Worker(script, { workerData: setup, execArgv: [] })
      .on('message', (reply: Reply) => {
        const waiter = this.waiting.shift();
        if (reply.error) waiter?.reject(Object.assign(reply.error, { code: reply.code }));
        else waiter?.resolve(reply);
      })
      .on('error', (error) => this.fail(error))
      .on('exit', () => this.fail(new Error('a worker thread has ended')));
  }

  perform(task: Task): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.worker.postMessage(task, task.kind === 'hash' ? [task.text.buffer] : []);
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

/** A single thread is this one. With more, this one only reads and hands out the work. */
export function startThreads(setup: Omit<BuilderSetup, 'thread'>): Thread[] {
  const Kind = setup.threads === 1 ? ThisThread : WorkerThread;
  return Array.from({ length: setup.threads }, (_, thread) => new Kind({ ...setup, thread }));
}
