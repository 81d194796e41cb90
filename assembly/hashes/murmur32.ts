import { STATE } from '../../src/kernel/abi/memory-map';

@inline
function scramble(block: u32): u32 {
  return rotl(block * 0xcc9e2d51, 15) * 0x1b873593;
}

/** MurmurHash3 x86_32 of the piece [at, end) of a key. See `HashKernel.hashPiece`. */
@inline
export function murmur32(at: usize, end: usize, seed: u32, before: u64, last: bool): u32 {
  const length = <u32>(end - at);
  let hash = before ? load<u32>(STATE) : seed;
  for (; at + 4 <= end; at += 4) hash = rotl(hash ^ scramble(load<u32>(at)), 13) * 5 + 0xe6546b64;
  if (!last) {
    store<u32>(STATE, hash);
    return 0;
  }
  // Reading past the key is safe inside the workspace, and an empty tail scrambles to zero.
  const tail = load<u32>(at) & (((<u32>1) << ((length & 3) << 3)) - 1);
  hash ^= scramble(tail) ^ (<u32>before + length);
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return hash ^ (hash >> 16);
}
