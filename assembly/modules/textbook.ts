// Implements ProbeKernel (src/kernel/interfaces.ts) for the textbook layout.
import { ANSWERS, DATA, HASHES, PAGE_BYTES } from '../../src/kernel/abi/memory-map';
import { spread } from '../layout';

let filterBits: f64 = 0;
let probesPerKey: u32 = 0;
let firstBit: u64 = 0;
let bitCount: u64 = 0;

export function configure(bits: f64, lines: u32, probes: u32, firstPage: u32, pages: u32): void {
  filterBits = bits;
  probesPerKey = lines * probes;
  firstBit = <u64>firstPage * PAGE_BYTES * 8;
  bitCount = <u64>pages * PAGE_BYTES * 8;
}

function visitKey(low: u32, high: u32, write: bool): u32 {
  let present: u32 = 1;
  for (let probe: u32 = 0; probe < probesPerKey; probe++) {
    const bit = spread(low, high, probe, filterBits) - firstBit;
    if (bit >= bitCount) continue;
    const at = (<usize>(bit >> 5)) << 2;
    const word = load<u32>(at, DATA);
    present &= word >> <u32>bit;
    if (write) store<u32>(at, word | (1 << <u32>bit), DATA);
    else if (!present) break;
  }
  return present;
}

export function testKey(low: u32, high: u32): u32 {
  return visitKey(low, high, false);
}

export function setKey(low: u32, high: u32): u32 {
  return visitKey(low, high, true);
}

export function probeRun(count: u32, write: bool): void {
  for (let key: u32 = 0; key < count; key++) {
    const present = visitKey(load<u32>(key << 3, HASHES), load<u32>(key << 3, HASHES + 4), write);
    store<u8>(key, load<u8>(key, ANSWERS) & present, ANSWERS);
  }
}
