// The payload after a header: pages that each carry a checksum, so that any run of them can be
// written, read and verified alone.
import type { Hasher } from '../kernel/hashing/hasher';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { checkLength, FormatError } from './format-error';
import { Header, HEADER_BYTES, viewOf } from './header';

const CHECKSUM_BYTES = 4;
const SAVED_PAGE_BYTES = PAGE_BYTES + CHECKSUM_BYTES;

/** The longest `Uint8Array` that Node 16 makes. */
const MAX_ARRAY_BYTES = 2 ** 32;

/** The room that so many bytes of payload take once their pages have checksums. */
export function savedLength(payloadBytes: number): number {
  return payloadBytes + CHECKSUM_BYTES * Math.ceil(payloadBytes / PAGE_BYTES);
}

export function pageOffset(page: number): number {
  return HEADER_BYTES + page * SAVED_PAGE_BYTES;
}

export function checkSavedLength(header: Header, length: number): void {
  checkLength('data', length, HEADER_BYTES + savedLength(header.payloadBytes));
}

/** Room for `length` saved bytes, which begin with the header. */
export function allocateSaved(header: Header, length: number): Uint8Array {
  if (length > MAX_ARRAY_BYTES) {
    throw new RangeError(`${length} bytes do not fit one array; only a BloomFilter can be saved by stream instead`);
  }
  const saved = new Uint8Array(length);
  saved.set(header.bytes);
  return saved;
}

/** Writes `payload`, which begins page `firstPage`, to the start of `saved`, with checksums. */
export function writePages(
  xxh64: Hasher,
  header: Header,
  firstPage: number,
  payload: Uint8Array,
  saved: Uint8Array
): void {
  const view = viewOf(saved);
  for (let i = 0; i * PAGE_BYTES < payload.length; i++) {
    const page = payload.subarray(i * PAGE_BYTES, (i + 1) * PAGE_BYTES);
    saved.set(page, i * SAVED_PAGE_BYTES);
    view.setInt32(i * SAVED_PAGE_BYTES + page.length, xxh64.hash(page, firstPage + i, header.checksum), true);
  }
}

/** Fills `payload` from the start of `saved`, which begins with page `firstPage`, verifying each page. */
export function readPages(
  xxh64: Hasher,
  header: Header,
  firstPage: number,
  saved: Uint8Array,
  payload: Uint8Array
): void {
  const view = viewOf(saved);
  for (let i = 0; i * PAGE_BYTES < payload.length; i++) {
    const start = i * SAVED_PAGE_BYTES;
    const page = saved.subarray(start, start + Math.min(PAGE_BYTES, payload.length - i * PAGE_BYTES));
    if (view.getInt32(start + page.length, true) !== xxh64.hash(page, firstPage + i, header.checksum)) {
      throw new FormatError(`page ${firstPage + i} is damaged`);
    }
    payload.set(page, i * PAGE_BYTES);
  }
}

/** Saves a payload that is in `parts`. Each but the last is a whole number of pages. */
export function save(xxh64: Hasher, header: Header, parts: readonly Uint8Array[]): Uint8Array {
  const saved = allocateSaved(header, HEADER_BYTES + savedLength(header.payloadBytes));
  let page = 0;
  for (const part of parts) {
    writePages(xxh64, header, page, part, saved.subarray(pageOffset(page)));
    page += part.length / PAGE_BYTES;
  }
  return saved;
}

/** The reverse of `save`, into `parts`. */
export function load(xxh64: Hasher, header: Header, saved: Uint8Array, parts: readonly Uint8Array[]): void {
  let page = 0;
  for (const part of parts) {
    readPages(xxh64, header, page, saved.subarray(pageOffset(page)), part);
    page += part.length / PAGE_BYTES;
  }
}

/** Bits past the end must be clear, or counts and comparisons would be wrong. */
export function checkPadding(lastPart: Uint8Array, bits: number): void {
  if (bits % 8 > 0 && lastPart[lastPart.length - 1] >> bits % 8 !== 0) {
    throw new FormatError(`bits are set past the last of ${bits}`);
  }
}
