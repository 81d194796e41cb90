// The twin of assembly/modules/guava.ts.
import { ADD } from '../abi/actions';
import type { CellTwin } from './cell-kernel';
import { carry } from './integers';

/** Exact below 2^52, where `%` on doubles would call into C. */
function remainder(value: number, divisor: number): number {
  return value - Math.floor(value / divisor) * divisor;
}

export function probeGuava(
  { bytes, cells, linesPerKey }: CellTwin,
  action: number,
  low: number,
  high: number,
  stepLow: number,
  stepHigh: number
): number {
  const words = cells / 64;
  let present = 1;
  for (let left = linesPerKey; left > 0; left--) {
    // The low six bits pick the bit in its word. The 57 above them are divided in two steps.
    const upper = remainder((high & 0x7fffffff) * 0x2000 + (low >>> 19), words);
    const word = remainder(upper * 0x2000 + ((low >>> 6) & 0x1fff), words);
    const at = (word << 3) | (~(low >> 3) & 7);
    const byte = bytes[at];
    present &= byte >> (low & 7);
    if (action === ADD) bytes[at] = byte | (1 << (low & 7));
    else if (!present) break;
    low = (low + stepLow) | 0;
    high = (high + stepHigh + carry(low, stepLow)) | 0;
  }
  return present;
}
