// Adds to a paged filter in a memory that several threads use at once. src/kernel/js/shared.ts is its JS form, and
// explains the claims. It takes one hash a call, because a list of hashes in that memory would be shared by all
// threads.
import { CACHE_LINE_BYTES } from '../../src/kernel/abi/memory-map';
import { CLAIM_COUNT, SET_ATOMICALLY, TEST } from '../../src/kernel/abi/probing';
import { joinHalves } from '../hashes/staged';
import { nextLineState } from '../layout';
import { visitLine } from '../paged-bits';
import { filterLines, firstPage, lineAddress, visitsPerKey, OUTSIDE, pageCount, probesPerVisit } from '../paged-window';
import { setWindow } from '../paged-window';

export function configure(firstByte: f64, byteLength: f64, seed: u32, bits: f64, lines: u32, probes: u32): void {
  setWindow(1, firstByte, byteLength, seed, bits, lines, probes);
}

@inline
function visitKey(action: u32, state: u32, high: u32): u32 {
  let present: u32 = 1;
  for (let left = visitsPerKey; ; state = nextLineState(state, high)) {
    const line = lineAddress(1, state, high, filterLines, firstPage, pageCount);
    if (line == OUTSIDE) break;
    present &= visitLine(line, state, probesPerVisit, action);
    if (--left == 0) break;
  }
  return present;
}

function setBits(low: u32, high: u32): void {
  visitKey(SET_ATOMICALLY, low, high);
}

export function addHash(low: u32, high: u32): u32 {
  const slot = (low % CLAIM_COUNT) * CACHE_LINE_BYTES;
  const claim = joinHalves(low | 1, high);
  let found: u64;
  do {
    found = atomic.load<u64>(slot);
    if (found & 1) setBits((<u32>found & ~1) | (low & 1), <u32>(found >> 32));
    if (visitKey(TEST, low, high)) return 1;
  } while (atomic.cmpxchg<u64>(slot, found, claim) != found);
  setBits(low, high);
  atomic.cmpxchg<u64>(slot, claim, claim - 1);
  return 0;
}
