import { MAX_BLOCK_BYTES } from '../kernel/memory/block';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { Segment } from '../kernel/segment';
import { blocksEqual, combine, popcount } from '../kernel/memory/words';
import type { Workspace } from '../kernel/memory/workspace';
import { byteLengthOf, Shape } from './shape';

/** A run of a filter's pages, from `first` up to but not including `end`. */
export interface PageRange {
  readonly first: number;
  readonly end: number;
}

export function allPages(shape: Shape): PageRange {
  return { first: 0, end: Math.ceil(byteLengthOf(shape) / PAGE_BYTES) };
}

/**
 * The bits of a Bloom filter, or of a run of its pages, in as many segments as they need. Bits outside
 * the run count as set. Methods that take another `FilterBits` expect the same shape and pages.
 */
export class FilterBits {
  readonly segments: Segment[] = [];

  constructor(
    readonly shape: Shape,
    readonly scratch: Workspace,
    readonly pages: PageRange = allPages(shape),
    private readonly segmentPages: number = MAX_BLOCK_BYTES / PAGE_BYTES
  ) {
    const endByte = Math.min(byteLengthOf(shape), pages.end * PAGE_BYTES);
    for (let page = pages.first; page < pages.end; page += segmentPages) {
      const byteLength = Math.min(segmentPages * PAGE_BYTES, endByte - page * PAGE_BYTES);
      this.segments.push(new Segment(shape, page, byteLength, scratch));
    }
  }

  /** The bytes of each segment, in order. They are views, not copies. */
  get parts(): Uint8Array[] {
    return this.segments.map((segment) => segment.bytes);
  }

  testKey(low: number, high: number): number {
    const { segments } = this;
    let present = 1;
    for (let i = 0; i < segments.length; i++) present &= segments[i].kernel.testKey(low, high);
    return present;
  }

  setKey(low: number, high: number): number {
    const { segments } = this;
    let present = 1;
    for (let i = 0; i < segments.length; i++) present &= segments[i].kernel.setKey(low, high);
    return present;
  }

  /** Tests, or sets, the run of hashes in the scratch space. Its answers then say which were present. */
  probeRun(count: number, write: boolean): void {
    const { answers } = this.scratch;
    if (count > 32) answers.fill(1);
    else for (let i = 0; i < count; i++) answers[i] = 1;
    for (const segment of this.segments) segment.probeRun(count, write);
  }

  popcount(): number {
    return this.segments.reduce((sum, { block }) => sum + popcount(block), 0);
  }

  combine(operation: number, other: FilterBits): void {
    this.segments.forEach(({ block }, i) => combine(operation, block, other.segments[i].block));
  }

  equals(other: FilterBits): boolean {
    return this.segments.every(({ block }, i) => blocksEqual(block, other.segments[i].block));
  }

  clear(): void {
    for (const { bytes } of this.segments) bytes.fill(0);
  }

  clone(): FilterBits {
    const copy = new FilterBits(this.shape, this.scratch, this.pages, this.segmentPages);
    copy.segments.forEach(({ bytes }, i) => bytes.set(this.segments[i].bytes));
    return copy;
  }
}
