// `toBytes` and `fromBytes` a piece at a time, for every kind. They are functions and not methods, so that a
// bundle that does not use them does not carry them.
import { checkOptions, typeError } from '../check';
import type { BloomFilter } from '../filters/bloom/bloom-filter';
import { runAsync } from '../format/byte-reader';
import { isSaveable, Saveable } from '../format/codec';
import { beginSaving, ByteStream, Saving, StreamReader } from '../format/streams';
import { LOAD_OPTIONS, loadAny, LoadOptions } from './load-any';

function* releasing({ pieces, release }: Saving): Generator<Uint8Array> {
  try {
    yield* pieces;
  } finally {
    release();
  }
}

/**
 * What `filter.toBytes()` would give, in pieces of up to 1 MiB that are made as they are asked for. They hold every
 * key that the filter has now, even if it is cleared meanwhile.
 * @param filter A filter in bitloom's own format, or a `BitArray`, of any size.
 * @example await pipeline(filterToStream(filter), createWriteStream('seen.bloom'));
 */
export function filterToStream(filter: Saveable): IterableIterator<Uint8Array> {
  if (!isSaveable(filter)) throw typeError('filter', "a filter in bitloom's format, or a BitArray", filter);
  return releasing(beginSaving(filter, (piece) => piece.slice()));
}

/**
 * Loads what `filterToStream` or `toBytes` saved, as whichever class saved it. In TypeScript, name that class
 * unless it is `BloomFilter`: `filterFromStream<CountingBloomFilter>(stream)`.
 * @throws FormatError if the data is damaged, cut short or too long.
 * @example const blocked = await filterFromStream((await fetch(url)).body);
 */
export async function filterFromStream<Loaded extends Saveable = BloomFilter>(
  stream: ByteStream,
  options: LoadOptions = {}
): Promise<Loaded> {
  const reader = new StreamReader(stream);
  try {
    return (await runAsync(loadAny(reader, checkOptions(options, LOAD_OPTIONS)))) as Loaded;
  } finally {
    await reader.close();
  }
}
