// Implements LineKernel (src/kernel/interfaces.ts).
import { ENDS, EXACT, LINE_NUMBERS, RUN, STARTS, STATE, TEXT, TRIM } from '../../src/kernel/abi/memory-map';

const TAB: u8 = 0x09;
const LF: i8 = 0x0a;
const CR: u8 = 0x0d;
const SPACE: u8 = 0x20;

/** The offset of the first line feed from `at` on. The caller has made sure that there is one. */
@inline
function findLineFeed(at: u32): u32 {
  if (ASC_FEATURE_SIMD) {
    // `bitmask` is a long sequence on Arm, and Bun 0.5's optimiser gets `any_true` wrong.
    let low: i64;
    let high: i64;
    do {
      const found = v128.eq<u8>(v128.load(at, TEXT), i8x16.splat(LF));
      low = i64x2.extract_lane(found, 0);
      high = i64x2.extract_lane(found, 1);
      at += 16;
    } while (!(low | high));
    return at - 16 + (<u32>select<i64>(ctz(low), 64 + ctz(high), low != 0) >> 3);
  } else {
    let found: u64 = 0;
    for (; !found; at += 8) {
      const word = load<u64>(at, TEXT) ^ 0x0a0a0a0a0a0a0a0a;
      found = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
    }
    return at - 8 + (<u32>ctz(found) >> 3);
  }
}

@inline
function isBlank(at: u32): bool {
  const byte = load<u8>(at, TEXT);
  return byte == SPACE || byte == TAB;
}

export function split(from: u32, to: u32, mode: i32): u32 {
  let count: u32 = 0;
  let lines: u32 = 0;
  for (; from < to && lines < <u32>RUN; lines++) {
    let start = from;
    let end = findLineFeed(from);
    from = end + 1;
    // Most lines begin and end above the control characters, and need no closer look.
    if (mode != EXACT && (load<u8>(start, TEXT) <= SPACE || load<u8>(end, TEXT - 1) <= SPACE)) {
      if (end > start && load<u8>(end - 1, TEXT) == CR) end--;
      if (mode == TRIM) {
        while (end > start && isBlank(end - 1)) end--;
        while (start < end && isBlank(start)) start++;
      }
      if (start == end) continue;
    }
    store<u32>(count << 2, lines, LINE_NUMBERS);
    store<u32>(count << 2, end, ENDS);
    store<u32>(count << 2, start, STARTS);
    count++;
  }
  store<u32>(STATE, from, 0);
  store<u32>(STATE, lines, 4);
  return count;
}
