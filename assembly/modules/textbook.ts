// Implements ProbeKernel (src/kernel/probing/layout.ts) for the textbook layout.
import { ANSWERS, DATA, HASHES } from '../../src/kernel/abi/memory-map';
import { spread } from '../layout';
import { hashKey } from '../probing';

let seed: u32 = 0;
let filterBits: f64 = 0;
let probesPerKey: u32 = 0;
let firstBit: u64 = 0;
let bitCount: u64 = 0;

export function configure(firstByte: f64, byteLength: f64, hashSeed: u32, bits: f64, hashes: u32): void {
  seed = hashSeed;
  filterBits = bits;
  probesPerKey = hashes;
  firstBit = <u64>firstByte * 8;
  bitCount = <u64>byteLength * 8;
}

export function probeHash(adding: bool, low: u32, high: u32): u32 {
  let present: u32 = 1;
  for (let probe: u32 = 0; probe < probesPerKey; probe++) {
    const bit = spread(low, high, probe, filterBits) - firstBit;
    if (bit >= bitCount) continue;
    const at = (<usize>(bit >> 5)) << 2;
    const word = load<u32>(at, DATA);
    present &= word >> <u32>bit;
    if (adding) store<u32>(at, word | (1 << <u32>bit), DATA);
    else if (!present) break;
  }
  return present;
}

export function probeKey(adding: bool, length: u32): u32 {
  return probeHash(adding, hashKey(length, seed, 0), load<u32>(HASHES + 4));
}

export function probeRun(adding: bool, count: u32): u32 {
  let presentKeys: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const present = probeHash(adding, load<u32>(key << 3, HASHES), load<u32>(key << 3, HASHES + 4));
    store<u8>(key, present, ANSWERS);
    presentKeys += present;
  }
  return presentKeys;
}
