import { hide } from '../../hide';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { Batch, forEachList, hashBatch, knownLength } from '../../kernel/keys/batch';
import type { Key } from '../../kernel/keys/keys';
import { hashText, LineOptions } from '../../kernel/keys/lines';
import { Results } from '../../kernel/results';
import { DiskTask } from '../io/disk-task';
import { Job } from '../io/job';
import { inTurn } from '../io/queue';
import type { FilterAdder } from './filter-adder';
import { FilterFile } from './filter-file';
import { infoOf } from './filter-info';

const hash = /* @__PURE__ */ new Int32Array(2);

/**
 * The file of a `BloomFilter` that is open for adding as well. A key is present on this handle as soon as it is added,
 * and safe on the disk after `flush` or `close`.
 */
export class WritableFilterFile extends FilterFile {
  /** @internal */
  private adder!: FilterAdder | undefined;
  /** @internal */
  private readonly path!: string;
  /**
   * Why `close` could not save, if it could not.
   * @internal
   */
  private failure!: unknown;

  /** @internal */
  constructor(adder: FilterAdder) {
    const { file, pages } = adder;
    super(file.name, infoOf(file.reader), pages, () => file.release());
    hide(this, { adder, path: file.path, failure: undefined });
  }

  /**
   * Adds a key. Returns true if it was new, and false if `has` would already have said true.
   * @throws RangeError if the key is new and the filter is full. What the filter holds is kept.
   * @example if (seen.add(url)) queue.push(url);
   */
  add(key: Key): boolean {
    xxh64Hasher().hashInto(key, this.info.seed | 0, 0, hash);
    return this.openAdder().addOne(hash[0], hash[1]);
  }

  /**
   * Adds every key, and returns how many were new.
   * @throws If a key is invalid or the filter fills up. Keys before that one may have been added.
   */
  addMany(batch: Batch): number {
    return this.addHashesOf((collect) => this.hashKeys(batch, collect));
  }

  /**
   * Adds every key, and gives one answer a key, in order: 1 if it was new, else 0.
   * @throws If a key is invalid or the filter fills up. The error's `added` then has the answers as far as it got.
   */
  addEach(batch: Batch): Uint8Array {
    const results = new Results(Uint8Array, knownLength(batch));
    let keys = 0;
    const keep = (present: Uint8Array): void => {
      const answers = results.reserve(keys + present.length);
      for (let i = 0; i < present.length; i++) answers[keys++] = present[i] ^ 1;
    };
    try {
      this.addHashesOf((collect) => this.hashKeys(batch, collect), keep);
    } catch (error) {
      // These keys are now stored and will never be reported as new again, so the error carries the answers.
      if (error instanceof Error)
        Reflect.defineProperty(error, 'added', { value: results.finish(keys), configurable: true });
      throw error;
    }
    return results.finish(keys);
  }

  /**
   * Adds each line of text as a key, and returns how many were new. Empty lines are skipped.
   * @param bytes Whole lines, in UTF-8 unless `options.encoding` names another.
   */
  addLines(bytes: Uint8Array | ArrayBuffer, options?: LineOptions): number {
    return this.addHashesOf(({ put }) =>
      hashText(xxh64Hasher(), bytes, options, this.info.seed, (count, _line, _offset, run) => put(run.hashes, count))
    );
  }

  /**
   * Puts every key that has been added on the disk. Once it resolves, no kill or power cut loses one of them.
   * @throws If the disk is full, or the file has been replaced. The keys stay on this handle for another try.
   * @example
   * seen.addMany(urls);
   * await seen.flush();
   */
  async flush(): Promise<void> {
    this.openAdder();
    const job = new Job({}, []);
    await inTurn(job, { writes: this.path }, async () => {
      // If `close` came first, it has already saved the keys or failed to.
      if (this.failure) throw this.failure;
      await this.adder?.saveInBackground(() => job.advance(0));
    });
  }

  /**
   * Flushes, blocking until that is done, and closes the file so that another writer may open it.
   * @throws If the keys could not be saved. The file is closed all the same, and has the keys of every earlier flush.
   */
  override close(): void {
    const { adder } = this;
    this.adder = undefined;
    try {
      if (adder) new DiskTask(adder.finish()).finishNow();
    } catch (error) {
      throw (this.failure = error);
    } finally {
      super.close();
    }
  }

  /** @internal */
  private openAdder(): FilterAdder {
    this.openLookup();
    return this.adder as FilterAdder;
  }

  /** @internal */
  private hashKeys(batch: Batch, { put, addIfMany }: Collector): void {
    forEachList(batch, (keys) => {
      hashBatch(xxh64Hasher(), keys as Batch, this.info.seed | 0, 0, (count, _, digests) => put(digests, count));
      addIfMany();
    });
  }

  /**
   * Collects the hashes first, and then adds them. Adding may read a page, which hashes, and the visitor of a batch
   * must not hash.
   *
   * @internal
   */
  private addHashesOf(hashAll: (collect: Collector) => unknown, onAnswers?: (present: Uint8Array) => void): number {
    const { batchKeys } = this.openAdder();
    const hashes = new Results(Int32Array, 0);
    let collected = 0;
    let newKeys = 0;
    const addCollected = (): void => {
      const adder = this.openAdder();
      const before = adder.added;
      const present = new Uint8Array(collected);
      collected = 0;
      try {
        new DiskTask(adder.addAll(hashes.reserve(0), present)).finishNow();
      } finally {
        onAnswers?.(present);
      }
      newKeys += adder.added - before;
    };
    try {
      hashAll({
        put: (digests, count) => hashes.put(digests, 2 * count, 2 * ((collected += count) - count)),
        addIfMany: () => collected >= batchKeys && addCollected(),
      });
    } finally {
      // This also runs if an iterator throws, since its owner will assume that the keys it yielded were added.
      addCollected();
    }
    return newKeys;
  }
}

/** @internal */
interface Collector {
  put(digests: Int32Array, count: number): void;
  /** Adds the collected hashes if there are enough. Call it only while nothing is being hashed. */
  addIfMany(): void;
}
