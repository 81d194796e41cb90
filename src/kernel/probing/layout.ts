// What a kind of filter gives the engine: a WASM module, its JS form, and the hash and cells that they work on.
import type { Hasher } from '../hashing/hasher';
import type { HasherSource } from '../hashing/hashers';
import type { Block } from '../memory/block';
import type { WasmBinary } from '../wasm/types';

/**
 * Probes one window of a store, which for WASM lies at DATA. Cells outside the window count as set, so the answers
 * of all the windows, ANDed, are the store's answer. An `action` is one of ../abi/probing.
 */
export interface ProbeKernel {
  /** Tells the kernel which of the store's bytes the window holds, and then the seed and parameters of the plan. */
  configure(firstByte: number, byteLength: number, seed: number, ...parameters: number[]): void;
  /** Returns 1 if the key with this digest was present, else 0. The rest of a wider digest is in HASHES. */
  probeHash(action: number, low: number, high: number): number;
  /** Probes each of `count` digests in HASHES, writes their answers to ANSWERS, and returns the sum of those. */
  probeRun(action: number, count: number): number;
  /** Hashes the first `length` bytes of TEXT and probes them. Only WASM has it, where each call from JS is costly. */
  probeKey?(action: number, length: number): number;
}

/** What a store is an array of: bits, or counters. */
export interface Cells {
  /** The size of one. */
  readonly bits: number;
  /** How many cells of a 32-bit word are above zero. */
  countInWord(word: number): number;
  /** The same for a whole block, as fast as it can be done. */
  countInBlock(block: Block): number;
  /** With OR the target gains the source's keys, and with AND it keeps those that both have. */
  combine(operation: number, target: Block, source: Block): void;
}

/** One way to turn a key into cells. */
export interface Layout {
  readonly binary: WasmBinary;
  readonly JsKernel: new (block: Block, hasher: Hasher) => ProbeKernel;
  readonly hasherFor: HasherSource;
  /** The length of a key's digest in 32-bit words. */
  readonly digestWords: number;
  readonly cells: Cells;
}

/** All that decides how large a store is and which cells a key has in it. */
export interface StorePlan {
  readonly layout: Layout;
  readonly cellCount: number;
  readonly seed: number;
  /** What the layout's kernels need to know. */
  readonly parameters: readonly number[];
  /** Windows start at multiples of this, for a layout that needs certain bytes together. The default is a page. */
  readonly tileBytes?: number;
}

export function byteLengthOfPlan({ layout, cellCount }: StorePlan): number {
  return Math.ceil((cellCount * layout.cells.bits) / 8);
}

/** All that decides which cells a hash has in a Bloom filter. The textbook layout has one probe a visit. */
export interface Geometry {
  readonly layout: 'paged' | 'textbook';
  readonly bits: number;
  readonly visitsPerKey: number;
  readonly probesPerVisit: number;
}
