// Implements HashKernel (src/kernel/interfaces.ts).
import { ENDS, HASHES, STARTS, TEXT } from '../../src/kernel/abi/memory-map';
import { joinHalves } from '../hashes/staged';
import { xxh64, xxh64OfWord } from '../hashes/xxh64';

// Exported only so that the optimiser cannot turn these variables into constants.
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
  // Keeps whole addresses in variables, which is faster. ../probing explains why.
  for (let start: usize = STARTS, end: usize = ENDS, hash: usize = HASHES; count; count--, start += 4, end += 4, hash += 8) {
    store<u64>(hash, xxh64(TEXT + load<u32>(start), TEXT + load<u32>(end), seed, 0, true));
  }
}

export function hashIntegers(count: u32, seedLow: u32, seedHigh: u32): void {
  const seed = joinHalves(seedLow, seedHigh);
  for (let at: usize = 0; at < count << 3; at += 8) store<u64>(at, xxh64OfWord(load<u64>(at, TEXT), seed), HASHES);
}

export function hashInt32s(count: u32, unsigned: bool, seedLow: u32, seedHigh: u32): void {
  const seed = joinHalves(seedLow, seedHigh);
  const mask: u64 = unsigned ? u32.MAX_VALUE : u64.MAX_VALUE;
  for (let at: usize = TEXT, hash: usize = HASHES; count; count--, at += 4, hash += 8) {
    store<u64>(hash, xxh64OfWord(<u64>(<i64>load<i32>(at)) & mask, seed));
  }
}
