import { checkOptions, rangeError, typeError } from '../check';
import type { Backend } from './interfaces';
import { jsScratch } from './js/scratch';
import { DATA } from './abi/memory-map';
import { createMemory, start } from './wasm/runtime';
import { Workspace } from './memory/workspace';

/** The option that chooses a backend. Every structure that hashes or counts bits takes it. */
export interface BackendOptions {
  /** The default is WASM where that runs, and JS elsewhere. Asking for `'wasm'` throws where it is not available. */
  backend?: Backend;
}

/** What `backendInfo` returns. */
export interface BackendInfo {
  /** The backend that structures use unless told otherwise. */
  backend: Backend;
  /** Whether the WASM kernels use SIMD. */
  simd: boolean;
  /** Why the backend is JS, if it is. */
  reason: string | undefined;
}

let defaultScratch: Workspace | undefined;
let simd = false;
let reason: string | undefined;

function detect(): Workspace {
  try {
    const memory = createMemory(DATA);
    simd = start(memory);
    return new Workspace(memory.buffer, memory);
  } catch (error) {
    reason = (error as Error).message;
    return jsScratch;
  }
}

/** The workspace in which every structure of a backend hashes. Nothing in it outlives a call. */
export function scratchFor(backend?: Backend): Workspace {
  if (backend === 'js') return jsScratch;
  defaultScratch ??= detect();
  if (backend === undefined || backend === defaultScratch.backend) return defaultScratch;
  if (backend === 'wasm') throw new RangeError(`backend "wasm" is not available: ${reason}`);
  throw (typeof backend === 'string' ? rangeError : typeError)('backend', '"wasm" or "js"', backend);
}

/** Tells which backend is the default here, and why if it is JS. */
export function backendInfo(): BackendInfo {
  return { backend: scratchFor().backend, simd, reason };
}

/** Returns `options.backend`, and refuses any other option. */
export function backendOf(options: BackendOptions = {}): Backend | undefined {
  return checkOptions(options, ['backend']).backend;
}
