type Result = Uint8Array | Int32Array;

/** Collects one result a key in a typed array, which doubles when the number of keys was not known. */
export class Results<T extends Result> {
  private array: T;

  constructor(private readonly Type: new (length: number) => T, expected: number) {
    this.array = new Type(expected);
  }

  /** The array, with room for at least `length` results. */
  reserve(length: number): T {
    if (length > this.array.length) {
      const grown = new this.Type(Math.max(length, 2 * this.array.length));
      grown.set(this.array);
      this.array = grown;
    }
    return this.array;
  }

  /** Stores the first `count` values of `source` from index `at` on. */
  put(source: T, count: number, at: number): void {
    const array = this.reserve(at + count);
    // Making a view costs more than a short loop.
    if (count > 32) array.set(source.subarray(0, count), at);
    else for (let i = 0; i < count; i++) array[at + i] = source[i];
  }

  finish(length: number): T {
    const array = this.reserve(length);
    return array.length === length ? array : (array.slice(0, length) as T);
  }
}
