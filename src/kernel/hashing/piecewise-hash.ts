import { registers } from '../js/registers';
import { writeString } from '../keys/utf8';
import type { Workspace } from '../memory/workspace';
import type { Hasher } from './hasher';

/** Every piece but the last must be a multiple of this long. */
const STRIPE_BYTES = 32;
/** Small enough to stay in the first-level cache between copying and hashing. */
const PIECE_BYTES = 32 * 1024;
/** The most that any algorithm keeps between pieces: the four lanes of XXH64. */
const STATE_WORDS = 8;
/** Text is encoded this many UTF-16 units at a time. The bytes go into TEXT after its first PIECE_BYTES. */
const TEXT_UNITS = 16 * 1024;
/** `TypedArray#set` on a new view costs as much as copying this many bytes one by one. */
const NATIVE_COPY_BYTES = 64;

function copy(source: Uint8Array, from: number, count: number, target: Uint8Array, at: number): void {
  if (count > NATIVE_COPY_BYTES) target.set(source.subarray(from, from + count), at);
  else for (let i = 0; i < count; i++) target[at + i] = source[from + i];
}

/** Where the hash kernels of a workspace keep their state between pieces. */
function stateOf(scratch: Workspace): Int32Array {
  return scratch.memory ? scratch.state : registers;
}

/**
 * One hash of input that arrives in pieces. It holds all of its state and borrows the scratch space only during a call,
 * so any number can be in progress, and the garbage collector frees them.
 */
export class PiecewiseHash {
  private readonly state = new Int32Array(STATE_WORDS);
  /** How many bytes `state` covers. */
  private hashed = 0;
  /** The bytes that are not hashed yet. They wait here until there are enough to be worth a call of the kernel. */
  private readonly waiting = new Uint8Array(2 * STRIPE_BYTES);
  private waitingBytes = 0;
  /** A high surrogate that ended the last text. The next text may start with its other half. */
  private halfPair = '';

  constructor(private readonly hasher: Hasher, private readonly seedLow: number, private readonly seedHigh: number) {}

  addText(text: string): void {
    for (let from = 0; from < text.length; from += TEXT_UNITS) {
      const units = this.halfPair + (text.length > TEXT_UNITS ? text.slice(from, from + TEXT_UNITS) : text);
      const endsInHalfPair = (units.charCodeAt(units.length - 1) & 0xfc00) === 0xd800;
      this.halfPair = endsInHalfPair ? units.slice(-1) : '';
      this.absorbText(endsInHalfPair ? units.slice(0, -1) : units);
    }
  }

  addBytes(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    if (this.halfPair !== '') this.absorbText(this.halfPair);
    this.halfPair = '';
    this.absorb(bytes, 0, bytes.length);
  }

  /** Writes the digest of the input so far to `digest`, low word first. More input may follow. */
  digestInto(digest: Int32Array): void {
    const { scratch, kernel } = this.hasher;
    let length = this.resume(scratch);
    if (this.halfPair !== '') {
      // If the input ends here, the waiting high surrogate is a lone one and counts as U+FFFD.
      scratch.text.set([0xef, 0xbf, 0xbd], length);
      length += 3;
    }
    digest[0] = kernel.hashPiece(length, this.hashed, 1, this.seedLow, this.seedHigh);
    for (let word = 1; word < digest.length; word++) digest[word] = scratch.hashes[word];
  }

  private absorbText(text: string): void {
    const { scratch } = this.hasher;
    this.absorb(scratch.text, PIECE_BYTES, writeString(scratch, text, PIECE_BYTES));
  }

  private absorb(bytes: Uint8Array, from: number, to: number): void {
    if (this.waitingBytes + to - from > this.waiting.length) from = this.hashStripes(bytes, from, to);
    copy(bytes, from, to - from, this.waiting, this.waitingBytes);
    this.waitingBytes += to - from;
  }

  /** Hashes the waiting bytes and those from `from` on, up to the last whole stripe. Returns where that ends. */
  private hashStripes(bytes: Uint8Array, from: number, to: number): number {
    const { scratch, kernel } = this.hasher;
    const stop = to - ((this.waitingBytes + to - from) % STRIPE_BYTES);
    for (let staged = this.resume(scratch); staged > 0 || from < stop; staged = 0) {
      const count = Math.min(PIECE_BYTES - staged, stop - from);
      copy(bytes, from, count, scratch.text, staged);
      kernel.hashPiece(staged + count, this.hashed, 0, this.seedLow, this.seedHigh);
      this.hashed += staged + count;
      from += count;
    }
    const state = stateOf(scratch);
    for (let word = 0; word < STATE_WORDS; word++) this.state[word] = state[word];
    this.waitingBytes = 0;
    return stop;
  }

  /** Hands the state to the kernel, puts the waiting bytes at the start of TEXT, and returns how many they are. */
  private resume(scratch: Workspace): number {
    const state = stateOf(scratch);
    for (let word = 0; word < STATE_WORDS; word++) state[word] = this.state[word];
    copy(this.waiting, 0, this.waitingBytes, scratch.text, 0);
    return this.waitingBytes;
  }
}
