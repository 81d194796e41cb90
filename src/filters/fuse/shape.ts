// The shape of a built binary fuse filter, for the engine and in a header. docs/binary-fuse-filter.md specifies it.
import { HeaderFields, impossibleHeader, isCount } from '../../format/header';
import { savedLength } from '../../format/pages';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { shardBytesOf, slotParameters, slotsInShard } from '../../kernel/fuse/shard';
import { HashSplitter } from '../../kernel/hashing/hash-splitter';
import { FuseKernel } from '../../kernel/js/fuse';
import type { StorePlan } from '../../kernel/probing/layout';
import { layoutOf } from '../../kernel/probing/layouts';
import { fuseBinary } from '../../kernel/wasm/binaries';
import { byteLengthOfFuse, FusePlan, MAX_FUSE_RATE, MAX_SEGMENT_LENGTH, MAX_SLOT_BITS, MIN_FUSE_RATE } from './sizing';

/**
 * The most shards, and the most slots in a shard. Up to here, multiplying by 32 bits of hash is exact in a JS number.
 */
const MAX_CHOICES = 2 ** 21;
const MAX_SALT = 2 ** 24;

const FUSE = /* @__PURE__ */ layoutOf(fuseBinary, FuseKernel);

/** The parameters of a header, in their order. */
const PARAMETERS = ['size', 'errorRate', 'slotBits', 'shards', 'segments', 'segmentLength', 'salt'] as const;

export interface FuseShape extends FusePlan {
  readonly seed: number;
  /**
   * Decides which shard a hash goes to. It starts at 0, and rises only if the filter cannot be built with that salt.
   */
  readonly salt: number;
}

export function splitterOf({ shards, salt }: FuseShape): HashSplitter {
  return HashSplitter.salted(shards, salt);
}

export function storePlanOfFuse(shape: FuseShape): StorePlan {
  const { parts, lowFactor, highFactor } = splitterOf(shape);
  const shardBytes = shardBytesOf(shape);
  return {
    layout: FUSE,
    cellCount: 8 * byteLengthOfFuse(shape),
    seed: shape.seed,
    parameters: [parts, lowFactor, highFactor, shardBytes, ...slotParameters(shape)],
    tileBytes: Math.ceil(shardBytes / PAGE_BYTES) * PAGE_BYTES,
  };
}

export function headerOfFuse(shape: FuseShape): HeaderFields {
  return { kind: 'BinaryFuseFilter', seed: shape.seed, parameters: PARAMETERS.map((name) => shape[name]) };
}

export function savedLengthOfFuse(plan: FusePlan): number {
  return savedLength(PARAMETERS.length, [byteLengthOfFuse(plan)]);
}

function isPossible(shape: FuseShape): boolean {
  const { size, errorRate, slotBits, shards, segments, segmentLength, salt } = shape;
  const slots = slotsInShard(shape);
  const isUpTo = (value: number, max: number): boolean => value === 0 || isCount(value, max);
  return (
    errorRate >= MIN_FUSE_RATE &&
    errorRate <= MAX_FUSE_RATE &&
    isCount(slotBits, MAX_SLOT_BITS) &&
    errorRate * 2 ** slotBits >= 1 &&
    isCount(shards, MAX_CHOICES) &&
    isCount(segments) &&
    isCount(segmentLength, MAX_SEGMENT_LENGTH) &&
    (segmentLength & (segmentLength - 1)) === 0 &&
    slots <= MAX_CHOICES &&
    isUpTo(size, shards * slots) &&
    isUpTo(salt, MAX_SALT)
  );
}

export function fuseInHeader(header: HeaderFields): FuseShape {
  const { seed, parameters } = header;
  const [size, errorRate, slotBits, shards, segments, segmentLength, salt] = parameters;
  const shape = { size, errorRate, slotBits, shards, segments, segmentLength, salt, seed };
  if (parameters.length !== PARAMETERS.length || !isPossible(shape)) throw impossibleHeader(header);
  return shape;
}
