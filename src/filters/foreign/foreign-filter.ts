import { checkChoice } from '../../check';
import { FormatError } from '../../format/format-error';
import { bytesOfSavedJSON, parseSavedJSON, SavedJSON, toSavedJSON } from '../../format/json';
import type { Hasher } from '../../kernel/hashing/hasher';
import type { Batch, RunVisitor } from '../../kernel/keys/batch';
import type { Key } from '../../kernel/keys/keys';
import type { LineOptions, LineVisitor } from '../../kernel/keys/lines';
import type { FilterStore } from '../filter-store';
import { MergeableFilter } from '../mergeable-filter';
import { ENGINE } from '../readable-filter';
import { Encoding, hashEncoded } from './encodings';

/** The other library's bytes, with two things that they lack: the key type and a checksum. */
export interface ForeignJSON extends SavedJSON {
  /** The funnel or the column type, or `any`. */
  keys: string;
  /** Covers `keys` and the bytes. */
  checksum: number;
}

/**
 * How a filter's keys become bytes.
 * @internal
 */
export interface KeyType {
  readonly encode: Encoding;
  /** Whether the bytes of a line of UTF-8 text are such a key. */
  readonly takesLines?: boolean;
}

/** @internal */
interface NamedKeyType extends KeyType {
  readonly name: string;
  /** What errors call a key. */
  readonly label: string;
}

/** @internal */
const KEY_TYPE = /* @__PURE__ */ Symbol('key type');

/**
 * The key type that an option names. It is required, because the saved bytes do not record it and a wrong one would
 * make members read as absent.
 *
 * @internal
 */
export function keyTypeOf(option: string, types: Record<string, KeyType>, name: unknown): NamedKeyType {
  const names = Object.keys(types);
  if (name === undefined) {
    throw new TypeError(`${option} is required, since the saved bytes do not tell it: one of ${names.join(', ')}`);
  }
  const chosen = checkChoice(option, names, name);
  return { ...types[chosen], name: chosen, label: `a key for the ${option} "${chosen}"` };
}

/**
 * Fills a store from the end of saved data, whose length has been checked.
 * @internal
 */
export function withSavedBits(store: FilterStore, saved: Uint8Array): FilterStore {
  store.parts[0].set(saved.subarray(saved.length - store.byteLength));
  return store;
}

function checksumOf(hasher: Hasher, keys: string, bytes: Uint8Array): number {
  return hasher.hash(bytes, hasher.hash(keys, 0, 0), 0) >>> 0;
}

/**
 * The bytes and the name of the key type in what `toJSON` returned, or in its text.
 * @internal
 */
export function readForeignJSON(hasher: Hasher, kind: string, keyNames: string[], json: unknown): [Uint8Array, string] {
  const bytes = bytesOfSavedJSON(kind, json);
  const { keys, checksum } = parseSavedJSON(json) as ForeignJSON;
  if (keyNames.includes(keys) && checksum === checksumOf(hasher, keys, bytes)) return [bytes, keys];
  throw new FormatError(`the saved ${kind} is damaged: its keys, data and checksum do not agree`);
}

/** A filter in another library's format: a header, and then the bits as they lie in memory. It never refuses a key. */
export abstract class ForeignFilter extends MergeableFilter {
  /** @internal */
  declare readonly [KEY_TYPE]: NamedKeyType;

  /** @internal */
  protected constructor(store: FilterStore, keyType: NamedKeyType) {
    super(store);
    Object.defineProperty(this, KEY_TYPE, { value: keyType, configurable: true });
  }

  override add(key: Key): boolean {
    return super.add(this.encode(key));
  }

  override has(key: Key): boolean {
    return super.has(this.encode(key));
  }

  override estimateSize(): number {
    const setBits = this[ENGINE].count();
    // Finite even when every bit is set.
    const fill = Math.min(setBits, this.bits - 0.5) / this.bits;
    return setBits && Math.max(1, Math.round((-Math.log1p(-fill) * this.bits) / this.hashes));
  }

  /** A copy of the filter, byte for byte as the other library writes it. That format has no checksum. */
  toBytes(): Uint8Array {
    const header = this.header();
    const saved = new Uint8Array(header.length + this.byteLength);
    saved.set(header);
    saved.set(this[ENGINE].parts[0], header.length);
    return saved;
  }

  /** `toBytes` in a form for `JSON.stringify`, with the type of the keys and a checksum. */
  toJSON(): ForeignJSON {
    const keys = this.keyName;
    return { ...toSavedJSON(this.kind, this), keys, checksum: checksumOf(this[ENGINE].hasher, keys, this.toBytes()) };
  }

  /** @internal */
  protected abstract header(): ArrayLike<number>;

  /** @internal */
  protected get keyName(): string {
    return this[KEY_TYPE].name;
  }

  /** @internal */
  protected override describeShape(): string {
    return `${this.bits} bits, ${this.hashes} hashes, ${this.keyName} keys`;
  }

  /** @internal */
  private encode(key: Key): Key {
    return this[KEY_TYPE].encode(key, this[KEY_TYPE].label);
  }

  /** @internal */
  protected override hashKeys(batch: Batch, visit: RunVisitor): number {
    return hashEncoded(this[ENGINE].hasher, batch, this[KEY_TYPE].encode, this[KEY_TYPE].label, visit);
  }

  /** @internal */
  protected override hashText(
    bytes: Uint8Array | ArrayBuffer,
    options: LineOptions | undefined,
    visit: LineVisitor
  ): number {
    if (this[KEY_TYPE].takesLines) return super.hashText(bytes, options, visit);
    throw new TypeError(`a line of UTF-8 text is not ${this[KEY_TYPE].label}: pass the keys as a batch`);
  }
}
