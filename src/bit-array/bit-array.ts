import { checkBytes, checkInteger, numberError, typeError } from '../check';
import { impossibleHeader, readHeader, writeHeader } from '../format/header';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../format/json';
import { checkPadding, checkSavedLength, load, save } from '../format/pages';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import { BackendOptions, backendOf, scratchFor } from '../kernel/backend';
import { Block } from '../kernel/memory/block';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import { AND, AND_NOT, LINE_BYTES, OR, XOR } from '../kernel/abi/memory-map';
import { blocksEqual, combine, invert, popcountCombined } from '../kernel/memory/words';
import { listIndexes } from './indexes';
import { countRange, fillRange, findBit, selectBit, wordOf } from './ranges';
import { SetBits } from './set-bits';

/** One block: 2 GiB. */
const MAX_LENGTH = 2 ** 34;

/** A bit's value: 1 and 0 stand for true and false. */
export type Bit = boolean | 0 | 1;

function checkBit(value: unknown): boolean {
  if (value === true || value === 1) return true;
  if (value === false || value === 0) return false;
  throw typeError('value', 'true, false, 1 or 0', value);
}

/** A sequence of up to 2^34 bits, all clear at first. An index outside it throws. */
export class BitArray implements Iterable<number> {
  /**
   * The block's words, one step nearer for `get` and `set`. Every bit past the length is clear.
   * @internal
   */
  words: Int32Array;
  /** @internal */
  private block: Block;
  /** @internal */
  private size: number;

  constructor(length: number, options?: BackendOptions) {
    hide(this, 'size', 'block', 'words');
    this.size = checkInteger('length', length, 0, MAX_LENGTH);
    this.block = new Block(Math.ceil(length / 8), scratchFor(backendOf(options)));
    this.words = this.block.words;
  }

  /** An array with these bits set. Without a `length`, it ends with the highest of them. */
  static from(indexes: Iterable<number>, length?: number, options?: BackendOptions): BitArray {
    const list = listIndexes(indexes);
    let end = 0;
    for (let i = 0; length === undefined && i < list.length; i++) {
      end = Math.max(end, checkInteger('index', list[i], 0, MAX_LENGTH - 1) + 1);
    }
    return new BitArray(length ?? end, options).setMany(list as number[]);
  }

  /** Loads what `toBytes` saved. Throws `FormatError` if it is damaged or something else. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): BitArray {
    const saved = checkBytes('bytes', bytes);
    const hasher = xxh64Hasher(backendOf(options));
    const header = readHeader(hasher, saved, 'BitArray');
    const [length, ...unused] = header.parameters;
    const possible = Number.isInteger(length) && length >= 0 && length <= MAX_LENGTH;
    const plain = header.seed === 0 && unused.every((parameter) => Object.is(parameter, 0));
    if (!possible || !plain || header.payloadBytes !== Math.ceil(length / 8)) throw impossibleHeader(header);
    checkSavedLength(header, saved.length);
    const array = new BitArray(length, options);
    load(hasher, header, saved, [array.usedBytes()]);
    checkPadding(array.usedBytes(), length);
    return array;
  }

  /** Loads what `toJSON` returned, or its text. */
  static fromJSON(json: SavedJSON | string, options?: BackendOptions): BitArray {
    return BitArray.fromBytes(bytesOfSavedJSON('BitArray', json), options);
  }

  /** The number of bits. */
  get length(): number {
    return this.size;
  }

  /** The bytes that the bits take. */
  get byteLength(): number {
    return Math.ceil(this.size / 8);
  }

  /** The backend that counts and combines the bits. */
  get backend(): Backend {
    return this.block.scratch.backend;
  }

  /** Whether the bit is set. */
  get(index: number): boolean {
    return (this.words[this.wordAt(index)] & (1 << index)) !== 0;
  }

  /** Sets the bit, or with `false` clears it. */
  set(index: number, value: Bit = true): this {
    const at = this.wordAt(index);
    if (value === true || checkBit(value)) this.words[at] |= 1 << index;
    else this.words[at] &= ~(1 << index);
    return this;
  }

  /** Flips the bit. */
  toggle(index: number): this {
    this.words[this.wordAt(index)] ^= 1 << index;
    return this;
  }

  /** Sets or clears the bits from `start` up to but not including `end`. */
  fill(value: Bit, start = 0, end = this.size): this {
    this.checkRange(start, end);
    fillRange(this.block, checkBit(value), start, end);
    return this;
  }

  /** Sets every listed bit. If an index is invalid it throws and sets none. */
  setMany(indexes: Iterable<number>): this {
    const list = listIndexes(indexes);
    const { words } = this;
    for (let i = 0; i < list.length; i++) this.wordAt(list[i]);
    for (let i = 0; i < list.length; i++) words[this.wordAt(list[i])] |= 1 << list[i];
    return this;
  }

  /** The listed bits, in order, as 1 or 0. */
  getMany(indexes: Iterable<number>): Uint8Array {
    const list = listIndexes(indexes);
    const { words } = this;
    const bits = new Uint8Array(list.length);
    for (let i = 0; i < list.length; i++) bits[i] = (words[this.wordAt(list[i])] >> list[i]) & 1;
    return bits;
  }

  /** How many bits are set from `start` up to but not including `end`. */
  count(start = 0, end = this.size): number {
    this.checkRange(start, end);
    return countRange(this.block, start, end);
  }

