// The descriptor is the JSON that says which filter a name holds. docs/redis.md specifies it.
import { createHash, randomBytes } from 'crypto';
import { describe } from '../check';
import type { Target } from '../filters/fullness';
import { MAX_FILTER_BITS } from '../filters/plan';
import { isPossible, shapeInHeader } from '../filters/saved-shape';
import { pageCountOfShape, Shape } from '../filters/shape';
import { arrayReader, runNow } from '../format/byte-reader';
import { FormatError } from '../format/format-error';
import { isCount, readHeader } from '../format/header';
import { parseSavedJSON } from '../format/json';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { xxh64Hasher } from '../kernel/hashing/hashers';

const VERSION = 2;
const STATES = ['creating', 'uploading', 'ready', 'abandoned', 'destroying'] as const;

// A string's page count is one less than a power of two. With one more page, the stamp would take its size just past a
// power of two, and Redis's allocator would round it up by a quarter.
const MIN_STRING_PAGES = 63;
/** Redis allows strings of 512 MB, but it answers no commands while it migrates one. */
const MAX_STRING_PAGES = 4095;
/** More strings spread better over a cluster, but a batch then needs more commands. */
const PREFERRED_STRINGS = 32;
const MAX_STRINGS = Math.ceil(MAX_FILTER_BITS / 8 / PAGE_BYTES / MAX_STRING_PAGES);

export type State = typeof STATES[number];

export interface Descriptor {
  readonly version: number;
  /** Tells this filter from earlier and later ones of the same name. */
  readonly id: string;
  readonly state: State;
  /** Rises while the filter is being built, to show that its builder is alive. */
  readonly progress: number;
  readonly shape: Shape;
  readonly stringPages: number;
  /** Missing if the filter was uploaded from data that does not record it. */
  readonly target?: Target;
}

/** The JSON of any layout version, before it is checked. */
type Fields = Omit<Descriptor, 'shape' | 'target'> & Shape & Target & { header: unknown; checksum: unknown };

export function stringCount({ shape, stringPages }: Descriptor): number {
  return Math.ceil(pageCountOfShape(shape) / stringPages);
}

export function newDescriptor(state: State, shape: Shape, target?: Target): Descriptor {
  const pages = pageCountOfShape(shape);
  let stringPages = MIN_STRING_PAGES;
  while (stringPages < MAX_STRING_PAGES && stringPages * PREFERRED_STRINGS < pages) stringPages = 2 * stringPages + 1;
  return { version: VERSION, id: randomBytes(8).toString('hex'), state, progress: 0, shape, stringPages, target };
}

/** Describes a filter with as many strings as any can have. */
export function widestDescriptor(): Descriptor {
  const shape: Shape = { layout: 'paged', bits: MAX_FILTER_BITS, visitsPerKey: 1, probesPerVisit: 1, seed: 0 };
  return newDescriptor('destroying', shape);
}

/** Covers the numbers that say where a key's bits are. If one were wrong, members would read as absent. */
function checksumOf({ shape, stringPages }: Descriptor): string {
  const numbers = [shape.bits, shape.visitsPerKey, shape.probesPerVisit, shape.seed, stringPages];
  return createHash('sha256').update(numbers.join(' ')).digest('hex').slice(0, 8);
}

/** The text of a descriptor that `newDescriptor` made. */
export function formatDescriptor(descriptor: Descriptor): string {
  const { shape, target, ...rest } = descriptor;
  const { bits, visitsPerKey, probesPerVisit, seed } = shape;
  const checksum = checksumOf(descriptor);
  const targetFields = target && {
    capacity: target.capacity,
    errorRate: target.errorRate,
    overfill: !!target.overfill,
  };
  return JSON.stringify({ ...rest, bits, visitsPerKey, probesPerVisit, seed, checksum, ...targetFields });
}

/** A valid descriptor's text with another state. It keeps its layout version, so older clients still read it. */
export function withState(text: string, state: State): string {
  return JSON.stringify({ ...JSON.parse(text), state });
}

function isHex(value: unknown, digits: number): value is string {
  return typeof value === 'string' && value.length === digits && /^[0-9a-f]*$/.test(value);
}

function isValidShape(shape: Shape): boolean {
  return shape.layout === 'paged' && isPossible(shape) && shape.seed === shape.seed >>> 0;
}

function isValidTarget({ capacity, errorRate, overfill }: Target): boolean {
  const isRate = typeof errorRate === 'number' && errorRate > 0 && errorRate < 1;
  return isCount(capacity) && isRate && typeof overfill === 'boolean';
}

/** Layout 1 gives the shape as a saved filter's header of format 1, in hexadecimal. */
function shapeInLayout1(header: unknown): Shape | undefined {
  if (!isHex(header, 128)) return undefined;
  return shapeInHeader(runNow(readHeader(arrayReader(Buffer.from(header, 'hex')), xxh64Hasher('js'), 'BloomFilter')));
}

export function parseDescriptor(text: string): Descriptor {
  const fields = Object(parseSavedJSON(text)) as Fields;
  const { version, id, state, progress, stringPages, bits, visitsPerKey, probesPerVisit, seed } = fields;
  if (version > VERSION) throw new FormatError(`Redis layout version ${describe(version)} is unknown: upgrade bitloom`);
  const isLayout1 = version === 1;
  const shape = isLayout1
    ? shapeInLayout1(fields.header)
    : { layout: 'paged' as const, bits, visitsPerKey, probesPerVisit, seed };
  const { capacity, errorRate } = fields;
  // A filter of layout 1 never refuses a key.
  const target = capacity === undefined ? undefined : { capacity, errorRate, overfill: isLayout1 || fields.overfill };
  const descriptor = shape && { version, id, state, progress, shape, stringPages, target };
  const valid =
    descriptor &&
    isHex(id, 16) &&
    STATES.includes(state) &&
    isValidShape(shape) &&
    isCount(stringPages) &&
    stringCount(descriptor) <= MAX_STRINGS &&
    (!target || isValidTarget(target)) &&
    (isLayout1 || (version === VERSION && fields.checksum === checksumOf(descriptor)));
  if (!valid) throw new FormatError(`not the descriptor of a filter: ${describe(text)}`);
  return descriptor;
}
