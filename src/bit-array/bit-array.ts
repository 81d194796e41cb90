import { checkBytes, checkInteger, checkOptions, numberError, typeError } from '../check';
import { CONTENTS, Contents } from '../format/codec';
import { bytesOfSavedJSON, SavedJSON, toSavedJSON } from '../format/json';
import { loadBytes } from '../format/load';
import { saveBytes } from '../format/save';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import { BackendOptions, backendOf } from '../kernel/backend';
import { Block } from '../kernel/memory/block';
import type { Backend } from '../kernel/interfaces';
import { AND, AND_NOT, CACHE_LINE_BYTES, OR, XOR } from '../kernel/abi/memory-map';
import { blocksEqual, combine, invert, popcount, popcountCombined } from '../kernel/memory/words';
import { BitmapOptions, checkBitOrder, copyBitmap, FromBitmapOptions } from './bitmap';
import { bitArrayCodec, contentsOfBits, MAX_LENGTH } from './codec';
import { listIndexes } from './indexes';
import { clearTail, copyRange, countRange, fillRange, findBit, findPreviousSetBit, selectBit, wordOf } from './ranges';
import { MIN_INDEXED_BITS, Ranker } from './ranker';
import { SetBits } from './set-bits';

/** A bit's value: 1 and 0 stand for true and false. */
export type Bit = boolean | 0 | 1;

function checkBit(value: unknown): boolean {
  if (value === true || value === 1) return true;
  if (value === false || value === 0) return false;
  throw typeError('value', 'true, false, 1 or 0', value);
}

/**
 * A sequence of up to 2^34 bits, all clear at first. An index outside it throws.
 * @example
 * const monday = BitArray.from([1, 5, 99]);
 * monday.andCount(BitArray.from([1, 5, 120])); // 2
 */
export class BitArray implements Iterable<number> {
  /**
   * The block's words, kept here to save `get` and `set` a step. Every bit past the length is clear.
   * @internal
   */
  words!: Int32Array;
  /** @internal */
  private block!: Block;
  /** @internal */
  private size!: number;
  /**
   * The index behind `rank` and `select`. Every method that changes bits must either call `wordToChange` or drop it.
   *
   * @internal
   */
  private ranker: Ranker | undefined;

  constructor(length: number, options?: BackendOptions) {
    const size = checkInteger('length', length, 0, MAX_LENGTH);
    const block = new Block(Math.ceil(size / 8), backendOf(options));
    hide(this, { size, block, words: block.words, ranker: undefined });
  }

  /**
   * An array with these bits set. Without a `length`, it ends with the highest of them.
   * @throws TypeError for a `Uint8Array` or a `Buffer`. Use `fromBitmap` for those.
   */
  static from(indexes: Iterable<number>, length?: number, options?: BackendOptions): BitArray {
    const list = listIndexes(indexes);
    let end = 0;
    for (let i = 0; length === undefined && i < list.length; i++) {
      end = Math.max(end, checkInteger('index', list[i], 0, MAX_LENGTH - 1) + 1);
    }
    return new BitArray(length ?? end, options).setMany(list as number[]);
  }

  /**
   * A copy of bare bits from another system.
   * @example
   * BitArray.fromBitmap(await redis.getBuffer('active'), { bitOrder: 'msb' });
   */
  static fromBitmap(bytes: Uint8Array | ArrayBuffer, options: FromBitmapOptions): BitArray {
    const bitmap = checkBytes('bytes', bytes);
    const { bitOrder, length = 8 * bitmap.length, backend } = checkOptions(options, ['bitOrder', 'length', 'backend']);
    checkBitOrder(bitOrder);
    const array = new BitArray(length, { backend });
    copyBitmap(array.block, bitOrder, bitmap.subarray(0, array.byteLength), array.block.bytes);
    clearTail(array.block, length);
    return array;
  }

  /**
   * Loads what `toBytes` saved.
   *
   * @throws FormatError if the data is damaged, cut short or of another kind.
   */
  static fromBytes(bytes: Uint8Array | ArrayBuffer, options?: BackendOptions): BitArray {
    return loadBytes(bitArrayCodec(BitArray), bytes, options);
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
    return this.block.backend;
  }

  /** Whether the bit is set. */
  get(index: number): boolean {
    return (this.words[this.wordAt(index)] & (1 << index)) !== 0;
  }

