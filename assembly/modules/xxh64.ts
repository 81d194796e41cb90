// Implements HashKernel (src/kernel/interfaces.ts).
import { HASHES, TEXT } from '../../src/kernel/abi/memory-map';
import { endOf, joinHalves, startOf } from '../hashes/staged';
import { xxh64, xxh64OfWord } from '../hashes/xxh64';

// Exported only so that the optimiser cannot turn them into constants.
export { PRIME1, PRIME2, PRIME3, PRIME4, PRIME5 } from '../hashes/xxh64';

function hashText(length: u32, before: u64, last: bool, seed: u64): u32 {
  const hash = xxh64(TEXT, TEXT + length, seed, before, last);
  store<u64>(HASHES, hash);
  return <u32>hash;
}

export function hashKey(length: u32, seedLow: u32, seedHigh: u32): u32 {
  return hashText(length, 0, true, joinHalves(seedLow, seedHigh));
}

export function hashPiece(length: u32, before: f64, last: bool, seedLow: u32, seedHigh: u32): u32 {
  return hashText(length, <u64>before, last, joinHalves(seedLow, seedHigh));
}

export function hashRun(count: u32, seedLow: u32, seedHigh: u32): void {
  const seed = joinHalves(seedLow, seedHigh);
  for (let i: u32 = 0; i < count; i++) store<u64>(i << 3, xxh64(startOf(i), endOf(i), seed, 0, true), HASHES);
}

export function hashIntegers(count: u32, seedLow: u32, seedHigh: u32): void {
  const seed = joinHalves(seedLow, seedHigh);
  for (let at: usize = 0; at < count << 3; at += 8) store<u64>(at, xxh64OfWord(load<u64>(at, TEXT), seed), HASHES);
}

export function hashInt32s(count: u32, unsigned: bool, seedLow: u32, seedHigh: u32): void {
  const seed = joinHalves(seedLow, seedHigh);
  const mask: u64 = unsigned ? u32.MAX_VALUE : u64.MAX_VALUE;
  for (let at: usize = 0; at < count << 2; at += 4) {
    store<u64>(at << 1, xxh64OfWord(<u64>(<i64>load<i32>(at, TEXT)) & mask, seed), HASHES);
  }
}
