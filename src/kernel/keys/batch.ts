// Hashes a batch of keys, a run at a time.
import { isBytes, isIterable, typedArrayName, typeError } from '../../check';
import type { Hasher } from '../hashing/hasher';
import { Key, NO_ROOM, writeKey, writeNumber } from './keys';
import { lineKernelIn } from './lines';
import { EXACT, RUN, TEXT_BYTES } from '../abi/memory-map';
import { encodeLong, MAX_BYTES_PER_UNIT } from './utf8';
import type { Workspace } from '../memory/workspace';

/** Many keys. A bare string or `Uint8Array` is one key, and is refused where a batch is expected. */
export type Batch = Iterable<Key> | Int32Array | Uint32Array | Float64Array | BigInt64Array | BigUint64Array;

/** Called for each run of `count` keys. `first` is its first key's index. `digests` is valid only during the call. */
export type RunVisitor = (count: number, first: number, digests: Int32Array) => void;

/** Converts a value to its key. The next call may overwrite the result. */
export type ToKey = (value: unknown) => Key;

/** One call of the runtime's encoder costs about as much as encoding this many keys by hand. */
const JOIN_MIN_KEYS = 16;
const JOIN_MAX_LENGTH = TEXT_BYTES / MAX_BYTES_PER_UNIT - 1;

/** Each of the `stage` functions writes keys [from, to), or as many as it can, and returns how many. */
function stageEach(scratch: Workspace, keys: ArrayLike<unknown>, from: number, to: number, toKey?: ToKey): number {
  const { starts, ends } = scratch;
  let count = 0;
  for (let at = 0; from + count < to; count++) {
    const end = writeKey(scratch, toKey ? toKey(keys[from + count]) : keys[from + count], at);
    if (end === NO_ROOM) break;
    starts[count] = at;
    ends[count] = end;
    at = (end + 3) & ~3;
  }
  return count;
}

/** Encodes strings in one call. If all are ASCII, their lengths say where each ends. */
function stageAscii(scratch: Workspace, keys: ArrayLike<unknown>, from: number, to: number): number {
  const { starts, ends } = scratch;
  let joined = '';
  let count = 0;
  for (let at = 0; from + count < to; count++) {
    const key = keys[from + count];
    if (typeof key !== 'string' || at + key.length > JOIN_MAX_LENGTH) break;
    joined += key;
    starts[count] = at;
    ends[count] = at += key.length;
  }
  scratch.expectAscii = encodeLong(joined, scratch.text) === joined.length;
  return scratch.expectAscii ? count : 0;
}

/**
 * Encodes any strings in one call, with a line feed after each to mark its end and to keep lone
 * surrogates from pairing up. Gives up if a key has a line feed of its own.
 */
function stageSeparated(scratch: Workspace, keys: ArrayLike<unknown>, from: number, to: number): number {
  let joined = '';
  let count = 0;
  for (; from + count < to; count++) {
    const key = keys[from + count];
    if (typeof key !== 'string' || joined.length + key.length >= JOIN_MAX_LENGTH) break;
    joined = joined + key + '\n';
  }
  const length = encodeLong(joined, scratch.text);
  scratch.expectAscii = length === joined.length;
  return lineKernelIn(scratch).split(0, length, EXACT) === count && scratch.state[0] === length ? count : 0;
}

function stageAny(scratch: Workspace, keys: ArrayLike<unknown>, from: number, to: number): number {
  const worthJoining =
    to - from >= JOIN_MIN_KEYS && typeof keys[from] === 'string' && typeof keys[from + 1] === 'string';
  return (
    (worthJoining &&
      ((scratch.expectAscii && stageAscii(scratch, keys, from, to)) || stageSeparated(scratch, keys, from, to))) ||
    stageEach(scratch, keys, from, to)
  );
}

/** Writes 8-byte integers back to back. Returns false if it meets another kind of key. */
function stageIntegers(scratch: Workspace, keys: ArrayLike<unknown>, from: number, count: number): boolean {
  const words = scratch.textWords;
  // One loop for each kind of array, since a loop that has seen several kinds is slow for all.
  switch (typedArrayName(keys)) {
    case 'Int32Array':
      for (let i = 0; i < count; i++) words[2 * i + 1] = (words[2 * i] = (keys as Int32Array)[from + i]) >> 31;
      return true;
    case 'Uint32Array':
      for (let i = 0; i < count; i++) {
        words[2 * i] = (keys as Uint32Array)[from + i];
        words[2 * i + 1] = 0;
      }
      return true;
    case 'Float64Array':
      for (let i = 0; i < count; i++) writeNumber(words, (keys as Float64Array)[from + i], 2 * i);
      return true;
    case 'BigInt64Array':
    case 'BigUint64Array': {
      const { buffer, byteOffset } = keys as BigInt64Array;
      words.set(new Int32Array(buffer, byteOffset + 8 * from, 2 * count));
      return true;
    }
  }
  for (let i = 0; i < count; i++) {
    const key = keys[from + i];
    if (typeof key !== 'number') return false;
    writeNumber(words, key, 2 * i);
  }
  return true;
}

