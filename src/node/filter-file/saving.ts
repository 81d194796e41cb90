// Moves a whole structure between memory and a file.
import { typeError } from '../../check';
import type { BloomFilter } from '../../filters/bloom/bloom-filter';
import { runAsync } from '../../format/byte-reader';
import { isSaveable, Saveable } from '../../format/codec';
import { PIECE_BYTES } from '../../format/pages';
import { beginSaving, Saving } from '../../format/streams';
import { LOAD_OPTIONS, loadAny, LoadOptions } from '../../kinds/load-any';
import { fileError, OpenFile, writeAt } from '../io/files';
import type { Input } from '../io/input';
import { Job, JobOptions, ReplaceOptions } from '../io/job';
import { availableMemory } from '../io/limits';
import { replaceFile, withOutput } from '../io/output';
import { FileReader } from './file-reader';
import { withFile } from './opening';

/** A Guava or Parquet filter, or one from another copy of the package, can only be saved in one piece. */
function savingOf(filter: { toBytes(): Uint8Array }): Omit<Saving, 'pieces'> & { pieces: Iterable<Uint8Array> } {
  if (!isSaveable(filter)) return { pieces: [filter.toBytes()], release: () => undefined };
  let buffer: Buffer | undefined;
  return beginSaving(filter, (piece) => {
    (buffer ??= Buffer.allocUnsafeSlow(PIECE_BYTES)).set(piece);
    return buffer.subarray(0, piece.length);
  });
}

/**
 * Writes what `toBytes` gives to a file, at any size. The file has every key that the filter had at the call, and
 * appears only when it is complete. Jobs on one path are done in the order of the calls.
 * @throws If something other than a filter or an empty file is at `output`, unless `options.force` is true.
 * @example await saveFilter(seen, 'seen.bloom');
 */
export async function saveFilter(
  filter: { readonly byteLength?: number; toBytes(): Uint8Array },
  output: string,
  options: JobOptions & ReplaceOptions = {}
): Promise<void> {
  const job = new Job(options, ['force']);
  if (typeof filter?.toBytes !== 'function') throw typeError('filter', 'a filter or a BitArray', filter);
  const { byteLength } = filter;
  const { pieces, release } = savingOf(filter);
  const write = async (file: OpenFile): Promise<void> => {
    job.begin('writing', byteLength);
    let position = 0;
    for (const piece of pieces) {
      writeAt(file, piece, position);
      // Headers and checksums must not take the progress past its total.
      await job.advance(Math.max(0, Math.min(piece.length, (byteLength ?? Infinity) - position)));
      position += piece.length;
    }
  };
  try {
    await withOutput(job, { writes: output }, (destination) => replaceFile(destination, job, write));
  } finally {
    release();
  }
}

/**
 * Reads a saved filter or `BitArray` of any size into memory, as whichever class saved it. In TypeScript, name that
 * class unless it is `BloomFilter`: `loadFilter<CountingBloomFilter>(path)`.
 * @throws FormatError if the file is damaged or something else.
 * @example const seen = await loadFilter('seen.bloom');
 */
export async function loadFilter<Loaded extends Saveable = BloomFilter>(
  input: Input,
  options: JobOptions & LoadOptions = {}
): Promise<Loaded> {
  const job = new Job(options, LOAD_OPTIONS);
  const settings = { ...options };
  return withFile(input, job, async (file) => {
    const reader = new FileReader(file, (bytes) => job.advance(bytes));
    if (reader.length > availableMemory()) {
      throw new RangeError(`${file.name}: too large for the memory that this process may use; use openFilter`);
    }
    job.begin('reading', reader.length);
    try {
      return (await runAsync(loadAny(reader, settings))) as Loaded;
    } catch (error) {
      throw fileError(file.name, error);
    }
  });
}
