// The one file that touches the WebAssembly API. The `bitloom/js` build has ./absent in its place.
import { instantiateSync } from '@assemblyscript/loader';
import { canaryBinary } from './binaries';
import { unpack } from './packing';
import type { WasmBinary, WasmMemory } from './types';

const WASM_PAGE_BYTES = 65536;

let simd = false;

export function createMemory(bytes: number, shared = false): WasmMemory {
  const pages = Math.ceil(bytes / WASM_PAGE_BYTES);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared });
}

/**
 * Returns the instance's own exports: the loader's wrappers spread their arguments, which is slow.
 * `imports` holds, by module name, whatever the module imports besides its memory, such as another instance's exports.
 */
export function instantiate<Exports>(
  binary: WasmBinary,
  memory: WasmMemory,
  imports?: Record<string, object>
): Exports {
  // Bun 0.5 can crash while it optimises a module that has several instances.
  if (!binary.module || 'Bun' in globalThis) {
    binary.module = new WebAssembly.Module(unpack((simd && binary.simd) || (binary.scalar as string)));
  }
  const env = { memory: memory as WebAssembly.Memory };
  return instantiateSync(binary.module, { ...imports, env }).instance.exports as unknown as Exports;
}

/** Throws the runtime's reason if it will not run WASM. Otherwise returns whether SIMD is in use. */
export function start(memory: WasmMemory): boolean {
  simd = !canaryBinary.simd || WebAssembly.validate(unpack(canaryBinary.simd));
  try {
    instantiate(canaryBinary, memory);
  } catch (error) {
    throw new Error(`${error}. A page must allow 'wasm-unsafe-eval'; on the edge, import bitloom/workerd or /edge`);
  }
  return simd;
}
