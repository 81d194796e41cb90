import { STATE } from '../../src/kernel/abi/memory-map';

// These are variables, not constants: V8 on Arm takes four instructions to build a 64-bit constant at each use, and one
// to load a variable.
export let PRIME1: u64 = 0x9e3779b185ebca87;
export let PRIME2: u64 = 0xc2b2ae3d27d4eb4f;
export let PRIME3: u64 = 0x165667b19e3779f9;
export let PRIME4: u64 = 0x85ebca77c2b2ae63;
export let PRIME5: u64 = 0x27d4eb2f165667c5;

@inline
function round(lane: u64, input: u64, prime1: u64 = PRIME1, prime2: u64 = PRIME2): u64 {
  return rotl(lane + input * prime2, 31) * prime1;
}

@inline
function mergeLane(hash: u64, lane: u64): u64 {
  return (hash ^ round(0, lane)) * PRIME1 + PRIME4;
}

@inline
function absorbWord(hash: u64, word: u64): u64 {
  return rotl(hash ^ round(0, word), 27) * PRIME1 + PRIME4;
}

@inline
function absorbByte(hash: u64, byte: u64): u64 {
  return rotl(hash ^ ((byte & 0xff) * PRIME5), 11) * PRIME1;
}

/**
 * Absorbs the last `length % 8` bytes. Real keys vary in length, so a branch would mispredict and `select` is faster.
 */
@inline
function absorbTail(hash: u64, tail: u64, length: u32): u64 {
  hash = select<u64>(rotl(hash ^ (<u64>(<u32>tail) * PRIME1), 23) * PRIME2 + PRIME3, hash, length & 4);
  tail >>= (length & 4) << 3;
  const afterOne = absorbByte(hash, tail);
  hash = select<u64>(absorbByte(afterOne, tail >> 8), hash, length & 2);
  return select<u64>(absorbByte(hash, tail >> ((length & 2) << 3)), hash, length & 1);
}

@inline
function avalanche(hash: u64): u64 {
  hash = (hash ^ (hash >> 33)) * PRIME2;
  hash = (hash ^ (hash >> 29)) * PRIME3;
  return hash ^ (hash >> 32);
}

/** XXH64 of exactly eight bytes. */
@inline
export function xxh64OfWord(word: u64, seed: u64): u64 {
  return avalanche(absorbWord(seed + PRIME5 + 8, word));
}

/** Runs the four lanes over whole stripes and merges them, unless more pieces follow. */
function absorbStripes(at: usize, end: usize, seed: u64, resume: bool, last: bool): u64 {
  let lane1 = seed + PRIME1 + PRIME2;
  let lane2 = seed + PRIME2;
  let lane3 = seed;
  let lane4 = seed - PRIME1;
  if (resume) {
    lane1 = load<u64>(STATE, 0);
    lane2 = load<u64>(STATE, 8);
    lane3 = load<u64>(STATE, 16);
    lane4 = load<u64>(STATE, 24);
  }
  // Local copies stay in registers. The globals would be loaded again for every stripe.
  const prime1 = PRIME1;
  const prime2 = PRIME2;
  for (; at < end; at += 32) {
    // Highest address first: its bounds check then covers the other three.
    lane4 = round(lane4, load<u64>(at, 24), prime1, prime2);
    lane3 = round(lane3, load<u64>(at, 16), prime1, prime2);
    lane2 = round(lane2, load<u64>(at, 8), prime1, prime2);
    lane1 = round(lane1, load<u64>(at, 0), prime1, prime2);
  }
  if (!last) {
    store<u64>(STATE, lane1, 0);
    store<u64>(STATE, lane2, 8);
    store<u64>(STATE, lane3, 16);
    store<u64>(STATE, lane4, 24);
    return 0;
  }
  let hash = rotl(lane1, 1) + rotl(lane2, 7) + rotl(lane3, 12) + rotl(lane4, 18);
  hash = mergeLane(hash, lane1);
  hash = mergeLane(hash, lane2);
  hash = mergeLane(hash, lane3);
  return mergeLane(hash, lane4);
}

/** XXH64 of the piece [at, end) of a key. See `HashKernel.hashPiece` for `before` and `last`. */
@inline
export function xxh64(at: usize, end: usize, seed: u64, before: u64, last: bool): u64 {
  const length = <u64>(end - at);
  let hash = seed + PRIME5;
  if (before + length >= 32) {
    const stop = end - <usize>(length & 31);
    hash = absorbStripes(at, stop, seed, before != 0, last);
    at = stop;
  }
  hash += before + length;
  if (length & 16) {
    hash = absorbWord(hash, load<u64>(at));
    hash = absorbWord(hash, load<u64>(at, 8));
    at += 16;
  }
  if (length & 8) {
    hash = absorbWord(hash, load<u64>(at));
    at += 8;
  }
  // Reading past the key is safe inside the workspace.
  return avalanche(length & 7 ? absorbTail(hash, load<u64>(at), <u32>length) : hash);
}
