// Which four slots of its shard a key has in a binary fuse filter. docs/binary-fuse-filter.md specifies it, and
// saved filters depend on it.
import { SEED_BYTES } from '../src/kernel/abi/fuse';
import { mix, nextProbe } from './layout';

/** The state from which a key's slots and fingerprint are derived. Another seed gives the key other slots. */
@inline
export function stateOf(low: u32, high: u32, seed: u32): u32 {
  return mix((low ^ seed) + high * seed);
}

/** `starts` is the number of slots that can be a key's first. */
@inline
export function firstSlot(state: u32, starts: u32): u32 {
  return <u32>((<u64>state * starts) >> 32);
}

/** Slot 1, 2 or 3 of a key, which lies that many segments after its first. `length` is the length of a segment. */
@inline
export function laterSlot(index: u32, first: u32, state: u32, high: u32, length: u32): u32 {
  const offset = index == 1 ? state : nextProbe(state + high) >> (index == 2 ? 21 : 10);
  return (first + index * length) ^ (offset & (length - 1));
}

/** Only its lowest bits are used, as many as a slot has. */
@inline
export function fingerprintOf(state: u32, low: u32): u32 {
  return state ^ low;
}

/** The address of the byte in which a slot begins. */
@inline
export function slotAddress(shard: usize, slot: u32, bits: u32): usize {
  return shard + SEED_BYTES + ((slot * bits) >> 3);
}

@inline
function readSlot(shard: usize, slot: u32, bits: u32): u32 {
  return <u32>(load<u64>(slotAddress(shard, slot, bits)) >> ((slot * bits) & 7));
}

/** The XOR of a key's fingerprint and its four slots, which is 0 for a key that is present. */
@inline
export function mismatchOf(shard: usize, low: u32, high: u32, seed: u32, starts: u32, length: u32, bits: u32): u32 {
  const state = stateOf(low, high, seed);
  const first = firstSlot(state, starts);
  const front = readSlot(shard, first, bits) ^ readSlot(shard, laterSlot(1, first, state, high, length), bits);
  const third = readSlot(shard, laterSlot(2, first, state, high, length), bits);
  const fourth = readSlot(shard, laterSlot(3, first, state, high, length), bits);
  return (fingerprintOf(state, low) ^ front ^ third ^ fourth) & ((<u32>-1) >> (32 - bits));
}
