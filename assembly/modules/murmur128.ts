// Implements HashKernel (src/kernel/interfaces.ts).
import { HASHES, TEXT } from '../../src/kernel/abi/memory-map';
import { murmur128 } from '../hashes/murmur128';
import { endOf, startOf } from '../hashes/staged';

export function hashKey(length: u32, seed: u32): u32 {
  murmur128(TEXT, TEXT + length, seed, 0, true, HASHES);
  return load<u32>(HASHES);
}

export function hashPiece(length: u32, before: f64, last: bool, seed: u32): u32 {
  murmur128(TEXT, TEXT + length, seed, <u64>before, last, HASHES);
  return load<u32>(HASHES);
}

export function hashRun(count: u32, seed: u32): void {
  for (let i: u32 = 0; i < count; i++) murmur128(startOf(i), endOf(i), seed, 0, true, HASHES + (i << 4));
}