  /** Sets the bit, or with `false` clears it. */
  set(index: number, value: Bit = true): this {
    const at = this.wordToChange(index);
    if (value === true || checkBit(value)) this.words[at] |= 1 << index;
    else this.words[at] &= ~(1 << index);
    return this;
  }

  /** Flips the bit. */
  toggle(index: number): this {
    this.words[this.wordToChange(index)] ^= 1 << index;
    return this;
  }

  /** Sets or clears the bits from `start` up to but not including `end`. */
  fill(value: Bit, start = 0, end = this.size): this {
    this.checkRange(start, end);
    fillRange(this.block, checkBit(value), start, end);
    this.ranker = undefined;
    return this;
  }

  /** Sets every listed bit. If an index is invalid it throws and sets none. */
  setMany(indexes: Iterable<number>): this {
    const list = listIndexes(indexes);
    const { words } = this;
    for (let i = 0; i < list.length; i++) this.wordAt(list[i]);
    for (let i = 0; i < list.length; i++) words[this.wordToChange(list[i])] |= 1 << list[i];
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
    const { ranker } = this;
    return ranker?.current ? ranker.rank(end) - ranker.rank(start) : countRange(this.block, start, end);
  }

  /**
   * How many bits are set before `index`, which may equal the length. Repeated calls take constant time.
   *
   * @example
   * BitArray.from([3, 8, 20]).rank(9); // 2
   */
  rank(index: number): number {
    const current = this.ranker?.current;
    // Keep the usual case short, so that the processor can overlap the cache misses of several calls.
    return current !== undefined && this.isNear(index) ? current.rank(index >>> 5, index) : this.rankSlowly(index);
  }

  /** @internal */
  private rankSlowly(index: number): number {
    checkInteger('index', index, 0, this.size);
    if (this.size < MIN_INDEXED_BITS) return countRange(this.block, 0, index);
    return (this.ranker ??= new Ranker(this.block, this.size)).rank(index);
  }

  /**
   * The index of set bit number `n`, counting from 0, or -1 if there are not that many.
   *
   * @example
   * BitArray.from([3, 8, 20]).select(1); // 8
   */
  select(n: number): number {
    checkInteger('n', n, 0, Number.MAX_SAFE_INTEGER);
    if (this.size < MIN_INDEXED_BITS) return selectBit(this.block, n);
    return (this.ranker ??= new Ranker(this.block, this.size)).select(n);
  }

  /** The first set bit at or after `from`, or -1 if there is none. `from` may equal the length. */
  nextSetBit(from = 0): number {
    return findBit(this.words, checkInteger('from', from, 0, this.size), this.size, 0);
  }

  /** The last set bit at or before `from`, or -1 if there is none. `from` may be -1 or the length. */
  previousSetBit(from = this.size): number {
    return findPreviousSetBit(this.words, Math.min(checkInteger('from', from, -1, this.size), this.size - 1));
  }

  /** The first clear bit at or after `from`, or -1 if there is none. `from` may equal the length. */
  nextClearBit(from = 0): number {
    return findBit(this.words, checkInteger('from', from, 0, this.size), this.size, -1);
  }

  /** The indexes of the set bits, in ascending order. */
  [Symbol.iterator](): IterableIterator<number> {
    return new SetBits(this);
  }

  /** Keeps the bits that are also set in `other`. The length stays. */
  and(other: BitArray): this {
    return this.combine(AND, other);
  }

  /** Sets the bits that are set in `other`, and grows to its length if that is greater. */
  or(other: BitArray): this {
    return this.combine(OR, other);
  }

  /** Flips the bits that are set in `other`, and grows to its length if that is greater. */
  xor(other: BitArray): this {
    return this.combine(XOR, other);
  }

  /** Clears the bits that are set in `other`. The length stays. */
  andNot(other: BitArray): this {
    return this.combine(AND_NOT, other);
  }

  /** Flips every bit. */
  not(): this {
    const lines = Math.ceil(this.byteLength / CACHE_LINE_BYTES);
    invert(this.block, lines);
    fillRange(this.block, false, this.size, lines * CACHE_LINE_BYTES * 8);
    this.ranker = undefined;
    return this;
  }

  /** How many bits `and` would leave set. */
  andCount(other: BitArray): number {
    return this.countCombined(AND, other);
  }

  /** How many bits `or` would leave set. */
  orCount(other: BitArray): number {
    return this.countCombined(OR, other);
  }

  /** How many bits `xor` would leave set: the Hamming distance. */
  xorCount(other: BitArray): number {
    return this.countCombined(XOR, other);
  }

