// The hot path of the exact jobs, and the memory in which it works. Capitalised names are from ./abi/tally.
import { ALL, ITEM_BYTES, ITEMS, MAX_ITEMS, TALLY_AREAS_END } from './abi/tally';
import type { Backend } from './interfaces';
import { tallyInJs } from './js/tally';
import { Block } from './memory/block';
import { tallyBinary } from './wasm/binaries';

/** Keys are worked on in runs, which `gather` or `parse` describes as ITEMS and counts in the list ALL. */
export interface TallyKernel {
  /**
   * Takes a run from the keys [next, end) of a scanned batch, whose columns lie at the first addresses, and returns
   * the index at which to go on. It takes only the keys of one thread, as the top 16 bits of their hashes decide.
   * `first` is the position of key 0, or REFERENCE. With `sharesPositions`, the keys of a record have one position.
   */
  gather(
    text: number,
    hashes: number,
    keyStarts: number,
    keyEnds: number,
    recordStarts: number,
    recordEnds: number,
    next: number,
    end: number,
    thread: number,
    threads: number,
    first: number,
    sharesPositions: boolean
  ): number;
  /** Takes a run from the entries in [entry, end), leaving out those with a lower count. Returns where to go on. */
  parse(entry: number, end: number, format: number, minCount: number): number;
  /** Lists as REFUSED the items that a full table certainly lacks, and the others as CANDIDATES. Empties SELECTED. */
  screen(): void;
  /**
   * Counts the CANDIDATES from index `next` on in the table, and adds to SELECTED and REFUSED. Returns the number of
   * candidates. If one does not fit and the table is not yet marked as full, it stops and returns that one's index.
   */
  count(next: number, format: number, selection: number): number;
  /**
   * Writes the items of a list, from index `next` on, to the blocks of some piles. Bits 32 to 47 of its hash pick an
   * item's pile, or else each pile takes `width` positions from `first`. Returns the list's length, or the index of an
   * item that its block has no room for. The caller then finds `room` for that one, and calls again.
   */
  deal(
    list: number,
    next: number,
    room: number,
    format: number,
    piles: number,
    lengths: number,
    blocks: number,
    blockBytes: number,
    first: number,
    width: number
  ): number;
  /** Stores the address of each entry in [entry, end) in the array at `order`, by its position less `first`. */
  arrange(entry: number, end: number, format: number, order: number, first: number): void;
  /**
   * Writes the entries that `arrange` listed to [at, end) as lines, while they fit. Returns where in `order` to go on.
   */
  emit(order: number, orderEnd: number, format: number, at: number, end: number): number;
}

/** The kernel reads a little past a key, and each allocation is aligned. */
const SLACK_BYTES = 4096;

/** The memory of one thread's kernel. An address is an offset in `buffer`, and so the `byteOffset` of a view. */
export class TallyMemory {
  readonly kernel: TallyKernel;
  readonly buffer: ArrayBuffer;
  readonly view: DataView;
  private next: number;

  /** `byteLength` is the total of all that will be allocated. It takes memory only as far as it is touched. */
  constructor(byteLength: number, backend?: Backend) {
    const { own, bytes } = new Block(TALLY_AREAS_END + byteLength + SLACK_BYTES, backend);
    this.buffer = bytes.buffer;
    this.view = new DataView(this.buffer);
    this.kernel = own ? own.kernel<TallyKernel>(tallyBinary) : tallyInJs(this.buffer);
    this.next = Math.max(bytes.byteOffset, TALLY_AREAS_END);
    for (let n = 0; n < MAX_ITEMS; n++) this.set(ALL + 4 + 4 * n, ITEMS + n * ITEM_BYTES);
  }

  readonly allocate = (byteLength: number): Uint8Array => {
    const start = 64 * Math.ceil(this.next / 64);
    this.next = start + byteLength;
    return new Uint8Array(this.buffer, start, byteLength);
  };

  get(address: number): number {
    return this.view.getInt32(address, true);
  }

  set(address: number, value: number): void {
    this.view.setInt32(address, value, true);
  }

  /** The address of the `n`th item in a list, whose length is `get(list)`. */
  itemOf(list: number, n: number): number {
    return this.get(list + 4 + 4 * n);
  }
}
