import { COUNTING } from '../../kernel/probing/layouts';
import { singleStoreKind } from '../kind';
import { COUNTING_CODEC } from './counting-filter';

export const COUNTING_KIND = /* @__PURE__ */ singleStoreKind(COUNTING_CODEC, () => COUNTING);
