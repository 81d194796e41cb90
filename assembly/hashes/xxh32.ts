import { STATE } from '../../src/kernel/abi/memory-map';

const PRIME1: u32 = 0x9e3779b1;
const PRIME2: u32 = 0x85ebca77;
const PRIME3: u32 = 0xc2b2ae3d;
const PRIME4: u32 = 0x27d4eb2f;
const PRIME5: u32 = 0x165667b1;

@inline
function round(lane: u32, input: u32): u32 {
  return rotl(lane + input * PRIME2, 13) * PRIME1;
}

/** XXH32 of the piece [at, end) of a key. See `HashKernel.hashPiece` for `before` and `last`. */
@inline
export function xxh32(at: usize, end: usize, seed: u32, before: u64, last: bool): u32 {
  const length = <u32>(end - at);
  let hash = seed + PRIME5;
  if (length >= 16 || before != 0) {
    let lane1 = before ? load<u32>(STATE, 0) : seed + PRIME1 + PRIME2;
    let lane2 = before ? load<u32>(STATE, 4) : seed + PRIME2;
    let lane3 = before ? load<u32>(STATE, 8) : seed;
    let lane4 = before ? load<u32>(STATE, 12) : seed - PRIME1;
    for (; at + 16 <= end; at += 16) {
      const first = load<u64>(at);
      const second = load<u64>(at, 8);
      lane1 = round(lane1, <u32>first);
      lane2 = round(lane2, <u32>(first >> 32));
      lane3 = round(lane3, <u32>second);
      lane4 = round(lane4, <u32>(second >> 32));
    }
    if (!last) {
      store<u32>(STATE, lane1, 0);
      store<u32>(STATE, lane2, 4);
      store<u32>(STATE, lane3, 8);
      store<u32>(STATE, lane4, 12);
      return 0;
    }
    hash = rotl(lane1, 1) + rotl(lane2, 7) + rotl(lane3, 12) + rotl(lane4, 18);
  }
  hash += <u32>before + length;
  for (; at + 4 <= end; at += 4) hash = rotl(hash + load<u32>(at) * PRIME3, 17) * PRIME4;
  for (; at < end; at++) hash = rotl(hash + <u32>load<u8>(at) * PRIME5, 11) * PRIME1;
  hash = (hash ^ (hash >> 15)) * PRIME2;
  hash = (hash ^ (hash >> 13)) * PRIME3;
  return hash ^ (hash >> 16);
}
