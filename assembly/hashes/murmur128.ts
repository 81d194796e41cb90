import { STATE } from '../../src/kernel/abi/memory-map';

const C1: u64 = 0x87c37b91114253d5;
const C2: u64 = 0x4cf5ad432745937f;

@inline
function scramble1(block: u64): u64 {
  return rotl(block * C1, 31) * C2;
}

@inline
function scramble2(block: u64): u64 {
  return rotl(block * C2, 33) * C1;
}

@inline
function avalanche(hash: u64): u64 {
  hash = (hash ^ (hash >> 33)) * 0xff51afd7ed558ccd;
  hash = (hash ^ (hash >> 33)) * 0xc4ceb9fe1a85ec53;
  return hash ^ (hash >> 33);
}

/** Writes MurmurHash3 x64_128 of the piece [at, end) of a key to `out`. See `HashKernel.hashPiece`. */
@inline
export function murmur128(at: usize, end: usize, seed: u32, before: u64, last: bool, out: usize): void {
  const length = <u64>(end - at);
  let h1 = before ? load<u64>(STATE, 0) : <u64>seed;
  let h2 = before ? load<u64>(STATE, 8) : <u64>seed;
  for (; at + 16 <= end; at += 16) {
    h1 = (rotl(h1 ^ scramble1(load<u64>(at, 0)), 27) + h2) * 5 + 0x52dce729;
    h2 = (rotl(h2 ^ scramble2(load<u64>(at, 8)), 31) + h1) * 5 + 0x38495ab5;
  }
  if (!last) {
    store<u64>(STATE, h1, 0);
    store<u64>(STATE, h2, 8);
    return;
  }
  // Reading past the key is safe inside the workspace, and an empty tail scrambles to zero.
  const partMask = ((<u64>1) << ((length & 7) << 3)) - 1;
  if (length & 8) {
    h1 ^= scramble1(load<u64>(at));
    h2 ^= scramble2(load<u64>(at, 8) & partMask);
  } else {
    h1 ^= scramble1(load<u64>(at) & partMask);
  }
  h1 ^= before + length;
  h2 ^= before + length;
  h1 += h2;
  h2 = avalanche(h2 + h1);
  h1 = avalanche(h1) + h2;
  store<u64>(out, h1, 0);
  store<u64>(out, h2 + h1, 8);
}
