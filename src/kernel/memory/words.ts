// Popcount and word operations over blocks, wherever their bytes live.
import type { Block } from './block';
import type { WordKernel } from '../interfaces';
import { combineWords, invertWords, popcountCombinedWords, popcountWords } from '../js/words';
import { DATA, CACHE_LINE_BYTES, TEXT, XOR } from '../abi/memory-map';
import { wordsBinary } from '../wasm/binaries';
import type { Workspace } from './workspace';

/** A WASM kernel sees only one memory, so other bytes are copied there, in pieces that fit the first-level cache. */
const PIECE_BYTES = 16 * 1024;
/** For fewer words than this, JS is quicker than copying them and calling WASM. */
const MIN_WASM_WORDS = 64;
const LINE_WORDS = 16;

function kernelIn(workspace: Workspace): WordKernel {
  return workspace.kernel(wordsBinary);
}

function usesWasm(block: Block, words: number): boolean {
  return words >= MIN_WASM_WORDS && block.scratch.memory !== undefined;
}

/** Copies the piece of `block` at `start`, cut off at `end`, into TEXT. Returns its length. */
function stagePiece(workspace: Workspace, block: Block, start: number, end: number, offset = 0): number {
  const piece = block.bytes.subarray(start, Math.min(end, start + PIECE_BYTES));
  workspace.text.set(piece, offset);
  return piece.length;
}

/** Counts the set bits in the words [from, to) of a block. */
export function popcount(block: Block, from = 0, to = block.words.length): number {
  if (!usesWasm(block, to - from)) return popcountWords(block.words, from, to);
  const { own, scratch, words } = block;
  const start = ((from + LINE_WORDS - 1) & -LINE_WORDS) * 4;
  const end = (to & -LINE_WORDS) * 4;
  let count = popcountWords(words, from, start / 4) + popcountWords(words, end / 4, to);
  const kernel = kernelIn(own ?? scratch);
  // The kernel sums in four 32-bit lanes, which 2^33 set bits would not overflow but 2^34 would.
  const step = own ? 2 ** 30 : PIECE_BYTES;
  for (let at = start; at < end; at += step) {
    count += own
      ? kernel.popcount(DATA + at, Math.min(step, end - at))
      : kernel.popcount(TEXT, stagePiece(scratch, block, at, end));
  }
  return count;
}

/** Leaves the result for one piece at the start of TEXT, and returns its length. */
function combinePiece(operation: number, a: Block, b: Block, start: number, end: number): number {
  stagePiece(a.scratch, a, start, end);
  const length = stagePiece(a.scratch, b, start, end, PIECE_BYTES);
  kernelIn(a.scratch).combine(operation, TEXT, TEXT + PIECE_BYTES, length);
  return length;
}

/** Operations on two blocks cover only the bytes that both have. The caller handles the rest. */
function sharedBytes(a: Block, b: Block): number {
  return Math.min(a.bytes.length, b.bytes.length);
}

/** Applies AND, OR, XOR or AND_NOT in place. */
export function combine(operation: number, target: Block, source: Block): void {
  const end = sharedBytes(target, source);
  if (!usesWasm(target, end / 16)) return combineWords(operation, target.words, source.words, end / 4);
  const { own, scratch } = target;
  for (let at = 0; at < end; at += PIECE_BYTES) {
    if (own) kernelIn(own).combine(operation, DATA + at, TEXT, stagePiece(own, source, at, end));
    else target.bytes.set(scratch.text.subarray(0, combinePiece(operation, target, source, at, end)), at);
  }
}

/** Flips every bit of the block's first `lines` cache lines. */
export function invert({ own, words }: Block, lines: number): void {
  const end = lines * CACHE_LINE_BYTES;
  if (!own) return invertWords(words, end / 4);
  own.text.fill(0xff, 0, PIECE_BYTES);
  for (let at = 0; at < end; at += PIECE_BYTES)
    kernelIn(own).combine(XOR, DATA + at, TEXT, Math.min(PIECE_BYTES, end - at));
}

/** Counts the bits that `combine` would leave in `a`, changing neither block. */
export function popcountCombined(operation: number, a: Block, b: Block): number {
  const end = sharedBytes(a, b);
  if (!usesWasm(a, end / 8)) return popcountCombinedWords(operation, a.words, b.words, end / 4);
  let count = 0;
  for (let at = 0; at < end; at += PIECE_BYTES) {
    count += kernelIn(a.scratch).popcount(TEXT, combinePiece(operation, a, b, at, end));
  }
  return count;
}

export function blocksEqual(a: Block, b: Block): boolean {
  const end = sharedBytes(a, b) / 4;
  const left = a.words;
  const right = b.words;
  for (let i = 0; i < end; i += 4) {
    const front = (left[i] ^ right[i]) | (left[i + 1] ^ right[i + 1]);
    if ((front | (left[i + 2] ^ right[i + 2]) | (left[i + 3] ^ right[i + 3])) !== 0) return false;
  }
  return true;
}
