/** A `Map` throws at 2^24 entries, and counts deleted ones until they are half of those. */
const MAP_ENTRIES = 2 ** 23;

/** A `Map` from values to numbers that spills into further ones, and so has no limit on its size. */
export class WideMap {
  private readonly map = new Map<unknown, number>();
  private spill: WideMap | undefined = undefined;

  get(key: unknown): number | undefined {
    return this.map.get(key) ?? this.spill?.get(key);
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

  delete(key: unknown): void {
    if (!this.map.delete(key)) this.spill?.delete(key);
  }
}
