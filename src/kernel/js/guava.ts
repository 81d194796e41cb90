// The JS form of assembly/modules/guava.ts.
import { ADD } from '../abi/probing';
import { carry } from './integers';
import { JsProbeKernel } from './probe-kernel';

/** Exact below 2^52. It is faster than `%`, which on doubles calls into C. */
function remainder(value: number, divisor: number): number {
  return value - Math.floor(value / divisor) * divisor;
}

export class GuavaKernel extends JsProbeKernel {
  probeHash(action: number, low: number, high: number): number {
    const { hashes } = this.hasher.scratch;
    return this.visitKey(action, low, high, hashes[2], hashes[3]);
  }

  protected override probeDigest(action: number, digests: Int32Array, key: number): number {
    return this.visitKey(action, digests[4 * key], digests[4 * key + 1], digests[4 * key + 2], digests[4 * key + 3]);
  }

  private visitKey(action: number, low: number, high: number, stepLow: number, stepHigh: number): number {
    const { bytes, cellCount, visitsPerKey } = this;
    const words = cellCount / 64;
    let present = 1;
    for (let left = visitsPerKey; left > 0; left--) {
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
}
