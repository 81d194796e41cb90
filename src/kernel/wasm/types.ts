// Structural types, so that users' projects need neither the DOM's nor Node's declarations.

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
}

/** A module of assembly/modules, as the build supplies it. */
export interface WasmBinary {
  /** The bytes as ./packing spells them, to compile on first use. */
  readonly scalar?: string;
  readonly simd?: string;
  /** The compiled module. Edge runtimes, which refuse to compile bytes, have it from the start. */
  module?: object;
}
