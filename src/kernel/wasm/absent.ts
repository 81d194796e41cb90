// Stands in for ./runtime in the `bitloom/js` build.

function refuse(): never {
  throw new Error('bitloom/js is built without WASM');
}

export { refuse as createMemory, refuse as instantiate, refuse as start };
