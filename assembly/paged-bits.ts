// The probes of one visit to a cache line, one at a time.
import { ADD, SET_ATOMICALLY } from '../src/kernel/abi/probing';
import { nextProbe } from './layout';

/** Takes the action on the bit of one probe. The answer is the lowest bit of the result. */
@inline
function visitBit(line: usize, probe: u32, action: u32): u32 {
  const at = line + ((probe >> 28) << 2);
  if (ASC_FEATURE_THREADS) {
    if (action == SET_ATOMICALLY) return atomic.or<u32>(at, 1 << (probe >> 23)) >> (probe >> 23);
  }
  const word = load<u32>(at);
  if (action == ADD) store<u32>(at, word | (1 << (probe >> 23)));
  return word >> (probe >> 23);
}

/** Unrolled, as V8 checks the stack in every turn of a loop. Stopping at a clear bit would mispredict. */
@inline
export function visitLine(line: usize, probe: u32, probes: u32, action: u32): u32 {
  let present: u32 = 1;
  if (probes & 4) {
    present &= visitBit(line, (probe = nextProbe(probe)), action);
    present &= visitBit(line, (probe = nextProbe(probe)), action);
    present &= visitBit(line, (probe = nextProbe(probe)), action);
    present &= visitBit(line, (probe = nextProbe(probe)), action);
  }
  if (probes & 2) {
    present &= visitBit(line, (probe = nextProbe(probe)), action);
    present &= visitBit(line, (probe = nextProbe(probe)), action);
  }
  if (probes & 1) present &= visitBit(line, nextProbe(probe), action);
  return present;
}

