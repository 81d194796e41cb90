// The smallest module that shows whether a runtime runs WASM and, in its SIMD build, accepts SIMD.

export function canary(): void {
  if (ASC_FEATURE_SIMD) v128.store(0, i8x16.popcnt(v128.load(0)));
}
