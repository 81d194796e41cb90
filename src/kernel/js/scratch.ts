import { DATA } from '../abi/memory-map';
import { Workspace } from '../memory/workspace';

/**
 * The JS backend's counterpart of the shared WASM memory. It is a constant so that V8 can fold it into compiled code.
 */
export const jsScratch = /* @__PURE__ */ new Workspace(/* @__PURE__ */ new ArrayBuffer(DATA));

/** A constant of its own, which the hashes read without first loading a property. */
export const textView = /* @__PURE__ */ (() => jsScratch.textView)();
