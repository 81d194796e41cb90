import { CACHE_LINE_BITS } from '../../kernel/abi/memory-map';
import { pageOf } from '../../kernel/js/layout';
import type { FilterKind } from '../kind';
import { systemClock } from './clock';
import { countExpired, liveErrorRate, liveKeys, selectPlanes, storePlanOfDesign } from './ledger';
import { rollingCodec } from './rolling-filter';
import { generationsInHeader } from './saved-generations';

export const ROLLING_KIND: FilterKind = {
  codec: /* @__PURE__ */ rollingCodec(systemClock),
  codecWithClock: rollingCodec,
  lookupsOf(header, now = systemClock) {
    const [design, ledger] = generationsInHeader(header);
    const { planes, shape } = design;
    let leftOut = 0;
    return [
      {
        plan: storePlanOfDesign(design, ledger),
        pagesPerKey: planes,
        scattered: false,
        pageOf: (_, high, i) => planes * pageOf(high, shape.bits / CACHE_LINE_BITS) + i,
        refresh(store) {
          const expired = countExpired(design, ledger, now);
          if (expired !== leftOut) selectPlanes(store, design, ledger, (leftOut = expired));
        },
      },
    ];
  },
  factsOf(header) {
    const [{ capacity, errorRate, ttl, planes, shape }] = generationsInHeader(header);
    const hashes = shape.visitsPerKey * shape.probesPerVisit;
    return { layout: 'paged', bits: planes * shape.bits, hashes, capacity, errorRate, ...(ttl && { ttl }) };
  },
  // These are the figures at the last add, so that the figures of a file do not depend on the clock.
  estimatesOf(header) {
    const [design, ledger] = generationsInHeader(header);
    return { estimatedSize: liveKeys(design, ledger, 0), estimatedErrorRate: liveErrorRate(design, ledger, 0) };
  },
};
