// File work that can run with or without blocking. `flush` is asynchronous and `close` is synchronous. Both run the
// same steps, so `close` can finish what a `flush` has begun.
import { closeSync, fdatasync, fdatasyncSync, openSync } from 'fs';
import { promisify } from 'util';
import { OpenFile, systemError } from './files';
import { cannotSyncFolder } from './output';

/**
 * Yielding a file means "sync it to disk". Yielding anything else is a pause, and a number is the bytes written since
 * the last one.
 */
export type DiskSteps<T = void> = Generator<OpenFile | number | void, T, undefined>;

const syncData = promisify(fdatasync);

export class DiskTask {
  private step: IteratorResult<OpenFile | number | void> = { done: false, value: 0 };
  private failure: { error: unknown } | undefined;

  constructor(private readonly steps: DiskSteps<unknown>) {}

  /** Does all that is left, without throwing. It may be called while `finish` is waiting. */
  hurry(): void {
    while (!this.step.done) {
      const { value } = this.step;
      try {
        if (typeof value === 'object') fdatasyncSync(value.fd);
        this.resume(() => this.steps.next());
      } catch (error) {
        this.interrupt(error);
      }
    }
  }

  finishNow(): void {
    this.hurry();
    if (this.failure) throw this.failure.error;
  }

  /** If `pause` rejects, the steps stop there and clean up. */
  async finish(pause: (bytes: number) => Promise<void>): Promise<void> {
    while (!this.step.done) {
      const { value } = this.step;
      try {
        await (typeof value === 'object' ? syncData(value.fd) : pause(value || 0));
        this.resume(() => this.steps.next());
      } catch (error) {
        this.interrupt(error);
      }
    }
    this.finishNow();
  }

  private interrupt(error: unknown): void {
    const { value } = this.step;
    this.resume(() => this.steps.throw(typeof value === 'object' ? systemError(value.name, error) : error));
  }

  private resume(next: () => IteratorResult<OpenFile | number | void>): void {
    try {
      this.step = next();
    } catch (error) {
      this.failure ??= { error };
      this.step = { done: true, value: undefined };
    }
  }
}

/** `syncFolder` as steps. */
export function* syncingFolder(path: string): DiskSteps {
  let fd: number | undefined;
  try {
    yield { fd: (fd = openSync(path, 'r')), name: path };
  } catch (error) {
    if (!cannotSyncFolder(error)) throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
