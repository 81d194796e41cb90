// The operations on blocks that only BitArray needs. They have their own WASM module, which bundles of filters drop.
import { DATA, CACHE_LINE_BYTES, TEXT } from '../abi/memory-map';
import { countCacheLinesOf, reverseBitsOf } from '../js/bits';
import { bitsBinary } from '../wasm/binaries';
import type { Block } from './block';

/** Addresses and lengths are in bytes, and multiples of CACHE_LINE_BYTES. */
interface BitKernel {
  /** Writes a running total of set bits to HASHES after each cache line, as a uint32. */
  countCacheLines(at: number, length: number): void;
  /** Reverses the order of the bits in each byte. */
  reverseBits(at: number, length: number): void;
}

/** Small enough to stay in the first-level cache between the copy and the reversal. */
const PIECE_BYTES = 16 * 1024;

/**
 * Writes to `counts[line]`, for each cache line in [from, to), how many bits are set in the lines of that range before
 * it. Returns the count of the whole range, which may have up to 128 lines.
 */
export function countCacheLines(block: Block, from: number, to: number, counts: Uint16Array): number {
  const { own } = block;
  const workspace = own ?? block.scratch;
  if (workspace.memory) {
    if (!own) workspace.text.set(block.bytes.subarray(from * CACHE_LINE_BYTES, to * CACHE_LINE_BYTES));
    const kernel = workspace.kernel<BitKernel>(bitsBinary);
    kernel.countCacheLines(own ? DATA + from * CACHE_LINE_BYTES : TEXT, (to - from) * CACHE_LINE_BYTES);
  } else {
    countCacheLinesOf(block.words, from, to, workspace.hashes);
  }
  const totals = workspace.hashes;
  counts[from] = 0;
  for (let line = from + 1; line < to; line++) counts[line] = totals[line - from - 1];
  return totals[to - from - 1];
}

function wholeLines(bytes: number): number {
  return Math.ceil(bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
}

/** Copies `source` to the start of `target`, with the bits of each byte reversed. One of them is the block's bytes. */
export function copyReversed({ own, scratch, bytes }: Block, source: Uint8Array, target: Uint8Array): void {
  if (own && target === bytes) {
    target.set(source);
    return own.kernel<BitKernel>(bitsBinary).reverseBits(DATA, wholeLines(source.length));
  }
  const { text, textWords, memory } = scratch;
  for (let at = 0; at < source.length; at += PIECE_BYTES) {
    const piece = source.subarray(at, at + PIECE_BYTES);
    const length = wholeLines(piece.length);
    text.set(piece);
    if (memory) scratch.kernel<BitKernel>(bitsBinary).reverseBits(TEXT, length);
    else reverseBitsOf(textWords, length / 4);
    target.set(text.subarray(0, piece.length), at);
  }
}
