import type { Hasher } from '../hashing/hasher';
import type { Backend } from '../interfaces';
import { Block } from '../memory/block';
import { copyValues } from '../results';
import { instantiate } from '../wasm/runtime';
import type { WasmMemory } from '../wasm/types';
import type { ProbeKernel, StorePlan } from './layout';

/** A stretch of a store's bytes in one block, with the kernel that probes them. */
export class StoreWindow {
  readonly block: Block;
  /** Works in the block's own memory if it has one, so that digests need not be copied there. */
  readonly hasher: Hasher;
  readonly kernel: ProbeKernel;
  firstByte = 0;
  /** The window's bytes, without the block's padding. */
  bytes: Uint8Array;

  /** Call `place` before probing. */
  constructor(private readonly plan: StorePlan, room: number, backend: Backend | undefined, shared?: WasmMemory) {
    const { hasherFor, binary, JsKernel } = plan.layout;
    const { own, bytes } = (this.block = new Block(room, backend, shared));
    this.bytes = bytes;
    this.hasher = hasherFor(backend, own);
    this.kernel = own?.memory
      ? instantiate(binary, own.memory, { hash: this.hasher.kernel })
      : new JsKernel(this.block, this.hasher);
  }

  /** Makes the block stand for these bytes of the store. It leaves the block's contents as they are. */
  place(firstByte: number, byteLength: number): void {
    const { bytes } = this.block;
    this.firstByte = firstByte;
    this.bytes = bytes.length === byteLength ? bytes : bytes.subarray(0, byteLength);
    this.kernel.configure(firstByte, byteLength, this.plan.seed | 0, ...this.plan.parameters);
  }

  /** The answers to the last run. */
  get answers(): Uint8Array {
    return this.hasher.scratch.answers;
  }

  /** Returns how many of the keys were present. */
  probeRun(action: number, digests: Int32Array, count: number): number {
    const { hashes } = this.hasher.scratch;
    if (digests !== hashes) copyValues(digests, count * this.plan.layout.digestWords, hashes, 0);
    return this.kernel.probeRun(action, count);
  }
}
