// How large a binary fuse filter is for a number of keys and an error rate.
import { numberError } from '../../check';
import { SLOTS_PER_KEY } from '../../kernel/abi/fuse';
import { FuseGeometry, shardBytesOf } from '../../kernel/fuse/shard';

export const MIN_FUSE_RATE = 1e-9;
export const MAX_FUSE_RATE = 0.5;
/** The format has room for a little over this many. */
export const MAX_FUSE_KEYS = 1e12;
export const MAX_SLOT_BITS = 32;
/** The offsets of a key's slots in their segments are cut from 11 bits of its hash each. */
export const MAX_SEGMENT_LENGTH = 2048;

/**
 * With the margin below, this keeps a shard under 2^19 keys. Larger shards would save under 1% and cost more to build.
 */
const MAX_MEAN_SHARD_KEYS = 519_000;
/** A shard has room for this many standard deviations over the mean. One shard in a billion needs more. */
const SHARD_MARGIN = 6;
/**
 * Collisions of 64-bit hashes may raise the rate to this multiple of the one asked for. Past that, slots get one more
 * bit.
 */
const COLLISION_ALLOWANCE = 1.01;

/** All that is decided before a filter is built. */
export interface FusePlan extends FuseGeometry {
  /** The number of distinct keys. */
  readonly size: number;
  /** As it was asked for. */
  readonly errorRate: number;
}

export function checkFuseRate(errorRate: unknown): number {
  if (typeof errorRate === 'number' && errorRate >= MIN_FUSE_RATE && errorRate <= MAX_FUSE_RATE) return errorRate;
  throw numberError('errorRate', `a number from ${MIN_FUSE_RATE} to ${MAX_FUSE_RATE}`, errorRate);
}

/** An absent key passes if its fingerprint fits by chance, or if it has the same hash as a key that is present. */
export function expectedRate({ size, slotBits }: Pick<FusePlan, 'size' | 'slotBits'>): number {
  return size && 2 ** -slotBits + size / 2 ** 64;
}

function slotBitsFor(size: number, errorRate: number): number {
  for (let slotBits = 1; slotBits <= MAX_SLOT_BITS; slotBits++) {
    const enough = errorRate * 2 ** slotBits >= 1;
    if (enough && expectedRate({ size, slotBits }) <= errorRate * COLLISION_ALLOWANCE) return slotBits;
  }
  throw new RangeError(`${size} keys are too many for an error rate of ${errorRate}: their 64-bit hashes collide`);
}

export function countShards(size: number): number {
  return Math.max(1, Math.ceil(size / MAX_MEAN_SHARD_KEYS));
}

/** The most keys that a shard is given. */
export function shardCapacity({ size, shards }: Pick<FusePlan, 'size' | 'shards'>): number {
  const mean = size / shards;
  return shards === 1 ? size : Math.ceil(mean + SHARD_MARGIN * Math.sqrt(mean));
}

/** The two formulas, for the length of a segment and the slots a key, are Graf and Lemire's for four slots. */
export function planFuse(size: number, errorRate: number): FusePlan {
  const slotBits = slotBitsFor(size, checkFuseRate(errorRate));
  const shards = countShards(size);
  const keys = Math.max(2, shardCapacity({ size, shards }));
  const segmentLength = 2 ** Math.floor(Math.log(keys) / Math.log(2.91) - 0.5);
  const slots = keys * (0.77 + (0.305 * Math.log(600_000)) / Math.log(keys));
  const segments = Math.ceil(slots / segmentLength) - (SLOTS_PER_KEY - 1);
  return { size, errorRate, slotBits, shards, segmentLength, segments };
}

export function byteLengthOfFuse(geometry: FuseGeometry): number {
  return geometry.shards * shardBytesOf(geometry);
}
