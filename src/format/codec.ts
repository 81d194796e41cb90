// What each kind of structure tells the format. Saved data is a header, and one or more sections of bytes.
import type { Backend } from '../kernel/interfaces';
import type { Prober } from '../kernel/probing/prober';
import type { Snapshot } from '../kernel/probing/store';
import type { ByteReader, Steps } from './byte-reader';
import type { Header, HeaderFields, Kind } from './header';

/** Where a section's bytes are in memory. Each part but the last is a whole number of pages. */
export interface Storage {
  readonly parts: readonly Uint8Array[];
}

export interface Section<S extends Storage = Storage> {
  /** The exact length. The rest of the last byte must be clear. */
  readonly bits: number;
  allocate(backend: Backend | undefined): S;
}

/** Called for each section of format 1 data, with the header that comes right before its pages. */
export type SectionVisitor<S extends Storage> = (section: Section<S>, header: Header) => Iterable<unknown>;

/** How one kind is loaded. */
export interface Codec<T = unknown, S extends Storage = Storage> {
  readonly kind: Kind;
  /** Throws `FormatError` unless the header describes a structure of this kind. */
  sectionsOf(header: HeaderFields): Section<S>[];
  /** The structure, given what the sections allocated, now filled. */
  restore(header: HeaderFields, filled: S[]): T;
  /** For a kind that takes additions: what they are added to. */
  additionsGoTo?(filled: S[]): Prober;
  /** For a kind that had several headers in format 1: visits its sections, and returns the one header of format 2. */
  walkFormat1?(reader: ByteReader, header: Header, visit: SectionVisitor<S>): Steps<HeaderFields>;
}

/** What a structure hands over to be saved. */
export interface Contents extends HeaderFields {
  readonly sections: readonly (Storage & { snapshot(): Snapshot })[];
}

/** The method that gives a structure's contents. It is a symbol, so that it stays out of the public interface. */
export const CONTENTS = /* @__PURE__ */ Symbol('contents');

/** A structure that is saved in bitloom's own format. */
export interface Saveable {
  readonly backend: Backend;
  toBytes(): Uint8Array;
  /** @internal */
  [CONTENTS](): Contents;
}

export function isSaveable(value: unknown): value is Saveable {
  return CONTENTS in Object(value);
}

export function byteLengthOfSection({ bits }: Section): number {
  return Math.ceil(bits / 8);
}
