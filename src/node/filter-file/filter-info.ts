import { byteLengthOf, estimateErrorRate, estimateSize, Shape } from '../../filters/shape';
import { HEADER_BYTES } from '../../format/header';
import { savedLength } from '../../format/pages';

/** What a filter file's header tells. */
export interface FilterInfo {
  /** Paged if it was sized by capacity, and textbook if by bits and hashes. */
  layout: 'paged' | 'textbook';
  /** The number of bits. */
  bits: number;
  /** How many bits a key sets. */
  hashes: number;
  /** The seed of the hash. */
  seed: number;
  /** The memory that the bits take. */
  bytes: number;
  /** The length of the file. */
  fileBytes: number;
}

/** What is known once every page has been seen. */
export interface FilterStats extends FilterInfo {
  /** How many bits are set. */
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
