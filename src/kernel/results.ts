type Result = Uint8Array | Int32Array;

/** Copies the first `count` values of `source` to `target`, from index `at` on. */
export function copyValues<T extends Result>(source: T, count: number, target: T, at: number): void {
  // Making a view costs more than a short loop.
  if (count > 32) target.set(count === source.length ? source : source.subarray(0, count), at);
  else for (let i = 0; i < count; i++) target[at + i] = source[i];
}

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
    copyValues(source, count, this.reserve(at + count), at);
  }

  finish(length: number): T {
    const array = this.reserve(length);
    return array.length === length ? array : (array.slice(0, length) as T);
  }
}
