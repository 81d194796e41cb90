import { DATA, CACHE_LINE_BYTES } from '../abi/memory-map';
import { scratchFor } from '../backend';
import type { Backend } from '../interfaces';
import { createMemory } from '../wasm/runtime';
import type { WasmMemory } from '../wasm/types';
import { Workspace } from './workspace';

/** The most that one block holds. Typed arrays and WASM addresses both end at twice this. */
export const MAX_BLOCK_BYTES = 2 ** 31;

// Smaller blocks get no WASM memory of their own. On x64 a process has room for only about a hundred memories, and
// other libraries need some too.
const OWN_MEMORY_BYTES = 256 * 1024;
/** A block of this size is worth a memory even when they are scarce. */
const PRIORITY_BYTES = 64 * 1024 * 1024;
const PLENTIFUL_MEMORIES = 64;
const SPARE_MEMORIES = 8;
/** A refused memory costs several garbage collections. So after a refusal, this many blocks do not ask for one. */
const PAUSE_AFTER_REFUSAL = 64;

let memoriesMade = 0;
let pause = 0;

function tryOwnWorkspace(byteLength: number): Workspace | undefined {
  const polite = byteLength < PRIORITY_BYTES;
  if (polite && pause > 0) {
    pause--;
    return undefined;
  }
  try {
    if (polite && memoriesMade >= PLENTIFUL_MEMORIES && memoriesMade % SPARE_MEMORIES === 0) {
      // No API tells how many memories are left. So test that the next few can be made, with as many again to spare.
      Array.from({ length: 2 * SPARE_MEMORIES }, () => createMemory(0));
    }
    const memory = createMemory(DATA + byteLength);
    memoriesMade++;
    return new Workspace(memory.buffer, memory);
  } catch {
    pause = PAUSE_AFTER_REFUSAL;
    return undefined;
  }
}

/** Memory for a block that threads share: a WASM memory if possible, and otherwise a SharedArrayBuffer. */
export function createSharedMemory(byteLength: number, backend: Backend): WasmMemory {
  if (typeof SharedArrayBuffer === 'undefined') {
    throw new RangeError('shared: true needs SharedArrayBuffer, which a page has only if it is cross-origin isolated');
  }
  try {
    if (backend === 'wasm') return createMemory(DATA + byteLength, true);
  } catch {
    // The JS kernel takes over.
  }
  return { buffer: new SharedArrayBuffer(DATA + byteLength) };
}

/**
 * Zeroed storage for bits, rounded up to whole cache lines. A large block of the WASM backend owns a
 * memory, where kernels work on it in place. Any other is an ordinary typed array. The garbage
 * collector frees both.
 */
export class Block {
  readonly own: Workspace | undefined;
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  /** A closure and not a field, for the same reason as in `Hasher`. */
  private readonly getScratch: () => Workspace;

  /** `shared` comes from `createSharedMemory`. If it is given, the block uses its bytes and allocates nothing. */
  constructor(byteLength: number, backend?: Backend, readonly shared?: WasmMemory) {
    const scratch = scratchFor(backend);
    this.getScratch = () => scratch;
    const length = Math.ceil(byteLength / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    this.own = !shared && scratch.memory && length >= OWN_MEMORY_BYTES ? tryOwnWorkspace(length) : undefined;
    const memory = shared ?? this.own;
    const buffer = memory?.buffer ?? new ArrayBuffer(length);
    const offset = memory ? DATA : 0;
    this.bytes = new Uint8Array(buffer, offset, length);
    this.words = new Int32Array(buffer, offset, length / 4);
  }

  get backend(): Backend {
    return this.scratch.backend;
  }

  get scratch(): Workspace {
    return this.getScratch();
  }
}
