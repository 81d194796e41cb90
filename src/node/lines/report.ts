import type { KeyRun } from './entries';
import type { Goal } from './exact-plan';
import type { LineHolder } from './held-lines';
import type { KeyTable } from './key-table';
import type { Findings } from './tally';
import { RankedKey, TopKeys } from './top-keys';

const STEP_ENTRIES = 65536;

/** Keeps what a job wants of the keys that one thread has counted: lines to print, or the most frequent keys. */
export class Report implements Findings {
  /** How many keys were selected in the passes over the piles. */
  selected = 0;
  private readonly top: TopKeys | undefined;

  /** Without a holder, no lines are printed. */
  constructor(private readonly goal: Goal, private readonly holder: LineHolder | undefined) {
    this.top = goal.top === undefined ? undefined : new TopKeys(goal.top);
  }

  takeSelected({ text, columns, picked, positions }: KeyRun, selected: Int32Array, count: number): void {
    const { holder } = this;
    const { recordStarts, recordEnds } = columns;
    this.selected += count;
    for (let n = 0; holder && n < count; n++) {
      const i = picked[selected[n]];
      holder.hold(positions[selected[n]], '', text, recordStarts[i], recordEnds[i] - recordStarts[i]);
    }
  }

  *takeTable(table: KeyTable): Generator<0, void, undefined> {
    if (!this.top && !(this.holder && this.goal.minCount)) return;
    for (let entry = table.next(0); entry !== 0; yield 0) entry = this.takeEntries(table, entry);
  }

  topKeys(): RankedKey[] {
    return this.top?.best() ?? [];
  }

  /** Returns the entry at which to go on. */
  private takeEntries(table: KeyTable, entry: number): number {
    const { top, holder } = this;
    const { minCount = Infinity, withCounts } = this.goal;
    const { format, view } = table;
    for (let left = STEP_ENTRIES; entry !== 0 && left > 0; entry = table.next(entry), left--) {
      const count = table.countOf(entry);
      top?.offer(count, view, format.keyStart(view, entry), format.keyLength(view, entry));
      if (count < minCount) continue;
      const prefix = withCounts ? `${count}\t` : '';
      holder?.hold(
        format.position(view, entry),
        prefix,
        view,
        format.recordStart(entry),
        format.recordLength(view, entry)
      );
    }
    return entry;
  }
}
