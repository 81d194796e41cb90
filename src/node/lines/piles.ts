// Items that are dealt into numbered piles, which go to a temporary file as they outgrow their buffers.
import { Buckets } from '../io/buckets';
import { copyLarge } from '../io/copy';
import { OpenFile, readAt } from '../io/files';
import { Extent, Spill } from '../io/spill';

/** Whole items, in a file or in shared memory. Any thread can read them. */
export type Block = (Extent & { readonly file: OpenFile }) | Uint8Array;

/** The items of one pile, in the order in which they were dealt. */
export type Pile = Block[];

export function pileBytes(pile: Pile): number {
  return pile.reduce((sum, block) => sum + block.length, 0);
}

/** Copies a block to the start of `into`. */
export function readBlock(block: Block, into: Uint8Array): void {
  if ('file' in block) readAt(block.file, into.subarray(0, block.length), block.position);
  else copyLarge(block, into);
}

export class PileDealer {
  readonly buckets: Buckets;
  /** The last is being written. The others hold piles that have been taken, and are not yet released. */
  private readonly spills: Spill[];

  constructor(count: number, bufferBytes: number, private readonly folder: string) {
    this.spills = [new Spill(folder)];
    const sink = (pile: number, block: Uint8Array): void => this.spill.append(pile, block);
    this.buckets = new Buckets(count, Math.floor(bufferBytes / count), sink, SharedArrayBuffer);
  }

  private get spill(): Spill {
    return this.spills[this.spills.length - 1];
  }

  /** The piles so far, which stay readable until the matching `release`. Meanwhile new ones can be dealt. */
  take(): Pile[] {
    this.buckets.flushAll();
    const piles = this.peek();
    this.spills.push(new Spill(this.folder));
    return piles;
  }

  /** Frees the piles that were last taken. */
  release(): void {
    this.spills.splice(-2, 1)[0].close();
  }

  /** The piles as they lie, partly in the buffers, so that small ones never touch the disk. No more may be dealt. */
  peek(): Pile[] {
    const { buckets, spill } = this;
    return Array.from({ length: buckets.count }, (_, pile) => {
      const waiting = buckets.waitingIn(pile);
      const written: Pile = Array.from(spill.extentsOf(pile), (extent) => ({ ...extent, file: spill.file }));
      return waiting.length > 0 ? [...written, waiting] : written;
    });
  }

  close(): void {
    for (const spill of this.spills) spill.close();
  }
}
