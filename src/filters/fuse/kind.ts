import { viewOf } from '../../format/header';
import { pageCountOf } from '../../format/pages';
import { SEED_BYTES, SLOTS_PER_KEY } from '../../kernel/abi/fuse';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { shardBytesOf, slotParameters } from '../../kernel/fuse/shard';
import { FuseSlots } from '../../kernel/js/fuse-slots';
import type { FilterKind, SectionLookup } from '../kind';
import { FUSE_CODEC } from './fuse-filter';
import { fuseInHeader, FuseShape, splitterOf, storePlanOfFuse } from './shape';
import { byteLengthOfFuse, expectedRate } from './sizing';

/** A key needs the page with its shard's seed, and then for each slot one page, or two if the slot spans them. */
function lookupOf(shape: FuseShape): SectionLookup {
  const splitter = splitterOf(shape);
  const slots = new FuseSlots(...slotParameters(shape));
  const shardPages = pageCountOf(shardBytesOf(shape));
  const none = shape.shards * shardPages;
  return {
    plan: storePlanOfFuse(shape),
    pagesPerKey: 1 + 2 * SLOTS_PER_KEY,
    scattered: false,
    pageOf(low, high, index, store) {
      const seedPage = splitter.partOf(low, high) * shardPages;
      if (index === 0) return seedPage;
      slots.locate(low, high, viewOf(store.bytesAt(seedPage * PAGE_BYTES, SEED_BYTES)).getInt32(0, true));
      const bit = slots.bitOf([slots.first, slots.second, slots.third, slots.fourth][(index - 1) >> 1]);
      const start = Math.floor(bit / (8 * PAGE_BYTES));
      if (index % 2 === 1) return seedPage + start;
      return bit + shape.slotBits > 8 * PAGE_BYTES * (start + 1) ? seedPage + start + 1 : none;
    },
  };
}

export const FUSE_KIND: FilterKind = {
  codec: FUSE_CODEC,
  lookupsOf: (header) => [lookupOf(fuseInHeader(header))],
  factsOf(header) {
    const shape = fuseInHeader(header);
    const { size, errorRate } = shape;
    return { layout: 'fuse', bits: 8 * byteLengthOfFuse(shape), hashes: SLOTS_PER_KEY, capacity: size, errorRate };
  },
  estimatesOf(header) {
    const shape = fuseInHeader(header);
    return { estimatedSize: shape.size, estimatedErrorRate: expectedRate(shape) };
  },
};
