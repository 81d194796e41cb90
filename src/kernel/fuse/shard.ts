// A binary fuse filter is one or more shards of one shape. Each is a filter of its own, for its part of the hashes.
import { SEED_BYTES, SHARD_PADDING, SLOTS_PER_KEY } from '../abi/fuse';
import { PAGE_BYTES } from '../abi/memory-map';

/** All that decides how large a binary fuse filter is. */
export interface FuseGeometry {
  readonly shards: number;
  /** How many segments of a shard can be a key's first. Three more follow them. */
  readonly segments: number;
  /** The number of slots in a segment, a power of two. */
  readonly segmentLength: number;
  /** The size of a slot, and of a key's fingerprint. */
  readonly slotBits: number;
}

export function slotsInShard({ segments, segmentLength }: FuseGeometry): number {
  return (segments + SLOTS_PER_KEY - 1) * segmentLength;
}

/**
 * If there are several shards, each is padded to whole pages. Then any thread can write one, and a window can start at
 * one.
 */
export function shardBytesOf(geometry: FuseGeometry): number {
  const used = SEED_BYTES + Math.ceil((slotsInShard(geometry) * geometry.slotBits) / 8) + SHARD_PADDING;
  return geometry.shards === 1 ? used : Math.ceil(used / PAGE_BYTES) * PAGE_BYTES;
}

/** The geometry as both kernels take it. */
export function slotParameters({ segments, segmentLength, slotBits }: FuseGeometry): [number, number, number] {
  return [segments * segmentLength, segmentLength, slotBits];
}
