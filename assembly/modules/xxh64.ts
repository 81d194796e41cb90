// Implements HashKernel (src/kernel/interfaces.ts).
import { HASHES, TEXT } from '../../src/kernel/memory-map';
import { endOf, joinHalves, startOf } from '../hashes/staged';
import { xxh64, xxh64OfWord } from '../hashes/xxh64';

@inline
function publish(hash: u64): u32 {
  store<u64>(HASHES, hash);
  return <u32>hash;
}

export function hashKey(length: u32, seedLow: u32, seedHigh: u32): u32 {
  return publish(xxh64(TEXT, TEXT + length, joinHalves(seedLow, seedHigh), 0, true));
}

export function hashPiece(length: u32, before: f64, last: bool, seedLow: u32, seedHigh: u32): u32 {
  return publish(xxh64(TEXT, TEXT + length, joinHalves(seedLow, seedHigh), <u64>before, last));
}

export function hashRun(count: u32, seedLow: u32, seedHigh: u32): void {
  const seed = joinHalves(seedLow, seedHigh);
  for (let i: u32 = 0; i < count; i++) store<u64>(i << 3, xxh64(startOf(i), endOf(i), seed, 0, true), HASHES);
}

export function hashIntegers(count: u32, seedLow: u32, seedHigh: u32): void {
  const seed = joinHalves(seedLow, seedHigh);
  for (let at: usize = 0; at < count << 3; at += 8) store<u64>(at, xxh64OfWord(load<u64>(at, TEXT), seed), HASHES);
}
