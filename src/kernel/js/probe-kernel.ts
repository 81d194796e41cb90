import type { Hasher } from '../hashing/hasher';
import type { Block } from '../memory/block';
import type { ProbeKernel } from '../probing/layout';

/** What the JS forms of the probe modules share. They read digests from either backend's scratch space. */
export abstract class JsProbeKernel implements ProbeKernel {
  protected readonly bytes: Uint8Array;
  protected readonly words: Int32Array;
  protected firstByte = 0;
  protected byteLength = 0;
  // The parameters of every Bloom filter. A layout with others overrides `configure`.
  protected cellCount = 0;
  protected visitsPerKey = 0;
  protected probesPerVisit = 0;

  constructor(block: Block, protected readonly hasher: Hasher) {
    this.bytes = block.bytes;
    this.words = block.words;
  }

  configure(firstByte: number, byteLength: number, _seed: number, ...parameters: number[]): void {
    this.firstByte = firstByte;
    this.byteLength = byteLength;
    [this.cellCount, this.visitsPerKey, this.probesPerVisit] = parameters;
  }

  abstract probeHash(action: number, low: number, high: number): number;

  probeRun(action: number, count: number): number {
    const { hashes, answers } = this.hasher.scratch;
    let present = 0;
    for (let i = 0; i < count; i++) present += answers[i] = this.probeDigest(action, hashes, i);
    return present;
  }

  protected probeDigest(action: number, digests: Int32Array, key: number): number {
    return this.probeHash(action, digests[2 * key], digests[2 * key + 1]);
  }
}
