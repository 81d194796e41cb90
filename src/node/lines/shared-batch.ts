// A scanned batch lies in memory that all the threads share. Each copies it to its kernel's memory to work on it.
import { bytesOf } from '../../format/pages';
import type { TallyMemory } from '../../kernel/tally';
import { MAX_ITEM_BYTES } from '../io/buckets';
import { copyLarge } from '../io/copy';
import type { ThreadPosition } from '../io/threads';
import { KeyColumns, keyColumns, maxKeysIn } from '../text/key-scanner';

export interface SharedBatch {
  readonly columns: KeyColumns;
  readonly text: Uint8Array;
  /** 1 for each key that has been selected. */
  readonly selected: Uint8Array;
}

export function sharedBatch(batchBytes: number, hasRecords: boolean): SharedBatch {
  const keys = maxKeysIn(batchBytes);
  const allocate = (bytes: number): Uint8Array => new Uint8Array(new SharedArrayBuffer(bytes));
  return { columns: keyColumns(keys, hasRecords, allocate), text: allocate(MAX_ITEM_BYTES), selected: allocate(keys) };
}

export class BatchCopy {
  readonly text: Uint8Array;
  private readonly columns: KeyColumns;
  private readonly hasRecords: boolean;

  static bytesFor({ text, columns }: SharedBatch): number {
    return Object.values(columns).reduce((sum, column) => sum + column.byteLength, text.length);
  }

  /** It has room for any batch that is made like `model`. */
  constructor(private readonly memory: TallyMemory, model: SharedBatch, private readonly sharesPositions: boolean) {
    this.hasRecords = model.columns.recordStarts !== model.columns.keyStarts;
    this.text = memory.allocate(model.text.length);
    this.columns = keyColumns(model.selected.length, this.hasRecords, memory.allocate);
  }

  /**
   * Loads each run of one thread's keys into the kernel, and calls `visit`. `first` is the position of the first key.
   */
  forEachRun(
    batch: SharedBatch,
    count: number,
    first: number,
    { thread, threads }: ThreadPosition,
    visit: () => void
  ): void {
    if (count > 0) this.copy(batch, count);
    const { hashes, keyStarts, keyEnds, recordStarts, recordEnds } = this.columns;
    for (let next = 0; next < count; visit()) {
      next = this.memory.kernel.gather(
        this.text.byteOffset,
        hashes.byteOffset,
        keyStarts.byteOffset,
        keyEnds.byteOffset,
        recordStarts.byteOffset,
        recordEnds.byteOffset,
        next,
        count,
        thread,
        threads,
        first,
        this.sharesPositions
      );
    }
  }

  private copy({ text, columns }: SharedBatch, count: number): void {
    const copyColumn = (name: keyof KeyColumns, length = count): void =>
      copyLarge(bytesOf(columns[name].subarray(0, length)), bytesOf(this.columns[name]));
    copyLarge(text.subarray(0, Math.max(columns.keyEnds[count - 1], columns.recordEnds[count - 1])), this.text);
    copyColumn('hashes', 2 * count);
    copyColumn('keyStarts');
    copyColumn('keyEnds');
    if (!this.hasRecords) return;
    copyColumn('recordStarts');
    copyColumn('recordEnds');
  }
}
