import { lowestBit } from './ranges';

/** Walks the set bits, reading each word when it gets there. A generator would be several times slower. */
export class SetBits implements IterableIterator<number> {
  private at = -1;
  private word = 0;

  /** `array` is asked for its words at each step, since resizing replaces them. */
  constructor(private readonly array: { readonly words: Int32Array; readonly length: number }) {}

  next(): IteratorResult<number> {
    let { word, at } = this;
    if (word === 0) {
      const { words } = this.array;
      while (word === 0 && at + 1 < words.length) word = words[++at];
      this.at = at;
    }
    this.word = word & (word - 1);
    const index = at * 32 + lowestBit(word);
    const done = word === 0 || index >= this.array.length;
    // V8 avoids allocating the result only if it comes from a single object literal.
    return { value: done ? undefined : index, done } as IteratorResult<number>;
  }

  [Symbol.iterator](): this {
    return this;
  }
}
