// What probe kernels and their callers agree on. AssemblyScript compiles this file too.
import { DATA } from './memory-map';

/** The actions: what a probe does to a key's cells. */
export const TEST = 0;
export const ADD = 1;
/** Only counters can do this. */
export const DELETE = 2;

/** A probe kernel's own working area. It is apart from TEXT, where more keys may be waiting to be hashed. */
export const PROBE_WORK = DATA - 8 * 1024;
