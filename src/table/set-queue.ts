import { recordWords } from './chunk';
import { Entries, MAX_ENTRIES, numberTag } from './entries';
import { NUMBER } from '../kernel/keys/exact-form';

/** An index with fewer entries stays in the caches, where a queue gains nothing. */
export const QUEUE_FROM = 2 ** 16;
const LENGTH = 64;

/**
 * Delays consecutive `set` calls with number keys and values, so that their slots can be fetched from memory together.
 * This is safe because `set` returns nothing that depends on the table, and every other call flushes the queue first.
 */
export class SetQueue<V> {
  count = 0;
  private readonly keys = new Float64Array(LENGTH);
  private readonly values = new Float64Array(LENGTH);
  private readonly hashes = new Int32Array(LENGTH);

  constructor(private readonly entries: Entries<V>) {}

  /**
   * Queues a `set`. Returns false instead if flushing a full queue might allocate memory, since `flush` must not fail.
   */
  offer(key: number, value: number): boolean {
    const { count, entries } = this;
    if (count === 0 && !this.fits()) return false;
    this.hashes[count] = entries.hashNumber(numberTag(key), key | 0);
    this.keys[count] = key;
    this.values[count] = value;
    if (++this.count === LENGTH) this.flush();
    return true;
  }

  flush(): void {
    const { count, entries, keys, values, hashes } = this;
    entries.numbers.prefetch(hashes, 0, count);
    for (let i = 0; i < count; i++) entries.setNumber(keys[i], values[i] as unknown as V);
    this.count = 0;
  }

  private fits(): boolean {
    const { numbers, log, size } = this.entries;
    return numbers.room >= LENGTH && log.room >= LENGTH * recordWords(NUMBER) && size + LENGTH <= MAX_ENTRIES;
  }
}
