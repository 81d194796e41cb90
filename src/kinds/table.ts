// The table of everything that is saved in bitloom's format. A new kind needs one line here.
import { BitArray } from '../bit-array/bit-array';
import { bitArrayCodec } from '../bit-array/codec';
import { BLOOM_KIND } from '../filters/bloom/kind';
import { COUNTING_KIND } from '../filters/counting/kind';
import { FUSE_KIND } from '../filters/fuse/kind';
import type { FilterKind } from '../filters/kind';
import { ROLLING_KIND } from '../filters/rolling/kind';
import { SCALABLE_KIND } from '../filters/scalable/kind';
import type { Codec } from '../format/codec';
import type { HeaderFields } from '../format/header';

const FILTER_KINDS: readonly FilterKind[] = [BLOOM_KIND, COUNTING_KIND, SCALABLE_KIND, ROLLING_KIND, FUSE_KIND];

/** Undefined for a `BitArray`. */
export function filterKindOf({ kind }: HeaderFields): FilterKind | undefined {
  return FILTER_KINDS.find(({ codec }) => codec.kind === kind);
}

/** `now` is the clock of a filter whose keys expire. */
export function allCodecs(now?: () => number): Codec[] {
  const codecs = FILTER_KINDS.map(({ codec, codecWithClock }) => (now && codecWithClock?.(now)) ?? codec);
  return [...codecs, bitArrayCodec(BitArray)];
}
