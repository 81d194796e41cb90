// Lines that are found out of order are held in piles by their position, and each pile is then put in order in memory.
// A pile that is too large for that is dealt again. Of several lines at one position, only one is printed.
import { ALL, OUTPUT_END } from '../../kernel/abi/tally';
import { Block, blocksOf, Pile, pileBytes, readBlock } from '../io/piles';
import { EntryPiles, partOf, Stretch } from './entry-piles';

export class LineSorter {
  private readonly maxBytes: number;
  private readonly entries: Uint8Array;
  /** For each position of a stretch, the address of its entry, or 0. */
  private readonly order: Int32Array;

  /** `area` has `maxBytes`, and enough more for the largest entry. `output` must hold the longest line. */
  constructor(
    private readonly piles: EntryPiles,
    area: Uint8Array,
    maxBytes: number,
    private readonly output: Uint8Array
  ) {
    this.order = new Int32Array(area.buffer, area.byteOffset, Math.floor(maxBytes / 16));
    this.maxBytes = maxBytes - this.order.byteLength;
    this.entries = area.subarray(this.order.byteLength);
  }

  /** At each step, yields how many bytes it has left in the output. */
  *sort(pile: Pile, stretch: Stretch): Generator<number, void, undefined> {
    const { piles } = this;
    const width = stretch.end - stretch.first;
    const [firstBlock] = blocksOf(pile);
    if (!firstBlock) return;
    if (width === 1) return yield* this.sortInMemory([firstBlock], stretch);
    if (width <= this.order.length && pileBytes(pile) <= this.maxBytes) {
      return yield* this.sortInMemory(blocksOf(pile), stretch);
    }
    for (const steps = piles.read(pile, () => piles.deal(ALL, stretch)); !steps.next().done; ) yield 0;
    const parts = piles.dealer.take();
    for (const [part, each] of parts.entries()) yield* this.sort(each, partOf(stretch, part, parts.length));
    piles.dealer.release();
  }

  private *sortInMemory(blocks: Iterable<Block>, { first, end }: Stretch): Generator<number, void, undefined> {
    const { output } = this;
    const { memory, format } = this.piles;
    const order = this.order.subarray(0, end - first).fill(0);
    let { entries } = this;
    for (const stored of blocks) {
      readBlock(stored, entries);
      memory.kernel.arrange(entries.byteOffset, entries.byteOffset + stored.length, format, order.byteOffset, first);
      entries = entries.subarray(stored.length);
    }
    for (let next = order.byteOffset, last = next + order.byteLength; next < last; ) {
      next = memory.kernel.emit(next, last, format, output.byteOffset, output.byteOffset + output.length);
      yield memory.get(OUTPUT_END) - output.byteOffset;
    }
  }
}
