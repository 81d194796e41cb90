import { PAGE_BYTES, RUN } from '../abi/memory-map';
import type { Hasher } from '../hashing/hasher';
import type { Backend } from '../interfaces';
import { NO_ROOM, writeKey } from '../keys/keys';
import { MAX_BLOCK_BYTES } from '../memory/block';
import { blocksEqual } from '../memory/words';
import type { Workspace } from '../memory/workspace';
import { copyValues } from '../results';
import type { WasmMemory } from '../wasm/types';
import { byteLengthOfPlan, ProbeKernel, StorePlan } from './layout';
import type { Prober } from './prober';
import { StoreWindow } from './window';

/** The bytes of a store as a save reads them, which may take a while. */
export interface Snapshot {
  parts: readonly Uint8Array[];
  release(): void;
}

export interface StoreOptions {
  /** The most bytes to hold at a time, for a store that holds only part of its plan. */
  readonly room?: number;
  /** The size of each window. The default is the largest possible. */
  readonly windowBytes?: number;
  /** For a store that threads share: the memory of each window. */
  readonly shared?: readonly WasmMemory[];
}

/** Where the answers of several windows are ANDed. */
const agreed = /* @__PURE__ */ new Uint8Array(RUN);

/**
 * The cells of a filter, in as many windows as they need. Methods that take another store expect the same plan.
 * A store with a limited `room` holds one stretch of the cells, and counts all the others as set.
 */
export class Store implements Prober {
  readonly windows: StoreWindow[] = [];
  readonly hasher: Hasher;
  readonly seed: number;
  /** The length of the whole plan. */
  readonly byteLength: number;
  private readonly windowBytes: number;
  // Set only for a single window in its own memory, where one call hashes a key and probes it.
  private readonly own: Workspace | undefined;
  private readonly hashAndProbe: ProbeKernel['probeKey'];
  /** The snapshots that still read the store's own bytes. */
  private snapshots: Snapshot[] = [];

  constructor(readonly plan: StorePlan, backend?: Backend, options: StoreOptions = {}) {
    const { tileBytes = PAGE_BYTES } = plan;
    const { room = Infinity, windowBytes = MAX_BLOCK_BYTES - (MAX_BLOCK_BYTES % tileBytes) } = options;
    this.seed = plan.seed;
    this.byteLength = byteLengthOfPlan(plan);
    this.windowBytes = windowBytes;
    for (let left = Math.min(room, this.byteLength); left > 0; left -= windowBytes) {
      const window = new StoreWindow(plan, Math.min(left, windowBytes), backend, options.shared?.[this.windows.length]);
      window.place(this.windows.length * windowBytes, Math.min(left, windowBytes));
      this.windows.push(window);
    }
    const [{ hasher, block, kernel }] = this.windows;
    this.hasher = hasher;
    this.own = this.windows.length === 1 ? block.own : undefined;
    this.hashAndProbe = this.own && kernel.probeKey;
  }

  /** The bytes of each window, in order. They are views, not copies. */
  get parts(): Uint8Array[] {
    return this.windows.map((window) => window.bytes);
  }

  probeKey(action: number, key: unknown): number {
    const { hashAndProbe, hasher } = this;
    if (hashAndProbe !== undefined) {
      const length = writeKey(this.own as Workspace, key, 0);
      if (length !== NO_ROOM) return hashAndProbe(action, length);
    }
    return this.probeHash(action, hasher.hash(key, this.seed | 0, 0), hasher.scratch.hashes[1]);
  }

  /** `probeKey` for a key whose 64-bit hash is known. */
  probeHash(action: number, low: number, high: number): number {
    const { windows } = this;
    let present = 1;
    for (let i = 0; i < windows.length; i++) present &= windows[i].kernel.probeHash(action, low, high);
    return present;
  }

  probeRun(action: number, digests: Int32Array, count: number, answers?: Uint8Array, at = 0): number {
    const { windows } = this;
    let present = windows[0].probeRun(action, digests, count);
    let found = windows[0].answers;
    for (let i = 1; i < windows.length; i++) {
      agreed.set(found);
      windows[i].probeRun(action, digests, count);
      found = windows[i].answers;
      for (let key = (present = 0); key < count; key++) present += found[key] &= agreed[key];
    }
    if (answers) copyValues(found, count, answers, at);
    return present;
  }

  /** The store's bytes from `start` on, up to `length` of them or the end of their window. It is a view. */
  bytesAt(start: number, length: number): Uint8Array {
    const { windows } = this;
    const { bytes, firstByte } = windows[Math.floor((start - windows[0].firstByte) / this.windowBytes)];
    return bytes.subarray(start - firstByte, start - firstByte + length);
  }

  /** How many cells are above zero. It may overwrite staged keys, so a visitor must use `share` instead. */
  count(): number {
    return this.windows.reduce((sum, { block }) => sum + this.plan.layout.cells.countInBlock(block), 0);
  }

  /** The share of the cells that are above zero here or in `other`, judging by the first `maxBytes` bytes. */
  share(other: Store, maxBytes: number): number {
    const { bits, countInWord } = this.plan.layout.cells;
    let count = 0;
    this.windows.forEach(({ block: { words }, firstByte }, index) => {
      const otherWords = other.windows[index].block.words;
      const end = Math.min(words.length, (maxBytes - firstByte) / 4);
      for (let i = 0; i < end; i++) count += countInWord(words[i] | otherWords[i]);
    });
    return count / Math.min(this.plan.cellCount, (8 * maxBytes) / bits);
  }

  combine(operation: number, other: Store): void {
    this.windows.forEach(({ block }, i) => this.plan.layout.cells.combine(operation, block, other.windows[i].block));
  }

  equals(other: Store): boolean {
    return this.windows.every(({ block }, i) => blocksEqual(block, other.windows[i].block));
  }

  copyFrom(other: Store): this {
    this.windows.forEach(({ bytes }, i) => bytes.set(other.windows[i].bytes));
    return this;
  }

  clear(): void {
    this.detachSnapshots();
    for (const { bytes } of this.windows) bytes.fill(0);
  }

  /** Keeps every key that the store has now, until released. Nothing is copied unless a key is about to be lost. */
  snapshot(): Snapshot {
    const snapshot: Snapshot = {
      parts: this.parts,
      release: () => void (this.snapshots = this.snapshots.filter((other) => other !== snapshot)),
    };
    this.snapshots.push(snapshot);
    return snapshot;
  }

  /** Gives the snapshots a copy of the bytes. Call it before any change that they must not see. */
  detachSnapshots(): void {
    if (this.snapshots.length === 0) return;
    const copies = this.parts.map((part) => part.slice());
    for (const snapshot of this.snapshots.splice(0)) snapshot.parts = copies;
  }
}
