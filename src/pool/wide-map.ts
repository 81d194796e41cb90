export const ABSENT = -1;

/** A `Map` throws at 2^24 entries, and counts deleted ones until they are half of those. */
const MAP_ENTRIES = 2 ** 23;

/** A `Map` from values to positions that spills into further ones, and so has no limit on its size. */
export class WideMap {
  private readonly map = new Map<unknown, number>();
  private spill: WideMap | undefined = undefined;

  get(key: unknown): number {
    return this.map.get(key) ?? this.spill?.get(key) ?? ABSENT;
  }

  /** The key must be new. */
  add(key: unknown, value: number): void {
    if (this.map.size < MAP_ENTRIES) this.map.set(key, value);
    else (this.spill ??= new WideMap()).add(key, value);
  }

  /** The key must be present. */
  update(key: unknown, value: number): void {
    if (this.spill === undefined || this.map.has(key)) this.map.set(key, value);
    else this.spill.update(key, value);
  }

  /** Deletes a key, and returns what `get` would have. */
  take(key: unknown): number {
    const value = this.map.get(key);
    if (value === undefined) return this.spill?.take(key) ?? ABSENT;
    this.map.delete(key);
    return value;
  }
}
