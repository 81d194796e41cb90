import { checkOptions } from '../../check';
import { Batch, hashBatch, knownLength } from '../../kernel/keys/batch';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { Key } from '../../kernel/keys/keys';
import { hashText, LineOptions } from '../../kernel/keys/lines';
import { Results } from '../../kernel/results';
import { FilterInfo, infoOf } from './filter-info';
import { openReader } from './filter-jobs';
import type { FilterReader } from './filter-reader';
import type { Input } from '../io/input';
import { inTurn } from '../io/queue';
import { checkMemory, halfOfMemory, Job, MemoryOptions, workingMemory } from '../io/job';
import { finish, Lookup, lookupIn } from './lookup';

/**
 * A filter file that is open for lookups. They are synchronous, read what they need of the file, and
 * throw `FormatError` at a damaged page.
 */
export class FilterFile {
  /** What the file's header tells. */
  readonly info: FilterInfo;
  /** @internal */
  private readonly reader: FilterReader;
  /** @internal */
  private readonly hasher = xxh64Hasher();
  /** @internal */
  private lookup: Lookup | undefined;

  /** @internal */
  constructor(reader: FilterReader, memory: number) {
    this.reader = reader;
    this.info = infoOf(reader.shape);
    this.lookup = lookupIn(reader, memory);
  }

  /** False if the key was certainly never added; true if it was, or, at the error rate, if not. */
  has(key: Key): boolean {
    const { hasher } = this;
    return this.openLookup().has(hasher.hash(key, this.info.seed | 0, 0), hasher.scratch.hashes[1]);
  }

  /** One answer a key, in order: 1 for present and 0 for absent. Keys that need the same pages share the reading. */
  hasMany(batch: Batch): Uint8Array {
    const { hasher } = this;
    const hashes = new Results(Int32Array, 2 * knownLength(batch));
    const keys = hashBatch(hasher, batch, this.info.seed | 0, 0, (count, first) =>
      hashes.put(hasher.scratch.hashes, 2 * count, 2 * first)
    );
    return this.answersTo(hashes, keys);
  }

  /** One answer a line of UTF-8 text, in order: 1 for present, and 0 for absent or empty. */
  hasLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): Uint8Array {
    const { scratch } = this.hasher;
    const hashes = new Results(Int32Array, 0);
    const lineOfKey = new Results(Int32Array, 0);
    let keys = 0;
    const lines = hashText(this.hasher, bytes, options, this.info.seed, (count, line) => {
      hashes.put(scratch.hashes, 2 * count, 2 * keys);
      const numbers = lineOfKey.reserve(keys + count);
      for (let i = 0; i < count; i++) numbers[keys++] = line + scratch.lineNumbers[i];
    });
    const answers = this.answersTo(hashes, keys);
    if (keys === lines) return answers;
    const byLine = new Uint8Array(lines);
    const numbers = lineOfKey.reserve(keys);
    for (let key = 0; key < keys; key++) byLine[numbers[key]] = answers[key];
    return byLine;
  }

  /** Closes the file, and lets go of the pages that were kept. */
  close(): void {
    this.reader.close();
    this.lookup = undefined;
  }

  /** @internal */
  private openLookup(): Lookup {
    this.reader.checkOpen();
    return this.lookup as Lookup;
  }

  /** @internal */
  private answersTo(hashes: Results<Int32Array>, keys: number): Uint8Array {
    const answers = new Uint8Array(keys);
    finish(this.openLookup().answer(hashes.reserve(2 * keys), answers));
    return answers;
  }
}

/**
 * Opens a filter file of any size, reading only its header. If the filter fits `memory`, which is half
 * of what the process may use unless given, pages are kept once read.
 */
export async function openFilter(input: Input, options: MemoryOptions = {}): Promise<FilterFile> {
  const { memory = halfOfMemory() } = checkOptions(options, ['memory']);
  const working = workingMemory(checkMemory(memory));
  const job = new Job({}, []);
  return inTurn(
    job,
    { reads: [input] },
    async ({ sources }) => new FilterFile(await openReader(sources[0], job), working)
  );
}
