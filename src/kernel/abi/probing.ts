// What probe kernels and their callers agree on. AssemblyScript compiles this file too.
import { DATA } from './memory-map';

/** The actions: what a probe does to a key's cells. */
export const TEST = 0;
export const ADD = 1;
/** Only counters can do this. */
export const DELETE = 2;
/** A step of adding to a shared filter, which its kernels use among themselves. */
export const SET_ATOMICALLY = 3;

/** A window up to this size is expected to stay in the processor's cache, so fetching ahead would only cost time. */
export const CACHED_BYTES = 1536 * 1024;

/** A probe kernel's own working area. It is apart from TEXT, where more keys may be waiting to be hashed. */
export const PROBE_WORK = DATA - 8 * 1024;

/**
 * A shared window hashes nothing, so it has a table of this many 64-bit claims in place of the scratch areas. Each has a
 * cache line to itself, or threads would keep taking the same few lines from each other.
 */
export const CLAIM_COUNT = 1024;
