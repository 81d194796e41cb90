import { scratchFor } from '../backend';
import { Hasher } from './hasher';
import type { Backend, HashKernel } from '../interfaces';
import { murmur128InJs } from '../js/murmur128';
import { murmur32InJs } from '../js/murmur32';
import { xxh32InJs } from '../js/xxh32';
import { xxh64InJs } from '../js/xxh64';
import { murmur128Binary, murmur32Binary, xxh32Binary, xxh64Binary } from '../wasm/binaries';
import type { Workspace } from '../memory/workspace';
import type { WasmBinary } from '../wasm/types';

/** Gives an algorithm's hasher for a backend. With `own`, it gives a new hasher that works in that block's memory. */
export type HasherSource = (backend?: Backend, own?: Workspace) => Hasher;

function hasherSource(binary: WasmBinary, jsForm: HashKernel): HasherSource {
  let wasm: Hasher | undefined;
  let js: Hasher | undefined;
  return (backend, own) => {
    if (own) return new Hasher(own, own.kernel(binary));
    const scratch = scratchFor(backend);
    return scratch.memory
      ? (wasm ??= new Hasher(scratch, scratch.kernel(binary)))
      : (js ??= new Hasher(scratch, jsForm));
  };
}

export const xxh32Hasher = /* @__PURE__ */ hasherSource(xxh32Binary, xxh32InJs);
export const xxh64Hasher = /* @__PURE__ */ hasherSource(xxh64Binary, xxh64InJs);
export const murmur32Hasher = /* @__PURE__ */ hasherSource(murmur32Binary, murmur32InJs);
export const murmur128Hasher = /* @__PURE__ */ hasherSource(murmur128Binary, murmur128InJs);
