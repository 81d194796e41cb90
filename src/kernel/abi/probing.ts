// What probe kernels and their callers agree on. AssemblyScript compiles this file too.
import { DATA } from './memory-map';

/** The actions: what a probe does to a key's cells. */
export const TEST = 0;
export const ADD = 1;
/** Only counters can do this. */
export const DELETE = 2;
/** Sets bits with atomic operations. Only the kernels of a shared filter use it, as one step of adding a key. */
export const SET_ATOMICALLY = 3;

/** A window up to this size is expected to stay in the processor's cache, so fetching ahead would only cost time. */
export const CACHED_BYTES = 1536 * 1024;

/** A probe kernel's own working area. It is apart from TEXT, where more keys may be waiting to be hashed. */
export const PROBE_WORK = DATA - 8 * 1024;

/**
 * The number of 64-bit claims in a shared window (see ../js/shared). They take the place of the scratch areas, since
 * nothing is hashed there. Each claim has its own cache line, or threads would keep contending for the same few.
 */
export const CLAIM_COUNT = 1024;
