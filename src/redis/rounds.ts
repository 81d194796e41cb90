// Hashes a batch or a text, and cuts the hashes into rounds. A hash is two words, low then high.
import type { Hasher } from '../kernel/hashing/hasher';
import { Batch, hashBatch, knownLength } from '../kernel/keys/batch';
import type { Key } from '../kernel/keys/keys';
import { hashText, LineOptions } from '../kernel/keys/lines';
import { Results } from '../kernel/results';

/** The more keys a round has, the more of them share a command. This bounds its memory. */
export const MAX_ROUND_KEYS = 2 ** 20;
const MIN_ROUND_KEYS = 4096;

/**
 * How many keys to add in one round to a filter that is full at `keyLimit`. A round is stored one chunk of pages at a
 * time. If it held far more keys than fit, it would saturate some chunks and leave the others empty.
 */
export function addingRoundSize(keyLimit: number): number {
  return Math.min(MAX_ROUND_KEYS, Math.max(MIN_ROUND_KEYS, Math.ceil(keyLimit / 8)));
}

export function* cutIntoRounds(hashes: Int32Array, roundKeys: number): Generator<Int32Array> {
  for (let at = 0; at < hashes.length; at += 2 * roundKeys) yield hashes.subarray(at, at + 2 * roundKeys);
}

/** Collects the hashes of the runs that the kernel reports. */
class HashList {
  private count = 0;
  private readonly words: Results<Int32Array>;

  constructor(expectedKeys: number) {
    this.words = new Results(Int32Array, 2 * expectedKeys);
  }

  append(count: number, hashes: Int32Array): void {
    this.words.put(hashes, 2 * count, 2 * this.count);
    this.count += count;
  }

  appendBatch(hasher: Hasher, batch: Batch, seed: number): this {
    hashBatch(hasher, batch, seed | 0, 0, (count, _, hashes) => this.append(count, hashes));
    return this;
  }

  finish(): Int32Array {
    return this.words.finish(2 * this.count);
  }
}

function* hashIterable(hasher: Hasher, batch: Batch, seed: number, roundKeys: number): Generator<Int32Array> {
  let ended = false;
  const source = (function* (): Generator<Key, void, undefined> {
    yield* batch;
    ended = true;
  })();
  function* nextKeys(): Generator<Key> {
    for (let count = 0, next; count < roundKeys && !(next = source.next()).done; count++) yield next.value;
  }
  try {
    while (!ended) {
      const list = new HashList(0);
      try {
        list.appendBatch(hasher, nextKeys(), seed);
      } finally {
        // If the iterator throws, the keys that it has yielded are still stored, and the error comes after them.
        yield* cutIntoRounds(list.finish(), roundKeys);
      }
    }
  } finally {
    source.return(undefined);
  }
}

/** The hashes of each round. An array is hashed at once, so its owner may reuse it; an iterator is read as needed. */
export function hashRounds(hasher: Hasher, batch: Batch, seed: number, roundKeys: number): Iterable<Int32Array> {
  const length = knownLength(batch);
  if (length === 0) return hashIterable(hasher, batch, seed, roundKeys);
  return cutIntoRounds(new HashList(length).appendBatch(hasher, batch, seed).finish(), roundKeys);
}

/** The hashes of a text's keys, and for each of its lines 1 if it has a key or 0 if it is empty. */
export function hashLinesOf(
  hasher: Hasher,
  text: Uint8Array | ArrayBuffer,
  options: LineOptions | undefined,
  seed: number
): { hashes: Int32Array; hasKey: Uint8Array } {
  const list = new HashList(0);
  const hasKey = new Results(Uint8Array, 0);
  const lineCount = hashText(hasher, text, options, seed, (count, firstLine, _, { hashes, lineNumbers }) => {
    list.append(count, hashes);
    const flags = hasKey.reserve(firstLine + lineNumbers[count - 1] + 1);
    for (let i = 0; i < count; i++) flags[firstLine + lineNumbers[i]] = 1;
  });
  return { hashes: list.finish(), hasKey: hasKey.finish(lineCount) };
}
