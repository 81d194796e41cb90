// Where things lie in a workspace. Both AssemblyScript and TypeScript compile this file, so it holds
// nothing but integer constants.

/** Keys are hashed and probed in runs of at most this many. */
export const RUN = 512;

/** The sizes of a Bloom filter's cache line and page. All the cache lines of one key are in one page. */
export const CACHE_LINE_BYTES = 64;
export const CACHE_LINE_BITS = CACHE_LINE_BYTES * 8;
export const CACHE_LINES_PER_PAGE = 64;
export const PAGE_BYTES = CACHE_LINES_PER_PAGE * CACHE_LINE_BYTES;
export const MAX_VISITS_PER_KEY = 8;
export const MAX_PROBES_PER_VISIT = 7;

/** The state of a hash between the pieces of a long key, or the line splitter's progress. */
export const STATE = 0;
/** One byte a key. */
export const ANSWERS = STATE + 64;
/** The digests of a run, back to back: 4, 8 or 16 bytes each. */
export const HASHES = ANSWERS + RUN;
/** Where each key of a run starts and ends in TEXT, and the number of its line: a uint32 each. */
export const STARTS = HASHES + RUN * 16;
export const ENDS = STARTS + RUN * 4;
export const LINE_NUMBERS = ENDS + RUN * 4;
/** Keys waiting to be hashed. Kernels that hash nothing keep their working data here. */
export const TEXT = LINE_NUMBERS + RUN * 4;
export const TEXT_BYTES = 96 * 1024;
/**
 * The end of the shared scratch space. A structure that owns its memory keeps its bits from here on. Keep this below
 * the memory size declared in asconfig.json, which halves the cost of a bounds check.
 */
export const DATA = 124 * 1024;

/** Flags that say how text is split. Without any, LF and CRLF end a line, and empty lines are left out. */
export const TRIM = 1;
/** A CR alone ends a line too. */
export const CR_ENDS = 4;
/** Text that is not UTF-8, or has a NUL, is refused. */
export const UTF8_ONLY = 8;
/** Keeps every line, and strips only its LF. Do not combine it with other flags. */
export const EXACT = 2;

/** The word operations. */
export const AND = 0;
export const OR = 1;
export const XOR = 2;
export const AND_NOT = 3;
