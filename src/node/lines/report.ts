import { ALL, ITEM_COUNT, ITEM_KEY, ITEM_KEY_LENGTH, SELECTED } from '../../kernel/abi/tally';
import type { TallyMemory } from '../../kernel/tally';
import type { Goal } from './exact-plan';
import type { KeyTable } from './key-table';
import type { Findings } from './tally';
import { RankedKey, TopKeys } from './top-keys';

/** Keeps what a job wants of the keys that one thread has counted: lines to print, or the most frequent keys. */
export class Report implements Findings {
  /** How many keys were selected in the passes over the piles. */
  selected = 0;
  private readonly top: TopKeys | undefined;

  /** `hold` keeps the records of a list for printing. Without it, none are printed. */
  constructor(
    private readonly memory: TallyMemory,
    private readonly goal: Goal,
    private readonly hold: ((list: number) => void) | undefined
  ) {
    this.top = goal.top === undefined ? undefined : new TopKeys(goal.top);
  }

  takeSelected(): void {
    this.selected += this.memory.get(SELECTED);
    this.hold?.(SELECTED);
  }

  *takeTable(table: KeyTable): Generator<0, void, undefined> {
    const { memory, top, hold } = this;
    const { minCount = 0 } = this.goal;
    if (!top && !(hold && minCount > 0)) return;
    const [start, end] = table.entries;
    for (let entry = start; entry < end; yield 0) {
      entry = memory.kernel.parse(entry, end, table.format, top ? top.minCount : minCount);
      if (top) this.offerRun(top);
      else hold?.(ALL);
    }
  }

  topKeys(): RankedKey[] {
    return this.top?.best() ?? [];
  }

  private offerRun(top: TopKeys): void {
    const { memory } = this;
    for (let n = 0; n < memory.get(ALL); n++) {
      const item = memory.itemOf(ALL, n);
      const count = memory.view.getFloat64(item + ITEM_COUNT, true);
      top.offer(count, memory.view, memory.get(item + ITEM_KEY), memory.get(item + ITEM_KEY_LENGTH));
    }
  }
}
