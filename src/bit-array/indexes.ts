import { describe, isBytes, isIterable, typeError } from '../check';

/** Collects into a typed array, since V8 aborts the process when a plain array passes about 100 million items. */
function collect(indexes: Iterable<unknown>): Float64Array {
  let list = new Float64Array(8);
  let count = 0;
  for (const index of indexes) {
    if (typeof index !== 'number') throw typeError('index', 'an integer', index);
    if (count === list.length) {
      const full = list;
      (list = new Float64Array(2 * count)).set(full);
    }
    list[count++] = index;
  }
  return list.subarray(0, count);
}

/** A batch of bit indexes as something with a length. Their range is not checked yet. */
export function listIndexes(indexes: Iterable<number>): ArrayLike<number> {
  if (Array.isArray(indexes)) return indexes;
  if (isBytes(indexes) || describe(indexes).endsWith('ArrayBuffer]')) {
    throw new TypeError(
      'indexes must be integers, got bytes: read bare bits with BitArray.fromBitmap, and a saved array with fromBytes'
    );
  }
  if (!isIterable(indexes)) throw typeError('indexes', 'an array or iterable of integers', indexes);
  return ArrayBuffer.isView(indexes) ? (indexes as Int32Array) : collect(indexes);
}
