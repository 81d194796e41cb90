// What the kernel of the exact jobs shares with its callers. AssemblyScript compiles this file too.
// That kernel has a memory of its own. It begins with the areas below, and the caller lays out the rest.

/**
 * An entry is a key as it is stored: 32 bits of its hash, the length of its body, the fields that its format has, and
 * the body. The body is the key, unless the format says otherwise.
 */
export const ENTRY_HEADER_BYTES = 8;
/** A double: how often the key came. Every entry of a table has it. */
export const WITH_COUNT = 1;
/** A double: how many keys came before it in the input, or REFERENCE. */
export const WITH_POSITION = 2;
/** The body is the record and the key, which may lie in or after it. Three uint32: the key's offset and both lengths. */
export const WITH_RECORD = 4;
/** The body is the record alone, which is read back as if it were the key. */
export const ONLY_RECORD = 8;

/** The position given to keys of the reference input: the one that the other input is compared with. */
export const REFERENCE = -1;

/** Which keys are selected as they arrive: none, those not seen before, or the first match of each reference key. */
export const SELECT_NONE = 0;
export const SELECT_NEW = 1;
export const SELECT_SHARED = 2;

/** The fields of an item, which describes one key of the run that is being worked on. */
export const ITEM_HASH = 0;
export const ITEM_HASH_HIGH = 4;
export const ITEM_KEY = 8;
export const ITEM_KEY_LENGTH = 12;
export const ITEM_RECORD = 16;
export const ITEM_RECORD_LENGTH = 20;
/** The key's index in its batch, or the address of the entry that it was read from. */
export const ITEM_SOURCE = 24;
export const ITEM_COUNT = 32;
export const ITEM_POSITION = 40;
export const ITEM_BYTES = 48;
export const MAX_ITEMS = 256;

/** A slot of the table's index is a key's hash and the address of its entry, or zeros. */
export const SLOT_BYTES = 8;

// Each of these is a uint32. The table's: where its next entry goes, and how many it has.
export const TABLE_END = 0;
export const TABLE_SIZE = 4;
/** An entry is added only if it ends by TABLE_LIMIT and there are fewer than TABLE_MAX_SIZE. */
export const TABLE_LIMIT = 8;
export const TABLE_MAX_SIZE = 12;
export const TABLE_INDEX = 16;
export const TABLE_SLOT_MASK = 20;
/** Once the table is full, the address of a bit array with a bit set for each hash in it. Until then 0. */
export const TABLE_SUMMARY = 24;
export const TABLE_SUMMARY_MASK = 28;
/** How many keys of the last run came for the second time. */
export const REPEATS = 32;
/** When the kernel stops for lack of room: how many bytes it needs, and in which pile. */
export const WANTED_BYTES = 36;
export const WANTED_PILE = 40;
/** Where `emit` stopped writing. */
export const OUTPUT_END = 44;
/** Keeps the compiler from dropping loads that only warm the cache. */
export const PREFETCHED = 48;

/** A list is its length and then the addresses of that many items. */
export const LIST_BYTES = 8 + 4 * MAX_ITEMS;
export const ALL = 64;
export const CANDIDATES = ALL + LIST_BYTES;
export const SELECTED = CANDIDATES + LIST_BYTES;
export const REFUSED = SELECTED + LIST_BYTES;
export const ITEMS = REFUSED + LIST_BYTES;
export const TALLY_AREAS_END = ITEMS + MAX_ITEMS * ITEM_BYTES;

/** The most that `emit` adds to a record: a count, a tab and CRLF. */
export const MAX_AFFIX_BYTES = 20;
