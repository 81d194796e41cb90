import type { Backend } from '../interfaces';
import { ANSWERS, DATA, ENDS, HASHES, LINE_NUMBERS, RUN, STARTS, STATE, TEXT, TEXT_BYTES } from '../abi/memory-map';
import { instantiate } from '../wasm/runtime';
import type { WasmBinary, WasmMemory } from '../wasm/types';

/** Views on the areas of a buffer laid out by ./memory-map. The buffer never grows, so they stay valid. */
export class Workspace {
  readonly backend: Backend;
  readonly state: Int32Array;
  readonly answers: Uint8Array;
  readonly hashes: Int32Array;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  readonly lineNumbers: Int32Array;
  readonly text: Uint8Array;
  readonly textWords: Int32Array;
  /** Also spans the slack after TEXT, for reading and writing words at any offset. */
  readonly textView: DataView;
  /** Whether the last text staged here was ASCII, which is the best guess for the next. */
  expectAscii = true;
  private readonly kernels = new Map<WasmBinary, unknown>();

  constructor(readonly buffer: ArrayBuffer, readonly memory?: WasmMemory) {
    this.backend = memory ? 'wasm' : 'js';
    this.state = new Int32Array(buffer, STATE, 16);
    this.answers = new Uint8Array(buffer, ANSWERS, RUN);
    this.hashes = new Int32Array(buffer, HASHES, RUN * 4);
    this.starts = new Int32Array(buffer, STARTS, RUN);
    this.ends = new Int32Array(buffer, ENDS, RUN);
    this.lineNumbers = new Int32Array(buffer, LINE_NUMBERS, RUN);
    this.text = new Uint8Array(buffer, TEXT, TEXT_BYTES);
    this.textWords = new Int32Array(buffer, TEXT, TEXT_BYTES / 4);
    this.textView = new DataView(buffer, TEXT, DATA - TEXT);
  }

  /** The module's exports, working in this workspace's WASM memory. It is instantiated on first use. */
  kernel<Exports>(binary: WasmBinary): Exports {
    let kernel = this.kernels.get(binary);
    if (!kernel) this.kernels.set(binary, (kernel = instantiate(binary, this.memory as WasmMemory)));
    return kernel as Exports;
  }

  /** Keeps the keys in this memory, which may be other structures', out of the JSON of any object that holds it. */
  toJSON(): Backend {
    return this.backend;
  }
}
