// The JS form of assembly/modules/shared.ts: a paged filter that several threads add to at once, without locks.
//
// Atomic ORs alone would lose no key. But two threads that add the same key could each set some of its bits, and both
// would report it as new. So a thread first claims the key, by a compare-and-swap of its hash into a slot of a table.
// Only the thread whose swap succeeds reports the key as new.
//
// The low bits of a hash pick its slot, so the slot need not store the lowest bit and uses it to mean "not finished". A
// thread that finds an unfinished claim sets that key's bits itself and goes on. So no thread ever waits for another,
// which may have been terminated.
import { CACHE_LINE_BYTES } from '../abi/memory-map';
import { CLAIM_COUNT, SET_ATOMICALLY, TEST } from '../abi/probing';
import type { Hasher } from '../hashing/hasher';
import type { Block } from '../memory/block';
import type { ProbeKernel } from '../probing/layout';
import { sharedBinary } from '../wasm/binaries';
import { instantiate } from '../wasm/runtime';
import type { WasmMemory } from '../wasm/types';
import { PagedKernel } from './paged';

/** How many claims are prefetched at once. With many more, another thread would often take a cache line back first. */
const CLAIMS_AHEAD = 32;

interface SharedModule extends Pick<ProbeKernel, 'configure'> {
  /** Returns 1 if the key was present, else 0. */
  addHash(low: number, high: number): number;
}

/** Only adding goes to WASM. Lookups need no atomics, and are faster in JS than with a WASM call for each key. */
export class SharedKernel extends PagedKernel {
  private readonly claims: BigInt64Array;
  private readonly claimBytes: Uint8Array;
  private readonly module: SharedModule | undefined;

  constructor(block: Block, hasher: Hasher) {
    super(block, hasher);
    const memory = block.shared as WasmMemory;
    this.claims = new BigInt64Array(memory.buffer, 0, (CLAIM_COUNT * CACHE_LINE_BYTES) / 8);
    this.claimBytes = new Uint8Array(memory.buffer, 0, CLAIM_COUNT * CACHE_LINE_BYTES);
    this.module = hasher.backend === 'wasm' && 'grow' in memory ? instantiate(sharedBinary, memory) : undefined;
  }

  override configure(firstByte: number, byteLength: number, seed: number, ...parameters: number[]): void {
    super.configure(firstByte, byteLength, seed, ...parameters);
    this.module?.configure(firstByte, byteLength, seed, ...parameters);
  }

  override probeHash(action: number, low: number, high: number): number {
    if (action === TEST) return super.probeHash(TEST, low, high);
    return this.module ? this.module.addHash(low, high) : super.probeHash(TEST, low, high) || this.addHash(low, high);
  }

  /**
   * Prefetches the next keys' claims from other cores, by writing to the unused last byte of each claim's cache line.
   */
  protected override probeDigest(action: number, digests: Int32Array, key: number): number {
    if (action !== TEST && key % CLAIMS_AHEAD === 0) {
      for (let i = key; i < key + CLAIMS_AHEAD; i++) {
        this.claimBytes[(digests[2 * i] & (CLAIM_COUNT - 1)) * CACHE_LINE_BYTES + CACHE_LINE_BYTES - 1] = 0;
      }
    }
    return this.probeHash(action, digests[2 * key], digests[2 * key + 1]);
  }

  private addHash(low: number, high: number): number {
    const { claims } = this;
    const slot = ((low & (CLAIM_COUNT - 1)) * CACHE_LINE_BYTES) / 8;
    const claim = (BigInt(high) << 32n) | BigInt((low | 1) >>> 0);
    let found: bigint;
    do {
      found = Atomics.load(claims, slot);
      if (found & 1n) super.probeHash(SET_ATOMICALLY, Number(found & 0xfffffffen) | (low & 1), Number(found >> 32n));
      if (super.probeHash(TEST, low, high)) return 1;
    } while (Atomics.compareExchange(claims, slot, found, claim) !== found);
    super.probeHash(SET_ATOMICALLY, low, high);
    Atomics.compareExchange(claims, slot, claim, claim - 1n);
    return 0;
  }
}
