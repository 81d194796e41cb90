import { runNow } from '../../format/byte-reader';
import { hide } from '../../hide';
import { INSPECT } from '../../inspect';
import { TEST } from '../../kernel/abi/probing';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { Batch, hashBatch, knownLength } from '../../kernel/keys/batch';
import type { Key } from '../../kernel/keys/keys';
import { hashText, LineOptions } from '../../kernel/keys/lines';
import type { Prober } from '../../kernel/probing/prober';
import { Results } from '../../kernel/results';
import type { FilterInfo } from './filter-info';
import { closedError } from './filter-reader';
import type { Lookup } from './lookup';

const hash = /* @__PURE__ */ new Int32Array(2);

/** Where no page has to be read, each run of keys is answered as soon as it is hashed. */
function askInRuns(store: Prober, batch: Batch): Uint8Array {
  const answers = new Results(Uint8Array, knownLength(batch));
  const keys = hashBatch(store.hasher, batch, store.seed | 0, 0, (count, first, digests) =>
    store.probeRun(TEST, digests, count, answers.reserve(first + count), first)
  );
  return answers.finish(keys);
}

/**
 * A filter file that is open for lookups. They are synchronous, and read what they need of the file. They all answer
 * from the version that was opened: a page that is damaged, or has since been written over, throws `FormatError`.
 */
export class FilterFile {
  /** What the file's header told when it was opened. */
  readonly info: FilterInfo;
  /** @internal */
  private readonly name!: string;
  /** @internal */
  private release!: (() => void) | undefined;
  /** @internal */
  private lookup!: Lookup | undefined;
  /**
   * The lookup's `whole`, kept here so that `has` takes the shortest way.
   * @internal
   */
  private whole!: Prober | undefined;

  /** @internal */
  constructor(name: string, info: FilterInfo, lookup: Lookup, release: () => void) {
    this.info = info;
    hide(this, { name, lookup, release, whole: undefined });
  }

  /** False means that the key was never added. True means that it was, or is a false positive. */
  has(key: Key): boolean {
    const { whole } = this;
    return whole === undefined ? this.hasInPages(key) : whole.probeKey(TEST, key) === 1;
  }

  /** One answer a key, in order: 1 for present and 0 for absent. Keys that need the same pages share the reading. */
  hasMany(batch: Batch): Uint8Array {
    const { whole } = this.openLookup();
    if (whole) return askInRuns(whole, batch);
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
    const { release } = this;
    this.lookup = this.whole = this.release = undefined;
    release?.();
  }

  /** @internal */
  [INSPECT](): string {
    const { kind, bytes } = this.info;
    return `FilterFile { kind: ${kind}, bytes: ${bytes} }`;
  }

  /** @internal */
  protected openLookup(): Lookup {
    if (!this.lookup) throw closedError(this.name);
    return this.lookup;
  }

  /** @internal */
  private hasInPages(key: Key): boolean {
    const lookup = this.openLookup();
    this.whole = lookup.whole;
    xxh64Hasher().hashInto(key, this.info.seed | 0, 0, hash);
    return lookup.has(hash[0], hash[1]);
  }

  /** @internal */
  private answersTo(hashes: Results<Int32Array>, keys: number): Uint8Array {
    const answers = new Uint8Array(keys);
    runNow(this.openLookup().answer(hashes.reserve(2 * keys), answers));
    return answers;
  }
}
