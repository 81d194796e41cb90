import { ENDS, STARTS, TEXT } from '../../src/kernel/abi/memory-map';

/** The address at which key `index` of the staged run starts. */
@inline
export function startOf(index: u32): usize {
  return TEXT + load<u32>(index << 2, STARTS);
}

@inline
export function endOf(index: u32): usize {
  return TEXT + load<u32>(index << 2, ENDS);
}

@inline
export function joinHalves(low: u32, high: u32): u64 {
  return ((<u64>high) << 32) | low;
}
