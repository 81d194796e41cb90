// Implements CellKernel (src/kernel/cells.ts) for Parquet's split-block filter.
import { ANSWERS, DATA, HASHES, STATE } from '../../src/kernel/abi/memory-map';

let blockCount: u64 = 0;

export function configure(cells: f64): void {
  blockCount = <u64>cells >> 8;
}

@inline
function blockOf(high: u32): usize {
  return <usize>((<u64>high * blockCount) >> 32) << 5;
}

/** Visits two neighbouring words of a block at once, and returns those of the key's bits that were clear. */
@inline
function visitPair(adding: bool, at: usize, low: u32, salt: u32, nextSalt: u32): u64 {
  const mask = ((<u64>1) << ((low * salt) >> 27)) | ((<u64>0x100000000) << ((low * nextSalt) >> 27));
  const pair = load<u64>(at, DATA);
  if (adding) store<u64>(at, pair | mask, DATA);
  return mask & ~pair;
}

@inline
function visitBlock(adding: bool, block: usize, low: u32): u32 {
  const clear =
    visitPair(adding, block, low, 0x47b6137b, 0x44974d91) |
    visitPair(adding, block + 8, low, 0x8824ad5b, 0xa2b7289d) |
    visitPair(adding, block + 16, low, 0x705495c7, 0x2df1424b) |
    visitPair(adding, block + 24, low, 0x9efc4947, 0x5c6bfb31);
  return u32(clear == 0);
}

export function probeKey(adding: bool, low: u32, high: u32): u32 {
  return adding ? visitBlock(true, blockOf(high), low) : visitBlock(false, blockOf(high), low);
}

export function probeRun(adding: bool, count: u32): void {
  // The loads of a loop this tight all wait for memory at the same time.
  let sink: u32 = 0;
  for (let at: usize = 0; at < count << 3; at += 8) sink ^= load<u32>(blockOf(load<u32>(at, HASHES + 4)), DATA);
  store<u32>(STATE, sink);
  for (let key: u32 = 0; key < count; key++) {
    store<u8>(key, probeKey(adding, load<u32>(key << 3, HASHES), load<u32>(key << 3, HASHES + 4)), ANSWERS);
  }
}