  /** How many bits `andNot` would leave set. */
  andNotCount(other: BitArray): number {
    return this.countCombined(AND_NOT, other);
  }

  /** Changes the length. Bits past a shorter one are dropped, and new bits are clear. */
  resize(length: number): this {
    const needed = Math.ceil(checkInteger('length', length, 0, MAX_LENGTH) / 8);
    const room = this.block.bytes.length;
    // Growing by half and shrinking only to a quarter keeps any series of resizes linear.
    if (needed > room || needed + 64 < room / 4) {
      const grown = Math.min(MAX_LENGTH / 8, Math.max(needed, room * 1.5));
      const block = new Block(needed > room ? grown : needed, this.backend);
      block.bytes.set(this.usedBytes().subarray(0, block.bytes.length));
      this.block = block;
      this.words = block.words;
    }
    if (length < this.size) fillRange(this.block, false, length, Math.min(this.size, this.words.length * 32));
    this.size = length;
    this.ranker = undefined;
    return this;
  }

  /** An independent copy. */
  clone(): BitArray {
    return this.slice();
  }

  /**
   * A copy of the bits from `start` up to but not including `end`. Bit `start` becomes bit 0.
   * @throws RangeError unless 0 ≤ `start` ≤ `end` ≤ `length`.
   */
  slice(start = 0, end = this.size): BitArray {
    this.checkRange(start, end);
    const copy = new BitArray(end - start, { backend: this.backend });
    copyRange(this.block, start, end, copy.block);
    return copy;
  }

  /** Whether the other array has the same length and bits. */
  equals(other: BitArray): boolean {
    return checkBitArray(other).size === this.size && blocksEqual(this.block, other.block);
  }

  /**
   * A copy of the bare bits for another system, with the last byte padded by clear bits.
   * @example
   * BitArray.from([1, 5]).toBitmap({ bitOrder: 'msb' }); // Uint8Array.of(0x44)
   */
  toBitmap(options: BitmapOptions): Uint8Array {
    const bitOrder = checkBitOrder(checkOptions(options, ['bitOrder']).bitOrder);
    const bitmap = new Uint8Array(this.byteLength);
    copyBitmap(this.block, bitOrder, this.usedBytes(), bitmap);
    return bitmap;
  }

  /** A copy of the array in bitloom's format, with checksums. */
  toBytes(): Uint8Array {
    return saveBytes(this);
  }

  /** The same as `toBytes`, in a form for `JSON.stringify`. */
  toJSON(): SavedJSON {
    return toSavedJSON('BitArray', this);
  }

  /** @internal */
  [CONTENTS](): Contents {
    return contentsOfBits(this.size, this.usedBytes());
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['length', 'backend']);
  }

  /** @internal Checks an index and returns its word. It is short, so that V8 always inlines it. */
  private wordAt(index: number): number {
    return this.isNear(index) ? index >>> 5 : this.farWordAt(index);
  }

  /** @internal Whether an index is valid and below 2^32, so that shifts can take it apart. */
  private isNear(index: number): boolean {
    return typeof index === 'number' && index >>> 0 === index && index < this.size;
  }

  /** @internal Like `wordAt`, for a word that is about to change. */
  private wordToChange(index: number): number {
    const at = this.wordAt(index);
    if (this.ranker !== undefined && !this.ranker.follow(at)) this.ranker = undefined;
    return at;
  }

  /** @internal For indexes from 2^32 on, and invalid ones. */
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

  /** @internal The kernel covers the words that both blocks have. Past those, the shorter one counts as clear. */
  private combine(operation: number, other: BitArray): this {
    if (checkBitArray(other).size > this.size && (operation === OR || operation === XOR)) this.resize(other.size);
    combine(operation, this.block, other.block);
    if (operation === AND && other.size < this.size) this.block.bytes.fill(0, other.byteLength, this.byteLength);
    this.ranker = undefined;
    return this;
  }

  /** @internal */
  private countCombined(operation: number, other: BitArray): number {
    const shared = Math.min(this.words.length, checkBitArray(other).words.length);
    let count = popcountCombined(operation, this.block, other.block);
    if (operation !== AND) count += popcount(this.block, shared);
    if (operation === OR || operation === XOR) count += popcount(other.block, shared);
    return count;
  }
}

function checkBitArray(other: unknown): BitArray {
  if (other instanceof BitArray) return other;
  throw typeError('other', 'a BitArray', other);
}
