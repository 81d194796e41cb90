// What every probe module shares. Each implements ProbeKernel (src/kernel/probing/layout.ts).
//
// Hot loops keep whole addresses and their settings in local variables. Where V8 checks bounds in code, as Node 16 does
// on Arm, a load from a large constant plus an index takes nine instructions, and one from a variable takes three. And
// after any store, V8 reads a global variable from memory again.
import { CACHE_LINE_BYTES, STATE } from '../src/kernel/abi/memory-map';
import { PROBE_WORK } from '../src/kernel/abi/probing';

/** From the XXH64 module in the same memory. It hashes the start of TEXT into HASHES, and returns the low half. */
@external('hash', 'hashKey')
export declare function hashKey(length: u32, seedLow: u32, seedHigh: u32): u32;

/** The addresses that `fetchAhead` reads: room for one for each key of a run. */
export const ADDRESSES = PROBE_WORK + 6 * 1024;

@inline
function touch(address: usize, bytes: u32): u32 {
  const first = <u32>load<u8>(address);
  if (bytes <= <u32>CACHE_LINE_BYTES) return first;
  return (
    first ^
    load<u8>(address + CACHE_LINE_BYTES) ^
    load<u8>(address + 2 * CACHE_LINE_BYTES) ^
    load<u8>(address + 3 * CACHE_LINE_BYTES)
  );
}

/**
 * Brings `bytes` bytes, one cache line or four, at each of the ADDRESSES into the cache. WASM has no prefetch
 * instruction, but the loads of a loop this tight all wait for memory at the same time.
 */
@inline
export function fetchAhead(count: u32, bytes: u32): void {
  let sink: u32 = 0;
  // Reading past the last address is harmless: the slot holds an older address, or 0.
  for (let at: usize = ADDRESSES, end = at + (count << 2); at < end; at += 16) {
    const back = load<u64>(at + 8);
    const front = load<u64>(at);
    sink ^= touch(<usize>front, bytes) ^ touch(<usize>(front >> 32), bytes);
    sink ^= touch(<usize>back, bytes) ^ touch(<usize>(back >> 32), bytes);
  }
  // Store the result, or the compiler would drop the loads as unused.
  store<u32>(STATE, sink);
}

/** With SIMD: byte `i` is `1 << i` for the first eight, and 0 after them. */
@inline
export function powersOfTwo(): v128 {
  return i64x2(0x8040201008040201, 0);
}
