// What the kernels of the binary fuse filter and their callers agree on. AssemblyScript compiles this file too.

/** A key has one slot in each of this many consecutive segments. */
export const SLOTS_PER_KEY = 4;
/** A shard begins with its seed, which is odd, or 0 if the shard has no keys. */
export const SEED_BYTES = 4;
/** Zeros after a shard's slots, so that any slot can be read with one load of eight bytes. */
export const SHARD_PADDING = 8;
