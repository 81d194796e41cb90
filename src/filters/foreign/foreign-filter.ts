import { FormatError } from '../../format/format-error';
import { bytesOfSavedJSON, parseSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import { ADD, TEST } from '../../kernel/abi/actions';
import type { Batch, RunVisitor } from '../../kernel/keys/batch';
import type { Block } from '../../kernel/memory/block';
import type { Cells } from '../../kernel/cells';
import type { Hasher } from '../../kernel/hashing/hasher';
import type { Key } from '../../kernel/keys/keys';
import type { LineOptions, LineVisitor } from '../../kernel/keys/lines';
import { combine, popcount } from '../../kernel/memory/words';
import { CellFilter } from '../cell-filter';
import { Encoding, hashEncoded } from './encodings';

/** Adds to the other library's bytes what they lack. */
export interface ForeignJSON extends SavedJSON {
  /** The funnel or the column type, or `any`. */
  keys: string;
  /** Covers `keys` and the bytes. */
  checksum: number;
}

/** How a filter's keys become bytes. */
export interface KeyType {
  readonly encode: Encoding;
  /** Whether the bytes of a line of UTF-8 text are such a key. */
  readonly takesLines?: boolean;
}

function checksumOf(hasher: Hasher, keys: string, bytes: Uint8Array): number {
  return hasher.hash(bytes, hasher.hash(keys, 0, 0), 0) >>> 0;
}

/** The bytes and the name of the key type in what `toJSON` returned, or in its text. */
export function readForeignJSON(hasher: Hasher, kind: string, keyNames: string[], json: unknown): [Uint8Array, string] {
  const bytes = bytesOfSavedJSON(kind, json);
  const { keys, checksum } = parseSavedJSON(json) as ForeignJSON;
  if (keyNames.includes(keys) && checksum === checksumOf(hasher, keys, bytes)) return [bytes, keys];
  throw new FormatError(`the saved ${kind} is damaged: its keys, data and checksum do not agree`);
}

/** A filter in another library's format: a header, and then the bits as they lie in memory. */
export abstract class ForeignFilter extends CellFilter {
  /** @internal */
  private readonly keyType: KeyType;
  private readonly keyName: string;
  /** What errors call a key. */
  private readonly label: string;

  /** @internal */
  protected constructor(hasher: Hasher, cells: Cells, keyType: KeyType, option: string, keyName: string) {
    super(hasher, 0, cells);
    this.keyType = keyType;
    this.keyName = keyName;
    this.label = `a key for the ${option} "${keyName}"`;
  }

  add(key: Key): boolean {
    return !this.cells.probeKey(ADD, this.hasher.hash(this.keyType.encode(key, this.label), 0, 0));
  }

  has(key: Key): boolean {
    return this.cells.probeKey(TEST, this.hasher.hash(this.keyType.encode(key, this.label), 0, 0));
  }

  estimateSize(): number {
    const setBits = this.popcount();
    // Finite even when every bit is set.
    const fill = Math.min(setBits, this.bits - 0.5) / this.bits;
    return setBits && Math.max(1, Math.round((-Math.log1p(-fill) * this.bits) / this.hashes));
  }

  /** A copy of the filter, byte for byte as the other library writes it. That format has no checksum. */
  toBytes(): Uint8Array {
    const header = this.header();
    const saved = new Uint8Array(header.length + this.byteLength);
    saved.set(header);
    saved.set(this.cells.parts[0], header.length);
    return saved;
  }

  /** `toBytes` in a form for `JSON.stringify`, with the type of the keys and a checksum. */
  toJSON(): ForeignJSON {
    const keys = this.keyName;
    return { ...toSavedJSON(this.kind, this), keys, checksum: checksumOf(this.hasher, keys, this.toBytes()) };
  }

  /** @internal */
  protected abstract header(): ArrayLike<number>;

  /**
   * Takes the bits from the end of saved data, whose length has been checked.
   * @internal
   */
  protected loadBits(saved: Uint8Array): this {
    this.cells.parts[0].set(saved.subarray(saved.length - this.byteLength));
    return this;
  }

  /** @internal */
  protected popcount(): number {
    return popcount(this.cells.blocks[0]);
  }

  /** @internal */
  protected describeShape(): string {
    return `${this.bits} bits, ${this.hashes} hashes, ${this.keyName} keys`;
  }

  /** @internal */
  protected combineBlocks(operation: number, target: Block, source: Block): void {
    combine(operation, target, source);
  }

  /** @internal */
  protected override hashKeys(batch: Batch, visit: RunVisitor): number {
    return hashEncoded(this.hasher, batch, this.keyType.encode, this.label, visit);
  }

  /** @internal */
  protected override hashText(
    bytes: Uint8Array | ArrayBuffer,
    options: LineOptions | undefined,
    visit: LineVisitor
  ): number {
    if (this.keyType.takesLines) return super.hashText(bytes, options, visit);
    throw new TypeError(`a line of UTF-8 text is not ${this.label}: pass the keys as a batch`);
  }
}
