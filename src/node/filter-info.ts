import { byteLengthOf, estimateErrorRate, estimateSize, Shape } from '../bloom/shape';
import { HEADER_BYTES } from '../format/header';
import { savedLength } from '../format/pages';

/** What a filter file's header tells. */
export interface FilterInfo {
  layout: 'paged' | 'textbook';
  bits: number;
  /** How many bits a key sets. */
  hashes: number;
  seed: number;
  /** The memory that the bits take. */
  bytes: number;
  fileBytes: number;
}

/** What is known once every page has been seen. */
export interface FilterStats extends FilterInfo {
  setBits: number;
  /** About how many distinct keys it holds. */
  estimatedSize: number;
  /** How often it now says "present" for an absent key. */
  estimatedErrorRate: number;
}

export function fileBytesOf(bytes: number): number {
  return HEADER_BYTES + savedLength(bytes);
}

export function infoOf(shape: Shape): FilterInfo {
  const { layout, bits, linesPerKey, probesPerLine, seed } = shape;
  const bytes = byteLengthOf(shape);
  return { layout, bits, hashes: linesPerKey * probesPerLine, seed, bytes, fileBytes: fileBytesOf(bytes) };
}

export function statsOf(shape: Shape, setBits: number): FilterStats {
  return {
    ...infoOf(shape),
    setBits,
    estimatedSize: estimateSize(shape, setBits),
    estimatedErrorRate: estimateErrorRate(shape, setBits),
  };
}
