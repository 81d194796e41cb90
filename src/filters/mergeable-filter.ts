import { typeError } from '../check';
import { AND, OR } from '../kernel/abi/memory-map';
import { Filter } from './filter';
import type { FilterStore } from './filter-store';
import { ENGINE } from './readable-filter';
import { describeShape, estimateErrorRate, estimateSize } from './shape';

/** A filter that is one fixed array of bits or counters, and so can be combined with another of its shape. */
export abstract class MergeableFilter extends Filter {
  /** @internal */
  declare readonly [ENGINE]: FilterStore;

  /** How many distinct keys it was made for. Undefined if it was sized another way, or loaded from data without it. */
  get capacity(): number | undefined {
    return this[ENGINE].target?.capacity;
  }

  /** The error rate that it was made for. Undefined where `capacity` is. */
  get errorRate(): number | undefined {
    return this[ENGINE].target?.errorRate;
  }

  /** The number of bits, or of counters in a counting filter. */
  get bits(): number {
    return this[ENGINE].shape.bits;
  }

  /** How many bits or counters a key sets. */
  get hashes(): number {
    return this[ENGINE].shape.visitsPerKey * this[ENGINE].shape.probesPerVisit;
  }

  /** The memory that the bits or counters take. */
  get byteLength(): number {
    return this[ENGINE].byteLength;
  }

  /**
   * Adds every key of another filter, which must have been made with the same options.
   * @throws RangeError if the shapes differ, or if this filter would be full. Neither filter is then changed.
   */
  merge(other: this): this {
    const source = this.matchingStore(other);
    this[ENGINE].checkRoomFor(source);
    this[ENGINE].combine(OR, source);
    return this;
  }

  /**
   * A new filter with the keys of both.
   * @throws As `merge` does.
   */
  union(other: this): this {
    this[ENGINE].checkRoomFor(this.matchingStore(other));
    return this.combined(OR, other);
  }

  /** A new filter with the keys that are in both. It has more false positives than one built from just those keys. */
  intersection(other: this): this {
    return this.combined(AND, other);
  }

  /** Removes every key. */
  clear(): void {
    this[ENGINE].clear();
  }

  /** An independent copy. */
  clone(): this {
    return this.around(this[ENGINE].clone()) as this;
  }

  /** Whether the other filter has the same shape, seed and contents. */
  equals(other: this): boolean {
    return this.hasShapeOf(other) && this[ENGINE].equals(other[ENGINE]);
  }

  /** About how many distinct keys it holds, judging by how full it is. */
  estimateSize(): number {
    return estimateSize(this[ENGINE].shape, this[ENGINE].count());
  }

  /** The error rate now, judging by how full it is. It nears 1 in an overfilled filter. */
  estimateErrorRate(): number {
    return estimateErrorRate(this[ENGINE].shape, this[ENGINE].count());
  }

  /**
   * The name of the class. `constructor.name` would not survive a minifier.
   *
   * @internal
   */
  protected abstract get kind(): string;

  /**
   * A filter like this one, made of another store.
   * @internal
   */
  protected abstract around(store: FilterStore): MergeableFilter;

  /**
   * Describes everything that decides which cells a key has.
   *
   * @internal
   */
  protected describeShape(): string {
    return describeShape(this[ENGINE].shape);
  }

  /** @internal */
  private hasShapeOf(other: this): boolean {
    const sameKind = other instanceof MergeableFilter && other.kind === this.kind;
    if (!sameKind) throw typeError('other', `a ${this.kind}`, other);
    return other.describeShape() === this.describeShape();
  }

  /** @internal */
  private matchingStore(other: this): FilterStore {
    if (this.hasShapeOf(other)) return other[ENGINE];
    throw new RangeError(
      `filters must have the same shape and seed, got (${this.describeShape()}) and (${other.describeShape()})`
    );
  }

  /** @internal */
  private combined(operation: number, other: this): this {
    const source = this.matchingStore(other);
    const result = this.clone();
    result[ENGINE].combine(operation, source);
    return result;
  }
}
