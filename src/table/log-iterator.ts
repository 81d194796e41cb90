import type { Chunk } from './chunk';
import type { RecordLog } from './record-log';

/**
 * Walks a table's records as a `Map` iterator does, whatever changes meanwhile. When records move, it finds its
 * place again by serial number. So the table need not track its iterators, and an abandoned one holds only one chunk.
 */
export class LogIterator<V, Item> implements IterableIterator<Item> {
  /** The last record visited. */
  private chunk: Chunk<V> | undefined = undefined;
  private at = 0;

  /** `currentLog` brings the log up to date. It is dropped at the end, so that a finished iterator stays finished. */
  constructor(
    private currentLog: (() => RecordLog<V>) | undefined,
    private readonly read: (chunk: Chunk<V>, at: number) => Item
  ) {}

  next(): IteratorResult<Item> {
    const chunk = this.advance();
    // V8 avoids allocating the result only if it comes from a single object literal.
    return { value: chunk && this.read(chunk, this.at), done: !chunk } as IteratorResult<Item>;
  }

  [Symbol.iterator](): this {
    return this;
  }

  private advance(): Chunk<V> | undefined {
    const log = this.currentLog?.();
    const { chunk } = this;
    if (chunk !== undefined && !chunk.retired) {
      const at = chunk.liveFrom(chunk.after(this.at));
      if (at < chunk.end) {
        this.at = at;
        return chunk;
      }
    }
    const found = chunk ? log?.seek(chunk.serialAt(this.at), !chunk.retired) : log?.seek(-1, false);
    if (found) [this.chunk, this.at] = found;
    else this.currentLog = this.chunk = undefined;
    return this.chunk;
  }
}
