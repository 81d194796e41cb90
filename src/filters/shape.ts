import { Header, HeaderFields, impossibleHeader } from '../format/header';
import { LINE_BITS, MAX_LINES_PER_KEY, MAX_PROBES_PER_LINE } from '../kernel/abi/memory-map';
import type { Geometry } from '../kernel/segment';
import { chanceOfSetting, pagedErrorRate } from './error-model';
import { MAX_FILTER_BITS } from './plan';

/** The most hashes of a textbook filter. A rate of 1e-15 takes 50. */
export const MAX_HASHES = 1024;

/** A layout's number in the header is its index plus one. */
const LAYOUTS = ['paged', 'textbook'] as const;

/** Filters of equal shape give a key the same bits. */
export interface Shape extends Geometry {
  readonly seed: number;
}

export function shapeOf({ layout, bits, linesPerKey, probesPerLine }: Geometry, seed: number): Shape {
  return { layout, bits, linesPerKey, probesPerLine, seed };
}

export function byteLengthOf({ bits }: Geometry): number {
  return Math.ceil(bits / 8);
}

/** Tells everything about a shape, so two are equal when their descriptions are. */
export function describeShape({ layout, bits, linesPerKey, probesPerLine, seed }: Shape): string {
  return `${bits} ${layout} bits, ${linesPerKey}×${probesPerLine} hashes, seed ${seed}`;
}

export function checkSameShape(a: Shape, b: Shape): void {
  if (describeShape(a) === describeShape(b)) return;
  throw new RangeError(
    `filters must have the same shape and seed, got (${describeShape(a)}) and (${describeShape(b)})`
  );
}

export function headerFieldsOf(shape: Shape): HeaderFields {
  const parameters = [LAYOUTS.indexOf(shape.layout) + 1, shape.bits, shape.linesPerKey, shape.probesPerLine];
  return { kind: 'BloomFilter', seed: shape.seed, parameters, payloadBytes: byteLengthOf(shape) };
}

function isCount(value: number, max: number): boolean {
  return Number.isInteger(value) && value >= 1 && value <= max;
}

/** The shape in a header, whose payload has `cellBits` bits for each bit of a plain filter. */
export function shapeInHeader(header: Header, cellBits = 1): Shape {
  const [layoutNumber, bits, linesPerKey, probesPerLine, unused] = header.parameters;
  const layout = LAYOUTS[layoutNumber - 1];
  const validProbes =
    layout === 'paged'
      ? bits % LINE_BITS === 0 && isCount(linesPerKey, MAX_LINES_PER_KEY) && isCount(probesPerLine, MAX_PROBES_PER_LINE)
      : layout === 'textbook' && isCount(linesPerKey, MAX_HASHES) && probesPerLine === 1;
  const validSize = isCount(bits, MAX_FILTER_BITS) && header.payloadBytes === Math.ceil((bits * cellBits) / 8);
  if (!validProbes || !validSize || unused !== 0) throw impossibleHeader(header);
  return shapeOf({ layout, bits, linesPerKey, probesPerLine }, header.seed);
}

/** How many distinct keys most likely set `setBits` bits. Finite even when every bit is set. */
export function estimateSize(geometry: Geometry, setBits: number): number {
  const fill = Math.min(setBits, geometry.bits - 0.5) / geometry.bits;
  return setBits && Math.max(1, Math.round(Math.log1p(-fill) / Math.log1p(-chanceOfSetting(geometry))));
}

export function estimateErrorRate(geometry: Geometry, setBits: number): number {
  const { layout, bits, linesPerKey } = geometry;
  if (layout === 'textbook' || setBits === 0 || setBits === bits) return (setBits / bits) ** linesPerKey;
  return pagedErrorRate(geometry, estimateSize(geometry, setBits));
}
