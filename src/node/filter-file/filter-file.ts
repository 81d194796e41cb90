import { checkOptions } from '../../check';
import { runNow } from '../../format/byte-reader';
import { hide } from '../../hide';
import { INSPECT } from '../../inspect';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { Batch, hashBatch, knownLength } from '../../kernel/keys/batch';
import type { Key } from '../../kernel/keys/keys';
import { hashText, LineOptions } from '../../kernel/keys/lines';
import { Results } from '../../kernel/results';
import type { Input } from '../io/input';
import { checkMemory, halfOfMemory, Job, MemoryOptions, workingMemory } from '../io/job';
import { inTurn } from '../io/queue';
import { FilterInfo, infoOf } from './filter-info';
import type { FilterReader } from './filter-reader';
import { Lookup, lookupIn } from './lookup';
import { openReader } from './opening';

const hash = /* @__PURE__ */ new Int32Array(2);

/**
 * A filter file that is open for lookups. They are synchronous, and read what they need of the file. They all answer
 * from the version that was opened: a page that is damaged, or has since been written over, throws `FormatError`.
 */
export class FilterFile {
  /** What the file's header tells. */
  readonly info: FilterInfo;
  /** @internal */
  private readonly reader!: FilterReader;
  /** @internal */
  private lookup!: Lookup | undefined;

  /** @internal */
  constructor(reader: FilterReader, memory: number) {
    this.info = infoOf(reader);
    hide(this, { reader, lookup: lookupIn(reader, memory) });
  }

  /** False if the key was certainly never added; true if it was, or, at the error rate, if not. */
  has(key: Key): boolean {
    xxh64Hasher().hashInto(key, this.info.seed | 0, 0, hash);
    return this.openLookup().has(hash[0], hash[1]);
  }

  /** One answer a key, in order: 1 for present and 0 for absent. Keys that need the same pages share the reading. */
  hasMany(batch: Batch): Uint8Array {
    const hashes = new Results(Int32Array, 2 * knownLength(batch));
    const keys = hashBatch(xxh64Hasher(), batch, this.info.seed | 0, 0, (count, first, digests) =>
      hashes.put(digests, 2 * count, 2 * first)
    );
    return this.answersTo(hashes, keys);
  }

  /** One answer a line of text, in order: 1 for present, and 0 for absent or empty. */
  hasLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): Uint8Array {
    const hashes = new Results(Int32Array, 0);
    const lineOfKey = new Results(Int32Array, 0);
    let keys = 0;
    const lines = hashText(xxh64Hasher(), bytes, options, this.info.seed, (count, line, _offset, run) => {
      hashes.put(run.hashes, 2 * count, 2 * keys);
      const numbers = lineOfKey.reserve(keys + count);
      for (let i = 0; i < count; i++) numbers[keys++] = line + run.lineNumbers[i];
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
  [INSPECT](): string {
    const { kind, bytes } = this.info;
    return `FilterFile { kind: ${kind}, bytes: ${bytes} }`;
  }

  /** @internal */
  private openLookup(): Lookup {
    this.reader.checkOpen();
    return this.lookup as Lookup;
  }

  /** @internal */
  private answersTo(hashes: Results<Int32Array>, keys: number): Uint8Array {
    const answers = new Uint8Array(keys);
    runNow(this.openLookup().answer(hashes.reserve(2 * keys), answers));
    return answers;
  }
}

/**
 * Opens a filter file of any kind and size, without loading it. If the filter fits `memory`, which is half
 * of what the process may use unless given, pages are kept once read.
 * @throws FormatError if the file is cut short or is not a filter.
 * @example
 * const blocklist = await openFilter('blocklist.bloom');
 * blocklist.has(url);
 * blocklist.close();
 */
export async function openFilter(input: Input, options: MemoryOptions = {}): Promise<FilterFile> {
  const { memory = halfOfMemory() } = checkOptions(options, ['memory']);
  const working = workingMemory(checkMemory(memory));
  const job = new Job({}, []);
  return inTurn(job, { reads: [input] }, async ({ sources }) => {
    const reader = await openReader(sources[0], job);
    try {
      return new FilterFile(reader, working);
    } catch (error) {
      reader.close();
      throw error;
    }
  });
}
