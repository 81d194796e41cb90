// Implements HashKernel (src/kernel/interfaces.ts).
import { HASHES, TEXT } from '../../src/kernel/abi/memory-map';
import { murmur32 } from '../hashes/murmur32';
import { endOf, startOf } from '../hashes/staged';

export function hashKey(length: u32, seed: u32): u32 {
  return murmur32(TEXT, TEXT + length, seed, 0, true);
}

export function hashPiece(length: u32, before: f64, last: bool, seed: u32): u32 {
  return murmur32(TEXT, TEXT + length, seed, <u64>before, last);
}

export function hashRun(count: u32, seed: u32): void {
  for (let i: u32 = 0; i < count; i++) store<u32>(i << 2, murmur32(startOf(i), endOf(i), seed, 0, true), HASHES);
}
