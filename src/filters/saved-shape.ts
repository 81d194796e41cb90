// The header of a plain or counting filter: its shape, and then its target if it has one.
import type { Codec, Contents, Section } from '../format/codec';
import { HeaderFields, impossibleHeader, isCount, Kind } from '../format/header';
import { CACHE_LINE_BITS, MAX_VISITS_PER_KEY, MAX_PROBES_PER_VISIT } from '../kernel/abi/memory-map';
import type { Layout } from '../kernel/probing/layout';
import { FilterStore } from './filter-store';
import type { Target } from './fullness';
import { MAX_FILTER_BITS } from './plan';
import type { Shape } from './shape';

/** The most hashes of a textbook filter. A rate of 1e-15 takes 50. */
export const MAX_HASHES = 1024;

/** How many parameters `headerFieldsOf` gives. */
export const PARAMETER_COUNT = 7;

/** A layout's number in the header is its index plus one. */
const LAYOUTS = ['paged', 'textbook'] as const;

export function headerFieldsOf(kind: Kind, shape: Shape, target: Target | undefined): HeaderFields {
  const { layout, bits, visitsPerKey, probesPerVisit, seed } = shape;
  const { capacity = 0, errorRate = 0, overfill = false } = target ?? {};
  const parameters = [LAYOUTS.indexOf(layout) + 1, bits, visitsPerKey, probesPerVisit, capacity, errorRate, +overfill];
  return { kind, seed, parameters };
}

export function contentsOf(kind: Kind, store: FilterStore): Contents {
  return { ...headerFieldsOf(kind, store.shape, store.target), sections: [store] };
}

/** Whether a filter can have this shape. */
export function isPossible({ layout, bits, visitsPerKey, probesPerVisit }: Shape): boolean {
  const possibleProbes =
    layout === 'paged'
      ? bits % CACHE_LINE_BITS === 0 &&
        isCount(visitsPerKey, MAX_VISITS_PER_KEY) &&
        isCount(probesPerVisit, MAX_PROBES_PER_VISIT)
      : layout === 'textbook' && isCount(visitsPerKey, MAX_HASHES) && probesPerVisit === 1;
  return possibleProbes && isCount(bits, MAX_FILTER_BITS);
}

/** Undefined for a textbook filter, and for one that was first saved in format 1. */
export function targetInHeader(header: HeaderFields): Target | undefined {
  const [layout, , , , capacity, errorRate = 0, overfill = 0, ...unused] = header.parameters;
  const absent = capacity === 0 && errorRate === 0 && overfill === 0;
  const possible = LAYOUTS[layout - 1] === 'paged' && isCount(capacity) && errorRate > 0 && errorRate < 1;
  if (!(absent || possible) || !(overfill === 0 || overfill === 1) || unused.length > 0) throw impossibleHeader(header);
  return absent ? undefined : { capacity, errorRate, overfill: overfill === 1 };
}

export function shapeInHeader(header: HeaderFields): Shape {
  const [layout, bits, visitsPerKey, probesPerVisit] = header.parameters;
  const shape = { layout: LAYOUTS[layout - 1], bits, visitsPerKey, probesPerVisit, seed: header.seed };
  if (!isPossible(shape)) throw impossibleHeader(header);
  targetInHeader(header);
  return shape;
}

export function sectionOf(layout: Layout, shape: Shape): Section<FilterStore> {
  return { bits: shape.bits * layout.cells.bits, allocate: (backend) => new FilterStore(layout, shape, backend) };
}

export type FilterCodec<T> = Codec<T, FilterStore>;