function hashIntegers({ kernel, scratch }: Hasher, count: number, seedLow: number, seedHigh: number): void {
  if (kernel.hashIntegers) return kernel.hashIntegers(count, seedLow, seedHigh);
  for (let i = 0; i < count; i++) scratch.ends[i] = (scratch.starts[i] = 8 * i) + 8;
  kernel.hashRun(count, seedLow, seedHigh);
}

/** Hashes 32-bit integers with one native copy, if the kernel can widen them itself. Otherwise returns false. */
function hashInt32s(
  { kernel, scratch }: Hasher,
  keys: ArrayLike<unknown>,
  from: number,
  to: number,
  seedLow: number,
  seedHigh: number
): boolean {
  const type = typedArrayName(keys);
  if (!kernel.hashInt32s || (type !== 'Int32Array' && type !== 'Uint32Array')) return false;
  const { buffer, byteOffset } = keys as Int32Array;
  scratch.textWords.set(new Int32Array(buffer, byteOffset + 4 * from, to - from));
  kernel.hashInt32s(to - from, +(type === 'Uint32Array'), seedLow, seedHigh);
  return true;
}

/** Hashes the next run of `keys`, from `from` on, into the scratch space. Returns its length, at least 1. */
function hashNextRun(
  hasher: Hasher,
  keys: ArrayLike<unknown>,
  from: number,
  seedLow: number,
  seedHigh: number,
  toKey?: ToKey
): number {
  const { scratch } = hasher;
  const to = Math.min(keys.length, from + RUN);
  if (!toKey && hashInt32s(hasher, keys, from, to, seedLow, seedHigh)) return to - from;
  if (!toKey && stageIntegers(scratch, keys, from, to - from)) {
    hashIntegers(hasher, to - from, seedLow, seedHigh);
    return to - from;
  }
  const count = toKey ? stageEach(scratch, keys, from, to, toKey) : stageAny(scratch, keys, from, to);
  if (count > 0) hasher.kernel.hashRun(count, seedLow, seedHigh);
  else scratch.hashes[0] = hasher.hash(toKey ? toKey(keys[from]) : keys[from], seedLow, seedHigh);
  return count || 1;
}

export function isList(batch: unknown): batch is ArrayLike<unknown> {
  return Array.isArray(batch) || ArrayBuffer.isView(batch);
}

export function checkBatch(batch: unknown): Batch {
  if (isIterable(batch) && !isBytes(batch)) return batch as Batch;
  throw typeError('batch', 'an array or iterable of keys (a string or a Uint8Array is one key)', batch);
}

/** An iterator may refill one buffer for every key that it yields, so bytes are copied as they come. */
function keep(key: Key): Key {
  return typeof key === 'object' && isBytes(key) ? new Uint8Array(key) : key;
}

/** The keys of a batch as something with a length. */
export function listKeys(batch: Batch): Batch & ArrayLike<Key> {
  return isList(checkBatch(batch)) ? (batch as Key[]) : Array.from(batch, keep);
}

/** How many keys a batch has if that is known before reading it, else 0. */
export function knownLength(batch: Batch): number {
  return isList(checkBatch(batch)) ? (batch as Key[]).length : 0;
}

/** Hashes every key of a batch, and returns how many there were. */
export function hashBatch(
  hasher: Hasher,
  batch: Batch,
  seedLow: number,
  seedHigh: number,
  visit: RunVisitor,
  toKey?: ToKey
): number {
  let total = 0;
  forEachList(batch, (keys) => {
    for (let from = 0, count; from < keys.length; from += count, total += count) {
      count = hashNextRun(hasher, keys, from, seedLow, seedHigh, toKey);
      visit(count, total, hasher.scratch.hashes);
    }
  });
  return total;
}

/** Passes on an array whole, and any other iterable a run at a time. */
export function forEachList(batch: Batch, visit: (keys: ArrayLike<unknown>) => void): void {
  if (isList(checkBatch(batch))) return visit(batch as Key[]);
  // An iterator may call into the library itself, so nothing is staged while it runs.
  const pending: Key[] = [];
  try {
    for (const key of batch) if (pending.push(keep(key)) === RUN) visit(pending.splice(0));
  } finally {
    // This also runs if the iterator throws, since its owner will assume that the keys it yielded were handled.
    visit(pending);
  }
}
