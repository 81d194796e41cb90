// What files, streams and the command line need to know of a kind of filter, beyond how to load it. A kind's
// class does not refer to this, so a bundle that only uses the class does not carry it.
import type { Codec } from '../format/codec';
import type { HeaderFields } from '../format/header';
import { CACHE_LINE_BITS, PAGE_BYTES } from '../kernel/abi/memory-map';
import { pageOf, spread } from '../kernel/js/layout';
import type { Layout, StorePlan } from '../kernel/probing/layout';
import type { Store } from '../kernel/probing/store';
import { storePlanOf } from './filter-store';
import type { ReadableFilter } from './readable-filter';
import { shapeInHeader, targetInHeader } from './saved-shape';
import { estimateErrorRate, estimateSize, Shape } from './shape';

/** What a saved filter's header tells. */
export interface FilterFacts {
  /** Where a key's cells are: `'paged'` if the filter was sized by capacity, `'textbook'` if by bits and hashes. */
  layout: string;
  /** The number of bits, or of counters in a counting filter. */
  bits: number;
  /** How many of them a key has. For a filter of several stages, in the last. */
  hashes: number;
  /** How many keys it was made for, if the data tells. */
  capacity?: number;
  /** The error rate that it was made for, if the data tells. */
  errorRate?: number;
  /** Whether it goes on taking keys when it is full, for the kinds that have this option. */
  overfill?: boolean;
  /** For how many milliseconds it keeps a key, if it forgets by time. */
  ttl?: number;
}

/** What is known once every page has been seen. */
export interface FilterEstimates {
  /** About how many distinct keys it holds. */
  estimatedSize: number;
  /** How often it now says "present" for an absent key. */
  estimatedErrorRate: number;
}

/**
 * How to look a key up in one section of a file, without loading all of it.
 * @internal
 */
export interface SectionLookup {
  readonly plan: StorePlan;
  /** How many pages a key needs, at most. */
  readonly pagesPerKey: number;
  /**
   * Whether those pages can be in different tiles. If so, the key is present only if every window that holds some
   * agrees.
   */
  readonly scattered: boolean;
  /**
   * The number, within the section, of the key's page `index`. A number past the section's end means that none is
   * needed. Unless the pages are `scattered`, `store` must already hold the key's earlier pages, which may decide this
   * one.
   */
  pageOf(low: number, high: number, index: number, store: Store): number;
  /** For a section whose keys expire: brings the store that holds its pages up to the present. Call it before probing. */
  refresh?(store: Store): void;
}

/** @internal */
export interface FilterKind {
  readonly codec: Codec<ReadableFilter>;
  /** For a kind whose keys expire: the codec of filters that tell the time by `now`. */
  codecWithClock?(now: () => number): Codec<ReadableFilter>;
  /** One for each section. A key is present if any section has it. */
  lookupsOf(header: HeaderFields, now?: () => number): SectionLookup[];
  factsOf(header: HeaderFields): FilterFacts;
  /** `cellsInUse` has, for each section, how many of its cells are above zero. */
  estimatesOf(header: HeaderFields, cellsInUse: readonly number[]): FilterEstimates;
}

/**
 * A paged filter has all of a key's cells in one tile (see `StorePlan.tileBytes`). In a textbook filter, each may be in
 * a different page.
 *
 * @internal
 */
export function lookupOfShape(layout: Layout, shape: Shape): SectionLookup {
  const { bits, visitsPerKey } = shape;
  const plan = storePlanOf(layout, shape);
  if (shape.layout === 'textbook') {
    const pageOfBit = (low: number, high: number, index: number): number =>
      Math.floor(spread(low, high, index, bits) / (8 * PAGE_BYTES));
    return { plan, pagesPerKey: visitsPerKey, scattered: true, pageOf: pageOfBit };
  }
  const tilePages = layout.cells.bits;
  const lines = bits / CACHE_LINE_BITS;
  return {
    plan,
    pagesPerKey: tilePages,
    scattered: false,
    pageOf: (_, high, i) => tilePages * pageOf(high, lines) + i,
  };
}

/**
 * The kind of a filter that is one store with one shape.
 * @internal
 */
export function singleStoreKind(codec: FilterKind['codec'], layoutOf: (shape: Shape) => Layout): FilterKind {
  return {
    codec,
    lookupsOf(header) {
      const shape = shapeInHeader(header);
      return [lookupOfShape(layoutOf(shape), shape)];
    },
    factsOf(header) {
      const { layout, bits, visitsPerKey, probesPerVisit } = shapeInHeader(header);
      return { layout, bits, hashes: visitsPerKey * probesPerVisit, ...targetInHeader(header) };
    },
    estimatesOf(header, [inUse]) {
      const shape = shapeInHeader(header);
      return { estimatedSize: estimateSize(shape, inUse), estimatedErrorRate: estimateErrorRate(shape, inUse) };
    },
  };
}
