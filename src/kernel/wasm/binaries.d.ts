// The build generates binaries.js beside this file, with one export for each of assembly/modules.
import type { WasmBinary } from './types';

export const bitsBinary: WasmBinary;
export const canaryBinary: WasmBinary;
export const countingBinary: WasmBinary;
export const fuseBinary: WasmBinary;
export const guavaBinary: WasmBinary;
export const linesBinary: WasmBinary;
export const murmur32Binary: WasmBinary;
export const murmur128Binary: WasmBinary;
export const pagedBinary: WasmBinary;
export const parquetBinary: WasmBinary;
export const rollingBinary: WasmBinary;
export const sharedBinary: WasmBinary;
export const peelingBinary: WasmBinary;
export const tallyBinary: WasmBinary;
export const textbookBinary: WasmBinary;
export const wordsBinary: WasmBinary;
export const xxh32Binary: WasmBinary;
export const xxh64Binary: WasmBinary;
