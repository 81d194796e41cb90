// Implements PeelingKernel (src/kernel/fuse/solver.ts), which explains the method.
import { DATA, TEXT } from '../../src/kernel/abi/memory-map';
import { firstSlot, laterSlot, mismatchOf, slotAddress, stateOf } from '../fuse-slots';

/** Hashes are sorted by this many top bits of their state. TEXT holds the next free address for each value. */
const SORT_BITS = 6;
const CURSORS_END: usize = TEXT + (4 << SORT_BITS);

let startSlots: u32 = 0;
let segmentLength: u32 = 0;
let slotBits: u32 = 0;
// The addresses of the areas. The shard itself is at DATA.
let hashesAt: usize = 0;
let xorsAt: usize = 0;
let countsAt: usize = 0;
let queueAt: usize = 0;

export function configure(starts: u32, length: u32, bits: u32, hashes: u32, xors: u32, counts: u32, queue: u32): void {
  startSlots = starts;
  segmentLength = length;
  slotBits = bits;
  hashesAt = DATA + hashes;
  xorsAt = DATA + xors;
  countsAt = DATA + counts;
  queueAt = DATA + queue;
}

/** Puts a key into a slot, or with a `change` of -1 takes it out. Returns how many keys the slot then has. */
@inline
function toggle(xors: usize, counts: usize, slot: u32, hash: u64, change: i32): u32 {
  const count = <u32>load<u8>(counts + slot) + change;
  store<u8>(counts + slot, count);
  store<u64>(xors + (slot << 3), load<u64>(xors + (slot << 3)) ^ hash);
  return count;
}

/** Always writes, and moves the end of the queue only for a slot with one key. A branch would mispredict. */
@inline
function enqueue(end: usize, slot: u32, count: u32): usize {
  store<u32>(end, slot);
  return end + (u32(count == 1) << 2);
}

@inline
function cursorOf(hash: u64, seed: u32): usize {
  return TEXT + ((stateOf(<u32>hash, <u32>(hash >> 32), seed) >> (32 - SORT_BITS)) << 2);
}

/** Copies the hashes to the queue's area, roughly in the order of their slots, so that tallying stays in the cache. */
function sortHashes(keys: u32, seed: u32): void {
  const end = hashesAt + (keys << 3);
  for (let cursor: usize = TEXT; cursor < CURSORS_END; cursor += 4) store<u32>(cursor, 0);
  for (let at = hashesAt; at < end; at += 8) {
    const cursor = cursorOf(load<u64>(at), seed);
    store<u32>(cursor, load<u32>(cursor) + 8);
  }
  for (let cursor: usize = TEXT, next = queueAt; cursor < CURSORS_END; cursor += 4) {
    const bytes = load<usize>(cursor);
    store<usize>(cursor, next);
    next += bytes;
  }
  for (let at = hashesAt; at < end; at += 8) {
    const hash = load<u64>(at);
    const cursor = cursorOf(hash, seed);
    const to = load<usize>(cursor);
    store<u64>(to, hash);
    store<usize>(cursor, to + 8);
  }
}

export function tally(keys: u32, seed: u32): bool {
  sortHashes(keys, seed);
  const starts = startSlots;
  const length = segmentLength;
  const xors = xorsAt;
  const counts = countsAt;
  let seen: u32 = 0;
  for (let at = queueAt, end = at + (keys << 3); at < end; at += 8) {
    const hash = load<u64>(at);
    const high = <u32>(hash >> 32);
    const state = stateOf(<u32>hash, high, seed);
    const first = firstSlot(state, starts);
    seen |= toggle(xors, counts, first, hash, 1);
    seen |= toggle(xors, counts, laterSlot(1, first, state, high, length), hash, 1);
    seen |= toggle(xors, counts, laterSlot(2, first, state, high, length), hash, 1);
    seen |= toggle(xors, counts, laterSlot(3, first, state, high, length), hash, 1);
  }
  return seen <= <u32>u8.MAX_VALUE;
}

export function peel(slots: u32, seed: u32): u32 {
  const starts = startSlots;
  const length = segmentLength;
  const xors = xorsAt;
  const counts = countsAt;
  let end = queueAt;
  let peeled = queueAt;
  for (let slot: u32 = 0; slot < slots; slot++) end = enqueue(end, slot, load<u8>(counts + slot));
  for (let at = queueAt; at < end; at += 4) {
    const own = load<u32>(at);
    if (load<u8>(counts + own) == 0) continue;
    const hash = load<u64>(xors + (own << 3));
    const high = <u32>(hash >> 32);
    const state = stateOf(<u32>hash, high, seed);
    const first = firstSlot(state, starts);
    const second = laterSlot(1, first, state, high, length);
    const third = laterSlot(2, first, state, high, length);
    const fourth = laterSlot(3, first, state, high, length);
    end = enqueue(end, first, toggle(xors, counts, first, hash, -1));
    end = enqueue(end, second, toggle(xors, counts, second, hash, -1));
    end = enqueue(end, third, toggle(xors, counts, third, hash, -1));
    end = enqueue(end, fourth, toggle(xors, counts, fourth, hash, -1));
    store<u64>(xors + (own << 3), hash);
    store<u32>(peeled, own);
    peeled += 4;
  }
  return <u32>(peeled - queueAt) >> 2;
}

export function assign(keys: u32, seed: u32): void {
  const starts = startSlots;
  const length = segmentLength;
  const bits = slotBits;
  const xors = xorsAt;
  for (let first = queueAt, at = first + (keys << 2); at > first; ) {
    const own = load<u32>((at -= 4));
    const hash = load<u64>(xors + (own << 3));
    const value = <u64>mismatchOf(DATA, <u32>hash, <u32>(hash >> 32), seed, starts, length, bits);
    const address = slotAddress(DATA, own, bits);
    store<u64>(address, load<u64>(address) | (value << ((own * bits) & 7)));
  }
}
