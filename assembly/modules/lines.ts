// Implements LineKernel (src/kernel/interfaces.ts).
import { CR_ENDS, ENDS, EXACT, HASHES, LINE_NUMBERS, RUN } from '../../src/kernel/abi/memory-map';
import { STARTS, STATE, TEXT, TRIM } from '../../src/kernel/abi/memory-map';

const TAB: u8 = 0x09;
const LF: u8 = 0x0a;
const CR: u8 = 0x0d;
const SPACE: u8 = 0x20;
/** The text is searched a block at a time, with one bit of a mask for each byte. */
const BLOCK_BYTES: u32 = 64;

/** Merges neighbouring bytes: of each pair, the `kept` bits come from the first and the rest from the second. */
@inline
function fold(a: v128, b: v128, kept: i8): v128 {
  const firsts = i8x16.shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  const seconds = i8x16.shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
  return v128.bitselect(firsts, seconds, i8x16.splat(kept));
}

/**
 * The low half has a bit for each of the block's bytes from NUL to CR. Apart from tabs, nearly all of those end a
 * line. The high half is nonzero if the block has a byte beyond ASCII.
 */
@inline
function classify(block: u32): v128 {
  const d = v128.load(block, 48);
  const c = v128.load(block, 32);
  const b = v128.load(block, 16);
  const a = v128.load(block);
  const limit = i8x16.splat(CR);
  // Three folds leave one bit of each byte. `bitmask` would do the same, but is a long sequence on Arm.
  const low = fold(i8x16.le_u(a, limit), i8x16.le_u(b, limit), 0x55);
  const high = fold(i8x16.le_u(c, limit), i8x16.le_u(d, limit), 0x55);
  const both = fold(low, high, 0x33);
  return fold(both, i8x16.shr_s(v128.or(v128.or(a, b), v128.or(c, d)), 7), 0x0f);
}

@inline
function isBlank(at: u32): bool {
  const byte = load<u8>(at);
  return byte == SPACE || byte == TAB;
}

/** It works with whole addresses, since a large constant offset makes each load or store three times as long on Arm. */
@inline
function splitBlocks(from: u32, to: u32, mode: i32): u32 {
  let nextStart = <u32>STARTS;
  let lines: u32 = 0;
  let suspects: u32 = 0;
  let isSuspect = false;
  for (let block = from; block < to; block += BLOCK_BYTES) {
    const masks = classify(block);
    const beyondAscii = i64x2.extract_lane(masks, 1) != 0;
    if (beyondAscii) isSuspect = true;
    for (let controls = i64x2.extract_lane(masks, 0); controls; controls &= controls - 1) {
      let end = block + <u32>ctz(controls);
      if (end >= to) break;
      const byte = load<u8>(end);
      if (byte != LF) {
        if (!byte) isSuspect = true;
        if (byte != CR || !(mode & CR_ENDS) || load<u8>(end, 1) == LF) continue;
      }
      let start = from;
      from = end + 1;
      if (++lines == <u32>RUN) to = 0;
      // Most lines begin and end above the control characters, and need no closer look.
      if (mode != EXACT && (load<u8>(start) <= SPACE || load<u8>(end - 1) <= SPACE)) {
        if (end > start && load<u8>(end - 1) == CR) end--;
        if (mode & TRIM) {
          while (end > start && isBlank(end - 1)) end--;
          while (start < end && isBlank(start)) start++;
        }
        if (start == end) continue;
      }
      if (isSuspect) store<u32>(suspects++ << 2, (nextStart - STARTS) >> 2, HASHES);
      isSuspect = beyondAscii;
      store<u32>(nextStart, lines - 1, LINE_NUMBERS - STARTS);
      store<u32>(nextStart, end - TEXT, ENDS - STARTS);
      store<u32>(nextStart, start - TEXT);
      nextStart += 4;
    }
  }
  store<u32>(STATE, from - TEXT, 0);
  store<u32>(STATE, lines, 4);
  store<u32>(STATE, suspects, 8);
  return (nextStart - STARTS) >> 2;
}

/** Without SIMD the JS form is used, which is nearly as fast and is in every bundle anyway. */
export function split(from: u32, to: u32, mode: i32): u32 {
  return ASC_FEATURE_SIMD ? splitBlocks(TEXT + from, TEXT + to, mode) : unreachable();
}
