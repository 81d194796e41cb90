/** A key, with one character for each byte so that strings compare as the bytes do, and how often it came. */
export interface RankedKey {
  readonly key: string;
  readonly count: number;
}

/** The `n` most frequent, with ties in byte order. */
export function mostFrequent(keys: RankedKey[], n: number): RankedKey[] {
  return keys.sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1)).slice(0, n);
}

/** Keeps the most frequent of the distinct keys that it is offered. */
export class TopKeys {
  private keys: RankedKey[] = [];
  /** The last of the best `n`, as of the latest pruning. Only a key that beats it is copied. */
  private bar: RankedKey = { key: '', count: 0 };

  constructor(private readonly n: number) {}

  /** No key that came less often can be among the best. */
  get minCount(): number {
    return this.bar.count;
  }

  offer(count: number, text: DataView, start: number, length: number): void {
    if (count < this.bar.count || (count === this.bar.count && !this.precedesBar(text, start, length))) return;
    const key = Buffer.from(text.buffer, text.byteOffset + start, length).toString('latin1');
    if (this.keys.push({ key, count }) < 2 * this.n) return;
    this.keys = this.best();
    this.bar = this.keys[this.n - 1];
  }

  best(): RankedKey[] {
    return mostFrequent(this.keys, this.n);
  }

  private precedesBar(text: DataView, start: number, length: number): boolean {
    const { key } = this.bar;
    for (let i = 0; i < length && i < key.length; i++) {
      const difference = text.getUint8(start + i) - key.charCodeAt(i);
      if (difference !== 0) return difference < 0;
    }
    return length < key.length;
  }
}
