// A single lookup in a large table waits for memory two or three times: for its string, its slot and its record. A batch
// reads the slots of many keys in a tight loop, and their records in another, so the processor waits for many at once.
// The real work that follows finds everything in the cache.
import { typedArrayName } from '../check';
import { exactHasher, HashedKeys } from '../kernel/hashing/exact-hasher';
import type { Key } from '../kernel/keys/keys';
import { Entries, numberTag, valueOfNote } from './entries';
import { NONE, PREFETCH_KEYS } from './slot-index';

/**
 * Strings go through each stage in groups of this many. Each stage then stays in one region of memory, whose page
 * tables stay in the cache.
 */
const GROUP_KEYS = 2 ** 16;
const GROUP_WORDS = 2 ** 19;

const numbers = /* @__PURE__ */ new Float64Array(PREFETCH_KEYS);
const numberHashes = /* @__PURE__ */ new Int32Array(PREFETCH_KEYS);
const notes = /* @__PURE__ */ new Int32Array(PREFETCH_KEYS);

interface Group {
  hashed: HashedKeys;
  references: Int32Array;
}

let sharedGroup: Group | undefined;

/** All tables share one, which is made at the first batch. */
function group(): Group {
  return (sharedGroup ??= { hashed: new HashedKeys(GROUP_KEYS, GROUP_WORDS), references: new Int32Array(GROUP_KEYS) });
}

/** Collects the outcome of each lookup in a batch. `index` is the key's place in its list. */
interface Answers {
  /** The key's value is a 32-bit integer, found without reading its record. */
  noted(index: number, value: number): void;
  /** `reference` is that of the key's record, or NONE. */
  found(index: number, reference: number): void;
}

/** Writes each key's value to `values`, from index `first` on. */
export class ValueAnswers<V> implements Answers {
  constructor(
    private readonly entries: Entries<V>,
    private readonly values: unknown[],
    private readonly first: number
  ) {}

  noted(index: number, value: number): void {
    this.values[this.first + index] = value;
  }

  found(index: number, reference: number): void {
    this.values[this.first + index] = this.entries.valueAt(reference);
  }
}

/** Writes 1 or 0 for each key to `flags`, from index `first` on. */
export class PresenceAnswers implements Answers {
  constructor(private readonly flags: Uint8Array, private readonly first: number) {}

  noted(index: number): void {
    this.flags[this.first + index] = 1;
  }

  found(index: number, reference: number): void {
    this.flags[this.first + index] = +(reference !== NONE);
  }
}

/** Copies up to PREFETCH_KEYS number keys to `numbers`, hashes them and fetches their slots. Returns how many. */
function fetchNumbers<V>(entries: Entries<V>, keys: ArrayLike<unknown>, from: number): number {
  const most = Math.min(keys.length - from, PREFETCH_KEYS);
  let count = 0;
  // A typed array takes a native copy, since a loop that has seen several kinds of them is slow for all.
  if (typedArrayName(keys)) numbers.set((keys as Int32Array).subarray(from, from + (count = most)));
  else for (let key; count < most && typeof (key = keys[from + count]) === 'number'; ) numbers[count++] = key;
  const { hasher } = entries;
  for (let i = 0; i < count; i++) {
    const key = numbers[i];
    numberHashes[i] = (key | 0) === key ? hasher.hashInt32(key | 0) : entries.hashNumber(numberTag(key), key | 0);
  }
  entries.numbers.prefetch(numberHashes, 0, count);
  return count;
}

/** Hashes a group of keys that are not numbers. Returns how many, which is 0 if the first is too long for a group. */
function hashOthers<V>({ hasher }: Entries<V>, keys: ArrayLike<unknown>, from: number): number {
  const { hashed } = group();
  exactHasher(hasher.backend).hashMany(keys, from, hasher.seed, hashed);
  return hashed.count;
}

