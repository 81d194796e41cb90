// Moves the kernel's entries to piles and back.
import { WANTED_BYTES, WANTED_PILE } from '../../kernel/abi/tally';
import type { TallyMemory } from '../../kernel/tally';
import { blocksOf, Pile, PileDealer, readBlock } from '../io/piles';

/** The positions [first, end). */
export interface Stretch {
  readonly first: number;
  readonly end: number;
}

function partWidth({ first, end }: Stretch, parts: number): number {
  return Math.ceil((end - first) / parts);
}

/** Part number `part` of a stretch that is cut into `parts` equal parts. */
export function partOf(stretch: Stretch, part: number, parts: number): Stretch {
  const width = partWidth(stretch, parts);
  return { first: stretch.first + part * width, end: Math.min(stretch.end, stretch.first + (part + 1) * width) };
}

/** Entries of one format, in the piles of a dealer whose buffers lie in the kernel's memory. */
export class EntryPiles {
  /** `block` is where a block of a pile is read to. */
  constructor(
    readonly memory: TallyMemory,
    readonly dealer: PileDealer,
    readonly format: number,
    private readonly block: Uint8Array
  ) {}

  /** Deals the items of a list by their hashes, or into the parts of a stretch by their positions. */
  deal(list: number, stretch?: Stretch): void {
    const { memory, format } = this;
    const { buckets } = this.dealer;
    const { count, lengths, blockBytes } = buckets;
    const blocks = buckets.view.byteOffset;
    const first = stretch?.first ?? 0;
    const width = stretch ? partWidth(stretch, count) : 0;
    for (let next = 0, room = 0; ; room = blocks + buckets.reserve(memory.get(WANTED_PILE), memory.get(WANTED_BYTES))) {
      next = memory.kernel.deal(list, next, room, format, count, lengths.byteOffset, blocks, blockBytes, first, width);
      if (next === memory.get(list)) return;
    }
  }

  /** Loads each run of a pile into the kernel, and calls `visit`. Yields the size of each block when it is done. */
  *read(pile: Pile, visit: () => void): Generator<number, void, undefined> {
    const { memory, format, block } = this;
    for (const stored of blocksOf(pile)) {
      readBlock(stored, block);
      for (let at = block.byteOffset, end = at + stored.length; at < end; visit()) {
        at = memory.kernel.parse(at, end, format, 0);
      }
      yield stored.length;
    }
  }
}
