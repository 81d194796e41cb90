// The layouts of the Bloom filters, each with its two kernels.
import { murmur128Hasher, xxh64Hasher } from '../hashing/hashers';
import { CountingKernel } from '../js/counting';
import { GuavaKernel } from '../js/guava';
import { PagedKernel } from '../js/paged';
import { ParquetKernel } from '../js/parquet';
import { SharedKernel } from '../js/shared';
import { TextbookKernel } from '../js/textbook';
import { popcount32 } from '../js/words';
import { COUNTERS } from '../memory/counters';
import { combine, popcount } from '../memory/words';
import {
  countingBinary,
  guavaBinary,
  pagedBinary,
  parquetBinary,
  sharedBinary,
  textbookBinary,
} from '../wasm/binaries';
import type { Cells, Layout } from './layout';

export const BITS: Cells = { bits: 1, countInWord: popcount32, countInBlock: popcount, combine };

/** A layout that hashes with XXH64. */
export function layoutOf(binary: Layout['binary'], JsKernel: Layout['JsKernel'], cells = BITS): Layout {
  return { binary, JsKernel, cells, hasherFor: xxh64Hasher, digestWords: 2 };
}

export const PAGED = /* @__PURE__ */ layoutOf(pagedBinary, PagedKernel);
/** A shared block has no workspace of its own, so the JS kernel is always chosen. That kernel calls the WASM module. */
export const SHARED = /* @__PURE__ */ layoutOf(sharedBinary, SharedKernel);
export const TEXTBOOK = /* @__PURE__ */ layoutOf(textbookBinary, TextbookKernel);
export const COUNTING = /* @__PURE__ */ layoutOf(countingBinary, CountingKernel, COUNTERS);
export const PARQUET = /* @__PURE__ */ layoutOf(parquetBinary, ParquetKernel);
export const GUAVA: Layout = {
  binary: guavaBinary,
  JsKernel: GuavaKernel,
  cells: BITS,
  hasherFor: murmur128Hasher,
  digestWords: 4,
};
