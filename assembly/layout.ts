// Where a key's 64-bit hash puts its bits. docs/formats.md specifies it; saved filters depend on it.
import { CACHE_LINES_PER_PAGE } from '../src/kernel/abi/memory-map';

@inline
export function mix(value: u32): u32 {
  value = (value ^ (value >> 16)) * 0x21f0aaad;
  value = (value ^ (value >> 15)) * 0x735a2d97;
  return value ^ (value >> 15);
}

/** The key's page in a filter of `lines` cache lines. A short last page gets its fair share. */
@inline
export function pageOf(high: u32, lines: u64): u32 {
  return <u32>((<u64>high * lines) >> 38);
}

@inline
export function linesInPage(page: u32, lines: u64): u32 {
  return <u32>min<u64>(CACHE_LINES_PER_PAGE, lines - <u64>page * CACHE_LINES_PER_PAGE);
}

/** Each visit of a key has a 32-bit state. The first visit's state is the low half of the key's hash. */
@inline
export function nextLineState(state: u32, high: u32): u32 {
  return mix(state + high);
}

@inline
export function lineOf(state: u32, pageLines: u32): u32 {
  return ((state >> 16) * pageLines) >> 16;
}

/** Steps a visit's state to its next probe. The top nine bits of the result pick a bit in the cache line. */
@inline
export function nextProbe(state: u32): u32 {
  return state * 0x93d765dd;
}

/** Derives many independent values in [0, range) from one hash, and returns the one numbered `index`. */
@inline
export function spread(low: u32, high: u32, index: u32, range: f64): u64 {
  const coarse = mix(low + index * (high | 1));
  const fine = ((coarse ^ high) * 0x93d765dd) >> 11;
  return <u64>(<i64>(<f64>(<i64>(((<u64>coarse) << 21) | fine)) * (range / 9007199254740992.0)));
}