/** Finds the first entry with the hash of each key of the group from `start` to `end`. */
function findCandidates<V>({ others }: Entries<V>, start: number, end: number): void {
  const { hashed, references } = group();
  const { digests } = hashed;
  others.prefetch(digests, start, end);
  for (let i = start; i < end; i++) references[i] = others.first(digests[i]);
}

/** Looks up some keys from `from` on, and returns how many. So does `findOthers`. */
function findNumbers<V>(entries: Entries<V>, keys: ArrayLike<unknown>, from: number, answers: Answers): number {
  const { references } = group();
  const count = fetchNumbers(entries, keys, from);
  entries.numbers.peekMany(numberHashes, count, notes);
  let left = 0;
  for (let i = 0; i < count; i++) {
    if (notes[i] !== NONE && (numbers[i] | 0) === numbers[i]) {
      answers.noted(from + i, valueOfNote(notes[i]));
    } else {
      // The notes up to `i` have been read, so their array can list the keys that are left.
      references[left] = entries.numbers.first(numberHashes[i]);
      notes[left++] = i;
    }
  }
  entries.log.prefetch(references, 0, left);
  for (let i = 0; i < left; i++)
    answers.found(from + notes[i], entries.confirmNumber(references[i], numbers[notes[i]]));
  return count;
}

function findOthers<V>(entries: Entries<V>, keys: ArrayLike<unknown>, from: number, answers: Answers): number {
  const count = hashOthers(entries, keys, from);
  if (count === 0) answers.found(from, entries.find(keys[from] as Key));
  const { hashed, references } = group();
  const { digests, tags, words, offsets } = hashed;
  for (let start = 0; start < count; start += PREFETCH_KEYS)
    findCandidates(entries, start, Math.min(count, start + PREFETCH_KEYS));
  for (let start = 0; start < count; start += PREFETCH_KEYS) {
    const end = Math.min(count, start + PREFETCH_KEYS);
    entries.log.prefetch(references, start, end);
    for (let i = start; i < end; i++) {
      answers.found(from + i, entries.confirmOther(references[i], digests[i], tags[i], words, offsets[i]));
    }
  }
  return count || 1;
}

/** Looks up every key of a list, in no set order. */
export function findAll<V>(entries: Entries<V>, keys: ArrayLike<unknown>, answers: Answers): void {
  for (let from = 0; from < keys.length; ) {
    from += (typeof keys[from] === 'number' ? findNumbers : findOthers)(entries, keys, from, answers);
  }
}

/** Stores some keys from `from` on, with the values from `first` on, and returns how many. So does `setOthers`. */
function setNumbers<V>(
  entries: Entries<V>,
  keys: ArrayLike<unknown>,
  from: number,
  values: ArrayLike<V>,
  first: number
): number {
  const count = fetchNumbers(entries, keys, from);
  for (let i = 0; i < count; i++) entries.setNumber(numbers[i], values[first + i]);
  return count;
}

function setOthers<V>(
  entries: Entries<V>,
  keys: ArrayLike<unknown>,
  from: number,
  values: ArrayLike<V>,
  first: number
): number {
  const count = hashOthers(entries, keys, from);
  if (count === 0) entries.setOther(keys[from] as string, values[first]);
  const { hashed, references } = group();
  const { digests, tags, words, offsets } = hashed;
  for (let start = 0; start < count; start += PREFETCH_KEYS) {
    const end = Math.min(count, start + PREFETCH_KEYS);
    findCandidates(entries, start, end);
    entries.log.prefetch(references, start, end);
    for (let i = start; i < end; i++) entries.setHashed(digests[i], tags[i], words, offsets[i], values[first + i]);
  }
  return count || 1;
}

/** Stores the values from index `first` on under the keys of a list, in order. */
export function setAll<V>(entries: Entries<V>, keys: ArrayLike<unknown>, values: ArrayLike<V>, first: number): void {
  for (let from = 0; from < keys.length; ) {
    from += (typeof keys[from] === 'number' ? setNumbers : setOthers)(entries, keys, from, values, first + from);
  }
}