  /** How many bits are set before `index`, which may be the length. */
  rank(index: number): number {
    return countRange(this.block, 0, checkInteger('index', index, 0, this.size));
  }

  /** The index of set bit number `n`, counting from 0, or -1 if there are not that many. */
  select(n: number): number {
    return selectBit(this.block, checkInteger('n', n, 0, Number.MAX_SAFE_INTEGER));
  }

  /** The first set bit at or after `from`, which may be the length, or -1. */
  nextSetBit(from = 0): number {
    return findBit(this.words, checkInteger('from', from, 0, this.size), this.size, 0);
  }

  /** The first clear bit at or after `from`, which may be the length, or -1. */
  nextClearBit(from = 0): number {
    return findBit(this.words, checkInteger('from', from, 0, this.size), this.size, -1);
  }

  /** The indexes of the set bits, in ascending order. */
  [Symbol.iterator](): IterableIterator<number> {
    return new SetBits(this);
  }

  /** Keeps the bits that are also set in `other`, which must be as long. */
  and(other: BitArray): this {
    return this.combine(AND, other);
  }

  /** Sets the bits that are set in `other`, which must be as long. */
  or(other: BitArray): this {
    return this.combine(OR, other);
  }

  /** Flips the bits that are set in `other`, which must be as long. */
  xor(other: BitArray): this {
    return this.combine(XOR, other);
  }

  /** Clears the bits that are set in `other`, which must be as long. */
  andNot(other: BitArray): this {
    return this.combine(AND_NOT, other);
  }

  /** Flips every bit. */
  not(): this {
    const lines = Math.ceil(this.byteLength / LINE_BYTES);
    invert(this.block, lines);
    fillRange(this.block, false, this.size, lines * LINE_BYTES * 8);
    return this;
  }

  /** How many bits `and` would leave set. */
  andCount(other: BitArray): number {
    return popcountCombined(AND, this.block, this.matchingBlock(other));
  }

  /** How many bits `or` would leave set. */
  orCount(other: BitArray): number {
    return popcountCombined(OR, this.block, this.matchingBlock(other));
  }

  /** How many bits `xor` would leave set: the Hamming distance. */
  xorCount(other: BitArray): number {
    return popcountCombined(XOR, this.block, this.matchingBlock(other));
  }

  /** How many bits `andNot` would leave set. */
  andNotCount(other: BitArray): number {
    return popcountCombined(AND_NOT, this.block, this.matchingBlock(other));
  }

  /** Changes the length. Bits past a shorter one are dropped, and new bits are clear. */
  resize(length: number): this {
    const needed = Math.ceil(checkInteger('length', length, 0, MAX_LENGTH) / 8);
    const room = this.block.bytes.length;
    // Growing by half and shrinking only to a quarter keeps any series of resizes linear.
    if (needed > room || needed + 64 < room / 4) {
      const grown = Math.min(MAX_LENGTH / 8, Math.max(needed, room * 1.5));
      const block = new Block(needed > room ? grown : needed, this.block.scratch);
      block.bytes.set(this.usedBytes().subarray(0, block.bytes.length));
      this.block = block;
      this.words = block.words;
    }
    if (length < this.size) fillRange(this.block, false, length, Math.min(this.size, this.words.length * 32));
    this.size = length;
    return this;
  }

  /** An independent copy. */
  clone(): BitArray {
    const copy = new BitArray(this.size, { backend: this.backend });
    copy.block.bytes.set(this.usedBytes());
    return copy;
  }

  /** Whether the other array has the same length and bits. */
  equals(other: BitArray): boolean {
    return checkBitArray(other).size === this.size && blocksEqual(this.block, other.block);
  }

  /** A copy of the array in bitloom's format, with checksums. */
  toBytes(): Uint8Array {
    const hasher = xxh64Hasher(this.backend);
    const header = writeHeader(hasher, {
      kind: 'BitArray',
      seed: 0,
      parameters: [this.size],
      payloadBytes: this.byteLength,
    });
    return save(hasher, header, [this.usedBytes()]);
  }

  /** The same as `toBytes`, in a form for `JSON.stringify`. */
  toJSON(): SavedJSON {
    return toSavedJSON('BitArray', this);
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['length', 'backend']);
  }

  /** @internal Checks an index and returns its word. Small, so that it is always inlined. */
  private wordAt(index: number): number {
    return typeof index === 'number' && index >>> 0 === index && index < this.size
      ? index >>> 5
      : this.farWordAt(index);
  }

  /** @internal */
  private farWordAt(index: number): number {
    if (Number.isInteger(index) && index >= 0 && index < this.size) return wordOf(index);
    throw numberError('index', `an integer in [0, ${this.size})`, index);
  }

  /** @internal */
  private checkRange(start: number, end: number): void {
    checkInteger('end', end, checkInteger('start', start, 0, this.size), this.size);
  }

  /** @internal */
  private usedBytes(): Uint8Array {
    return this.block.bytes.subarray(0, this.byteLength);
  }

  /** @internal */
  private matchingBlock(other: BitArray): Block {
    if (checkBitArray(other).size === this.size) return other.block;
    throw numberError("other's length", `${this.size}`, other.size);
  }

  /** @internal */
  private combine(operation: number, other: BitArray): this {
    combine(operation, this.block, this.matchingBlock(other));
    return this;
  }
}

function checkBitArray(other: unknown): BitArray {
  if (other instanceof BitArray) return other;
  throw typeError('other', 'a BitArray', other);
}
