import { typeError } from '../../check';
import { DATA } from '../../kernel/abi/memory-map';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import type { Backend } from '../../kernel/interfaces';
import { createSharedMemory, MAX_BLOCK_BYTES } from '../../kernel/memory/block';
import { PAGED, SHARED } from '../../kernel/probing/layouts';
import type { Snapshot, Store } from '../../kernel/probing/store';
import type { WasmMemory } from '../../kernel/wasm/types';
import { FilterStore } from '../filter-store';
import type { Target } from '../fullness';
import { isPossible } from '../saved-shape';
import { byteLengthOf, Shape } from '../shape';

/**
 * Each thread counts only its own new keys. So it measures how full the filter is each time it has added this share of
 * the capacity.
 */
const THREAD_HEADROOM = 1 / 128;

/** What `share` returns. Send it to a worker by `workerData` or `postMessage`, and there call `fromShared`. */
export interface SharedHandle {
  readonly type: 'BloomFilter';
  /** @internal */
  readonly shape: Shape;
  /** @internal */
  readonly target: Target | undefined;
  /** @internal */
  readonly memories: readonly WasmMemory[];
}

function windowLengths(shape: Shape): number[] {
  const bytes = byteLengthOf(shape);
  const length = Math.ceil(bytes / MAX_BLOCK_BYTES);
  return Array.from({ length }, (_, i) => Math.min(MAX_BLOCK_BYTES, bytes - i * MAX_BLOCK_BYTES));
}

/**
 * One thread's view of a filter's shared bits.
 * @internal
 */
export class SharedStore extends FilterStore {
  private constructor(shape: Shape, backend: Backend | undefined, readonly memories: readonly WasmMemory[]) {
    super(SHARED, shape, backend, undefined, { shared: memories });
  }

  static create(shape: Shape, backend: Backend | undefined): SharedStore {
    if (shape.layout !== 'paged') throw new RangeError('only a filter that was made from a capacity can be shared');
    const memories = windowLengths(shape).map((length) => createSharedMemory(length, xxh64Hasher(backend).backend));
    return new SharedStore(shape, backend, memories);
  }

  static attach(handle: SharedHandle, backend: Backend | undefined): SharedStore {
    const { shape, target, memories } = Object(handle) as Partial<SharedHandle>;
    const arrived = (length: number, i: number): boolean => Number(memories?.[i]?.buffer?.byteLength) >= DATA + length;
    if (!shape || !memories || !isPossible(shape) || !windowLengths(shape).every(arrived)) {
      throw typeError('handle', 'what share() returned, sent by workerData or postMessage', handle);
    }
    return new SharedStore(shape, backend, memories).setTarget(target);
  }

  /** The operation is always OR. It must be atomic, or it could undo what another thread adds meanwhile. */
  override combine(_operation: number, other: Store): void {
    this.windows.forEach(({ block: { words } }, index) =>
      other.windows[index].block.words.forEach((word, i) => word & ~words[i] && Atomics.or(words, i, word))
    );
    this.setTarget(this.target);
  }

  override clone(): FilterStore {
    return super.clone(PAGED);
  }

  /** Another thread may clear the filter at any time, so a save copies it at the start. */
  override snapshot(): Snapshot {
    const snapshot = super.snapshot();
    this.detachSnapshots();
    return snapshot;
  }

  protected override renewHeadroom(): void {
    super.renewHeadroom();
    this.headroom = Math.min(this.headroom, 1 + THREAD_HEADROOM * (this.target as Target).capacity);
  }
}
