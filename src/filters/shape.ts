import { pageCountOf } from '../format/pages';
import type { Geometry } from '../kernel/probing/layout';
import { chanceOfSetting, pagedErrorRate } from './error-model';

/** Filters of equal shape give a key the same bits. */
export interface Shape extends Geometry {
  readonly seed: number;
}

export function shapeOf({ layout, bits, visitsPerKey, probesPerVisit }: Geometry, seed: number): Shape {
  return { layout, bits, visitsPerKey, probesPerVisit, seed };
}

export function byteLengthOf({ bits }: Geometry): number {
  return Math.ceil(bits / 8);
}

export function pageCountOfShape(geometry: Geometry): number {
  return pageCountOf(byteLengthOf(geometry));
}

/** Describes everything about a shape, so two shapes are equal when their descriptions are. */
export function describeShape({ layout, bits, visitsPerKey, probesPerVisit, seed }: Shape): string {
  return `${bits} ${layout} bits, ${visitsPerKey}×${probesPerVisit} hashes, seed ${seed}`;
}

/** How many distinct keys most likely set `setBits` bits. Finite even when every bit is set. */
export function estimateSize(geometry: Geometry, setBits: number): number {
  const fill = Math.min(setBits, geometry.bits - 0.5) / geometry.bits;
  return setBits && Math.max(1, Math.round(Math.log1p(-fill) / Math.log1p(-chanceOfSetting(geometry))));
}

export function estimateErrorRate(geometry: Geometry, setBits: number): number {
  const { layout, bits, visitsPerKey } = geometry;
  if (layout === 'textbook' || setBits === 0 || setBits === bits) return (setBits / bits) ** visitsPerKey;
  return pagedErrorRate(geometry, estimateSize(geometry, setBits));
}
