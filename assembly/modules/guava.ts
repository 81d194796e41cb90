// Implements ProbeKernel (src/kernel/probing/layout.ts) for Guava's strategy MURMUR128_MITZ_64.
import { ANSWERS, DATA, HASHES } from '../../src/kernel/abi/memory-map';
import { joinHalves } from '../hashes/staged';

/** From the MurmurHash3 x64_128 module in the same memory. */
@external('hash', 'hashKey')
declare function hashKey(length: u32, seed: u32): u32;

let filterBits: u64 = 0;
let probesPerKey: u32 = 0;

/** A Guava filter is always one whole window, with the seed 0. */
export function configure(_firstByte: f64, _byteLength: f64, _seed: u32, bits: f64, hashes: u32): void {
  filterBits = <u64>bits;
  probesPerKey = hashes;
}

function visitKey(adding: bool, combined: u64, step: u64): u32 {
  const bits = filterBits;
  let present: u32 = 1;
  for (let left = probesPerKey; left; left--, combined += step) {
    const bit = (combined & i64.MAX_VALUE) % bits;
    // The words stay big-endian, as they are saved.
    const at = <usize>(bit >> 3) ^ 7;
    const byte = <u32>load<u8>(at, DATA);
    present &= byte >> (<u32>bit & 7);
    if (adding) store<u8>(at, byte | (1 << (<u32>bit & 7)), DATA);
    else if (!present) break;
  }
  return present;
}

export function probeHash(adding: bool, low: u32, high: u32): u32 {
  return visitKey(adding, joinHalves(low, high), load<u64>(HASHES + 8));
}

export function probeKey(adding: bool, length: u32): u32 {
  return probeHash(adding, hashKey(length, 0), load<u32>(HASHES + 4));
}

export function probeRun(adding: bool, count: u32): u32 {
  let presentKeys: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const present = visitKey(adding, load<u64>(key << 4, HASHES), load<u64>(key << 4, HASHES + 8));
    store<u8>(key, present, ANSWERS);
    presentKeys += present;
  }
  return presentKeys;
}
