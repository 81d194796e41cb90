// The JSON that says what a name holds. docs/redis.md specifies it.
import { randomBytes } from 'crypto';
import { allPages } from '../filters/filter-bits';
import { BloomTarget, MAX_FILTER_BITS } from '../filters/plan';
import { headerFieldsOf, Shape, shapeInHeader } from '../filters/shape';
import { describe } from '../check';
import { FormatError } from '../format/format-error';
import { readHeader, writeHeader } from '../format/header';
import { parseSavedJSON } from '../format/json';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import { PAGE_BYTES } from '../kernel/abi/memory-map';

const VERSION = 1;
const STATES = ['creating', 'uploading', 'ready', 'abandoned', 'destroying'] as const;

// A string is one page short of a power of two, since Redis's allocator would round a full one,
// with its stamp, up by a quarter.
export const MIN_STRING_PAGES = 63;
/** Redis takes 512 MB, but it serves nobody while it migrates a string. */
const MAX_STRING_PAGES = 4095;
/** More strings spread better over a cluster, and cost a batch more commands. */
const PREFERRED_STRINGS = 32;
const MAX_STRINGS = Math.ceil(MAX_FILTER_BITS / 8 / PAGE_BYTES / MAX_STRING_PAGES);

export type State = typeof STATES[number];

export interface Descriptor extends Partial<BloomTarget> {
  readonly version: number;
  /** Tells this filter from earlier and later ones of the same name. */
  readonly id: string;
  readonly state: State;
  /** Rises while the filter is being built, to show that its builder is alive. */
  readonly progress: number;
  /** The header of the saved filter, in hexadecimal. */
  readonly header: string;
  readonly stringPages: number;
}

export function newDescriptor(state: State, shape: Shape, target?: BloomTarget): Descriptor {
  const pages = allPages(shape).end;
  let stringPages = MIN_STRING_PAGES;
  while (stringPages < MAX_STRING_PAGES && stringPages * PREFERRED_STRINGS < pages) stringPages = 2 * stringPages + 1;
  const header = Buffer.from(writeHeader(xxh64Hasher('js'), headerFieldsOf(shape)).bytes).toString('hex');
  return { version: VERSION, id: randomBytes(8).toString('hex'), state, progress: 0, header, stringPages, ...target };
}

/** Describes a filter with as many strings as any can have. */
export function widestDescriptor(): Descriptor {
  return newDescriptor('destroying', {
    layout: 'paged',
    bits: MAX_FILTER_BITS,
    linesPerKey: 1,
    probesPerLine: 1,
    seed: 0,
  });
}

export function shapeInDescriptor({ header }: Descriptor): Shape {
  return shapeInHeader(readHeader(xxh64Hasher('js'), Buffer.from(header, 'hex'), 'BloomFilter'));
}

export function stringCount(descriptor: Descriptor): number {
  return Math.ceil(allPages(shapeInDescriptor(descriptor)).end / descriptor.stringPages);
}

function isHex(value: unknown, digits: number): boolean {
  return typeof value === 'string' && value.length === digits && /^[0-9a-f]*$/.test(value);
}

export function parseDescriptor(text: string): Descriptor {
  const descriptor = Object(parseSavedJSON(text)) as Descriptor;
  const { version, id, state, header, stringPages } = descriptor;
  if (version > VERSION) throw new FormatError(`Redis layout version ${describe(version)} is unknown: upgrade bitloom`);
  const valid =
    version === VERSION &&
    isHex(id, 16) &&
    STATES.includes(state) &&
    isHex(header, 128) &&
    Number.isSafeInteger(stringPages) &&
    stringPages > 0 &&
    shapeInDescriptor(descriptor).layout === 'paged' &&
    stringCount(descriptor) <= MAX_STRINGS;
  if (!valid) throw new FormatError(`not the descriptor of a filter: ${describe(text)}`);
  return descriptor;
}
