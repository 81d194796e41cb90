// Implements CellKernel (src/kernel/cells.ts) for Guava's strategy MURMUR128_MITZ_64.
import { ANSWERS, DATA, HASHES } from '../../src/kernel/abi/memory-map';
import { joinHalves } from '../hashes/staged';

let filterBits: u64 = 0;
let probesPerKey: u32 = 0;

export function configure(cells: f64, lines: u32): void {
  filterBits = <u64>cells;
  probesPerKey = lines;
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

export function probeKey(adding: bool, low: u32, high: u32, stepLow: u32, stepHigh: u32): u32 {
  return visitKey(adding, joinHalves(low, high), joinHalves(stepLow, stepHigh));
}

export function probeRun(adding: bool, count: u32): void {
  for (let key: u32 = 0; key < count; key++) {
    store<u8>(key, visitKey(adding, load<u64>(key << 4, HASHES), load<u64>(key << 4, HASHES + 8)), ANSWERS);
  }
}
