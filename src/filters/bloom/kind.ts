import { singleStoreKind } from '../kind';
import { BLOOM_CODEC, layoutOfShape } from './bloom-filter';

export const BLOOM_KIND = /* @__PURE__ */ singleStoreKind(BLOOM_CODEC, layoutOfShape);
