// Items that are dealt into numbered piles, which go to a temporary file as they outgrow their buffers.
import { Buckets } from './buckets';
import { allocateBytes, copyLarge } from './copy';
import { clamp, KIB, MIB } from './job';
import { OpenFile, readAt } from './files';
import { Extent, Spill } from './spill';

/** Whole items, in a file or in shared memory. Any thread can read them. */
export type Block = (Extent & { readonly file: OpenFile }) | Uint8Array;

/** What one dealer has put in a pile. A large job has millions of blocks, so they are listed as plain numbers. */
interface PilePart {
  readonly file: OpenFile | undefined;
  /** The position and the length of each block in the file. */
  readonly extents: readonly number[];
  /** The items that were still in the dealer's buffer. */
  readonly waiting: Uint8Array | undefined;
  readonly bytes: number;
}

/** Items in the order in which they were dealt. An empty pile has no parts. */
export type Pile = PilePart[];

/** A pile of about this size is worked on within the processor's cache. */
export const PILE_BYTES = 1.5 * MIB;
export const MIN_PILES = 16;
export const MAX_PILES = 1024;

/**
 * How many piles to divide `bytes` into. It is limited so that each pile's buffer is large enough to write efficiently.
 */
export function countPiles(bytes: number, bufferBytes: number): number {
  return clamp(Math.min(bytes / PILE_BYTES, bufferBytes / (16 * KIB)), MIN_PILES, MAX_PILES);
}

export function pileBytes(pile: Pile): number {
  return pile.reduce((sum, { bytes }) => sum + bytes, 0);
}

export function* blocksOf(pile: Pile): Generator<Block, void, undefined> {
  for (const { file, extents, waiting } of pile) {
    for (let i = 0; file && i < extents.length; i += 2) yield { file, position: extents[i], length: extents[i + 1] };
    if (waiting) yield waiting;
  }
}

/** Blocks in lists of up to `maxBytes`, each with its length in bytes. A larger block comes alone. */
export function* stepsOf(all: Iterable<Block>, maxBytes: number): Generator<[Block[], number], void, undefined> {
  let blocks: Block[] = [];
  let bytes = 0;
  for (const block of all) {
    if (bytes > 0 && bytes + block.length > maxBytes) {
      yield [blocks, bytes];
      blocks = [];
      bytes = 0;
    }
    blocks.push(block);
    bytes += block.length;
  }
  if (bytes > 0) yield [blocks, bytes];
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

  constructor(count: number, bufferBytes: number, private readonly folder: string, allocate = allocateBytes) {
    this.spills = [new Spill(folder)];
    const sink = (pile: number, block: Uint8Array): void => this.spill.append(pile, block);
    this.buckets = new Buckets(count, Math.floor(bufferBytes / count), sink, allocate);
  }

  /** How many bytes of the piles that are being dealt have gone to disk. */
  get bytes(): number {
    return this.spill.bytes;
  }

  private get spill(): Spill {
    return this.spills[this.spills.length - 1];
  }

  /** The piles so far, which stay readable until the matching `release`. Meanwhile new ones can be dealt. */
  take(): Pile[] {
    this.buckets.flushAll();
    const piles = this.share();
    this.spills.push(new Spill(this.folder));
    return piles;
  }

  /** Frees the piles that were last taken. */
  release(): void {
    this.spills.splice(-2, 1)[0].close();
  }

  /** Finishes dealing, and returns the piles. If they all fit in their buffers, they never touch the disk. */
  share(): Pile[] {
    const { buckets, spill } = this;
    if (spill.bytes > 0) buckets.flushAll();
    let free = new Uint8Array(new SharedArrayBuffer(buckets.lengths.reduce((sum, length) => sum + length)));
    return Array.from({ length: buckets.count }, (_, pile) => {
      const waiting = free.subarray(0, buckets.lengths[pile]);
      copyLarge(buckets.waitingIn(pile), waiting);
      free = free.subarray(waiting.length);
      const extents = spill.listOf(pile);
      const bytes = extents.reduce((sum, value, i) => sum + (i % 2) * value, waiting.length);
      const file = extents.length > 0 ? spill.file : undefined;
      return bytes > 0 ? [{ file, extents, waiting: waiting.length > 0 ? waiting : undefined, bytes }] : [];
    });
  }

  close(): void {
    for (const spill of this.spills) spill.close();
  }
}
