import { DATA, TEXT } from '../memory-map';
import { Workspace } from '../workspace';

const buffer = /* @__PURE__ */ new ArrayBuffer(DATA);

/** The JS backend's counterpart of the shared WASM memory. As a constant, it folds into compiled code. */
export const jsScratch = /* @__PURE__ */ new Workspace(buffer);

/** TEXT and the slack after it, for reading words at any offset. */
export const textView = /* @__PURE__ */ new DataView(buffer, TEXT);
