// The interfaces of the hot path. Each has two implementations that give the same bits: a module in assembly/modules
// and its JS form in ./js. Names in capitals are areas of ./abi/memory-map.

/** What runs the hot path. Both give the same bits. */
export type Backend = 'wasm' | 'js';

/** One hash algorithm. The 32-bit algorithms ignore `seedHigh`. */
export interface HashKernel {
  /** Hashes the first `length` bytes of TEXT. Returns the low 32 bits; a wider digest is at HASHES. */
  hashKey(length: number, seedLow: number, seedHigh: number): number;
  /**
   * Like `hashKey`, for a piece of a key that is longer than TEXT. `before` counts the bytes of the
   * earlier pieces, each a multiple of 32 long. Only the piece with `last` set yields the digest.
   */
  hashPiece(length: number, before: number, last: number, seedLow: number, seedHigh: number): number;
  /** Hashes `count` keys, which STARTS and ENDS locate in TEXT, into HASHES. */
  hashRun(count: number, seedLow: number, seedHigh: number): void;
  /** A shortcut for `hashRun` over 8-byte keys that lie back to back. */
  hashIntegers?(count: number, seedLow: number, seedHigh: number): void;
  /** The same for 4-byte integers, each of which stands for its 8-byte key. `unsigned` is 1 or 0. */
  hashInt32s?(count: number, unsigned: number, seedLow: number, seedHigh: number): void;
}

export interface LineKernel {
  /**
   * Passes up to RUN of the lines that end in [from, to) of TEXT, and returns how many are keys: all in the mode
   * EXACT, else those that are not empty. Fills STARTS, ENDS and LINE_NUMBERS, and lists in HASHES the suspects: keys
   * that may hold a NUL or a byte beyond ASCII. Leaves three uint32 at STATE: the offset to go on from, how many lines
   * it passed, empty ones included, and how many suspects it listed. It reads the byte at `to`, to tell CR from CRLF.
   */
  split(from: number, to: number, mode: number): number;
}

/** Addresses and lengths are in bytes, and multiples of CACHE_LINE_BYTES. */
export interface WordKernel {
  popcount(at: number, length: number): number;
  combine(operation: number, target: number, source: number, length: number): void;
}
