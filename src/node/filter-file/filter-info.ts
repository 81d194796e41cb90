import type { FilterEstimates, FilterFacts } from '../../filters/kind';
import { PARAMETER_COUNT } from '../../filters/saved-shape';
import type { HeaderFields, Kind } from '../../format/header';
import { savedLength } from '../../format/pages';
import { filterKindOf } from '../../kinds/table';

/** What a file's header tells. For a `BitArray`, `layout` is `'bits'` and `hashes` is 0. */
export interface FilterInfo extends FilterFacts {
  /** The class that loads it, such as `'BloomFilter'`. */
  kind: Kind;
  /** The version of the format: 2, or 1 for a file of release 0.1.0. */
  format: number;
  /** The seed of the hash. */
  seed: number;
  /** The memory that it takes when loaded. */
  bytes: number;
  /** The length of the file. */
  fileBytes: number;
  /** How many keys were added in place and still follow the pages, as hashes. Absent if there are none. */
  additions?: number;
}

/** What is known once every page has been seen. */
export interface FilterStats extends FilterInfo, FilterEstimates {
  /** How many bits are set, or counters above zero. */
  setBits: number;
}

/** @internal */
export interface FileOutline {
  readonly header: HeaderFields;
  readonly version: number;
  readonly byteLength: number;
  readonly fileBytes: number;
  readonly logEnd?: { readonly keys: number };
}

/**
 * The length of the file of a `BloomFilter` whose bits take `bytes` bytes.
 * @internal
 */
export function fileBytesOf(bytes: number): number {
  return savedLength(PARAMETER_COUNT, [bytes]);
}

/** @internal */
export function infoOf({ header, version, byteLength, fileBytes, logEnd }: FileOutline): FilterInfo {
  const facts = filterKindOf(header)?.factsOf(header) ?? { layout: 'bits', bits: header.parameters[0], hashes: 0 };
  const sizes = { bytes: byteLength, fileBytes, ...(logEnd?.keys && { additions: logEnd.keys }) };
  return { kind: header.kind, format: version, ...facts, seed: header.seed, ...sizes };
}

/**
 * `cellsInUse` has one count for each section.
 * @internal
 */
export function statsOf(outline: FileOutline, cellsInUse: readonly number[]): FilterStats {
  const { header } = outline;
  const setBits = cellsInUse.reduce((sum, count) => sum + count, 0);
  const estimates = filterKindOf(header)?.estimatesOf(header, cellsInUse);
  return { ...infoOf(outline), setBits, ...(estimates ?? { estimatedSize: setBits, estimatedErrorRate: 0 }) };
}
