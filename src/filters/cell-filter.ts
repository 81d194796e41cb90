import { Filter } from './filter';
import { typeError } from '../check';
import { ADD, TEST } from '../kernel/abi/actions';
import type { Block } from '../kernel/memory/block';
import type { Cells } from '../kernel/cells';
import type { Hasher } from '../kernel/hashing/hasher';
import { AND, OR } from '../kernel/abi/memory-map';
import { blocksEqual } from '../kernel/memory/words';

/** What filters do alike when they are one fixed array of bits or counters. */
export abstract class CellFilter extends Filter {
  /** @internal */
  protected readonly cells: Cells;

  /** @internal */
  protected constructor(hasher: Hasher, seed: number, cells: Cells) {
    super(hasher, seed);
    this.cells = cells;
  }

  /** The number of bits, or of counters in a counting filter. */
  get bits(): number {
    return this.cells.geometry.bits;
  }

  /** How many of them a key has. */
  get hashes(): number {
    return this.cells.geometry.linesPerKey * this.cells.geometry.probesPerLine;
  }

  /** The memory that they take. */
  get byteLength(): number {
    return this.cells.byteLength;
  }

  /** Adds every key of another filter, which must have been made with the same options. */
  merge(other: this): this {
    return this.combine(OR, this.matching(other));
  }

  /** A new filter with the keys of both. */
  union(other: this): this {
    const source = this.matching(other);
    return this.clone().combine(OR, source);
  }

  /** A new filter with the keys that are in both. It errs more than one built from just those keys. */
  intersection(other: this): this {
    const source = this.matching(other);
    return this.clone().combine(AND, source);
  }

  /** Removes every key. */
  clear(): void {
    for (const part of this.cells.parts) part.fill(0);
  }

  /** An independent copy. */
  clone(): this {
    const copy = this.emptyCopy();
    copy.cells.parts.forEach((part, i) => part.set(this.cells.parts[i]));
    return copy as this;
  }

  /** Whether the other filter has the same shape and contents. */
  equals(other: this): boolean {
    return this.hasShapeOf(other) && this.cells.blocks.every((block, i) => blocksEqual(block, other.cells.blocks[i]));
  }

  /** About how many distinct keys it holds, judging by how full it is. */
  abstract estimateSize(): number;

  /** The error rate now, judging by how full it is. It nears 1 in an overfilled filter. */
  abstract estimateErrorRate(): number;

  /**
   * The name of the class, which a minifier would take from the class itself.
   * @internal
   */
  protected abstract get kind(): string;

  /**
   * Tells all that decides which cells a key has.
   * @internal
   */
  protected abstract describeShape(): string;

  /** @internal */
  protected abstract emptyCopy(): CellFilter;

  /** @internal */
  protected abstract combineBlocks(operation: number, target: Block, source: Block): void;

  /** @internal */
  protected probeRun(count: number, write: boolean): void {
    this.cells.probeRun(write ? ADD : TEST, count);
  }

  private hasShapeOf(other: this): boolean {
    if (!(other instanceof CellFilter) || other.kind !== this.kind) throw typeError('other', `a ${this.kind}`, other);
    return other.describeShape() === this.describeShape();
  }

  private matching(other: this): this {
    if (this.hasShapeOf(other)) return other;
    throw new RangeError(
      `filters must have the same shape, got (${this.describeShape()}) and (${other.describeShape()})`
    );
  }

  private combine(operation: number, other: this): this {
    this.cells.blocks.forEach((block, i) => this.combineBlocks(operation, block, other.cells.blocks[i]));
    return this;
  }
}
