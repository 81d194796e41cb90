// Finds one field of a line. Most of a line is not a separator, so the searches look at four bytes at a time.
import { isBlank } from '../../kernel/js/lines';

const EACH_BYTE = 0x01010101;
const TOP_BITS = 0x80808080 | 0;

/** Whether the bytes [at, end) begin with the prefix. */
export function startsWith(text: Uint8Array, at: number, end: number, prefix: Uint8Array): boolean {
  for (let i = 0; i < prefix.length; i++) if (at + i >= end || text[at + i] !== prefix[i]) return false;
  return true;
}

/** Skips whole words in which no byte, XORed with `flip`, is below `limit`. Both are repeated in each byte. */
function skipWords(view: DataView, at: number, end: number, flip: number, limit: number): number {
  for (; at + 16 <= end; at += 16) {
    const a = view.getInt32(at, true) ^ flip;
    const b = view.getInt32(at + 4, true) ^ flip;
    const c = view.getInt32(at + 8, true) ^ flip;
    const d = view.getInt32(at + 12, true) ^ flip;
    if ((((a - limit) & ~a) | ((b - limit) & ~b) | ((c - limit) & ~c) | ((d - limit) & ~d)) & TOP_BITS) break;
  }
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true) ^ flip;
    const found = (word - limit) & ~word & TOP_BITS;
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
  return at;
}

function findBlank(view: DataView, text: Uint8Array, at: number, end: number): number {
  while ((at = skipWords(view, at, end, 0, 0x21 * EACH_BYTE)) < end && !isBlank(text[at])) at++;
  return at;
}

function findDelimiter(view: DataView, text: Uint8Array, at: number, end: number, delimiter: Uint8Array): number {
  const flip = Math.imul(delimiter[0], EACH_BYTE);
  while ((at = skipWords(view, at, end, flip, EACH_BYTE)) < end && !startsWith(text, at, end, delimiter)) at++;
  return at;
}

export class FieldFinder {
  /** Where the field that was last found lies. */
  start = 0;
  end = 0;
  private readonly delimiter: Uint8Array | undefined;

  /** `field` counts from 1. Without a delimiter, runs of blanks separate the fields. */
  constructor(private readonly field: number, delimiter: string | undefined) {
    this.delimiter = delimiter === undefined ? undefined : Buffer.from(delimiter);
  }

  /** Returns false if the line [at, end) has too few fields. `view` and `text` are the same bytes. */
  find(view: DataView, text: Uint8Array, at: number, end: number): boolean {
    const { delimiter } = this;
    for (let left = this.field; left > 0; left--) {
      if (delimiter) {
        if (at > end) return false;
        this.end = findDelimiter(view, text, (this.start = at), end, delimiter);
        at = this.end + delimiter.length;
      } else {
        while (at < end && isBlank(text[at])) at++;
        if (at === end) return false;
        at = this.end = findBlank(view, text, (this.start = at), end);
      }
    }
    return true;
  }
}
