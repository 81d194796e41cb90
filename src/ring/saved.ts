// A ring's JSON holds its nodes and options. The points are worked out again on loading.
import { checkOptions, describe, typeError } from '../check';
import { FormatError } from '../format/format-error';
import { parseSavedJSON } from '../format/json';
import { xxh32Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import { Circle } from './circle';
import { KetamaPlacement } from './ketama';
import type { RingNode } from './nodes';
import type { Placement } from './placement';
import { StandardPlacement } from './standard';

const TYPE = 'HashRing';
const VERSION = 1;

/** What `HashRing#toJSON` returns. */
export interface SavedRing {
  /** Always `'HashRing'`. */
  type: string;
  /** The version of this format. */
  version: number;
  /** Whose rule places the points: bitloom's own, or ketama's. */
  placement: string;
  /** The settings of that rule. */
  options: Record<string, string | number>;
  /** Each node, with its weight. */
  nodes: RingNode[];
  /** Covers the placement, its options and the nodes. */
  checksum: number;
}

/** Covers the values and not their text, which a database or a formatter may rewrite. */
function checksumOf({ placement, members }: Circle): number {
  const hasher = xxh32Hasher(placement.backend);
  const bytes = new Uint8Array(8);
  const view = new DataView(bytes.buffer);
  let checksum = 0;
  const absorb = (value: string | number): void => {
    // Adding 0 turns -0 into 0, as JSON does.
    if (typeof value === 'number') view.setFloat64(0, value + 0, true);
    checksum = hasher.hash(typeof value === 'number' ? bytes : value, checksum, 0);
  };
  [placement.name, ...Object.values(placement.options)].forEach(absorb);
  for (const { name, weight, vnodes = 0 } of members.values()) [name, weight, vnodes].forEach(absorb);
  return checksum >>> 0;
}

/** @internal */
export function saveCircle(circle: Circle): SavedRing {
  const { placement, members } = circle;
  return {
    type: TYPE,
    version: VERSION,
    placement: placement.name,
    options: { ...placement.options },
    nodes: Array.from(members.values(), ({ name, weight, vnodes }) =>
      vnodes ? { name, weight, vnodes } : { name, weight }
    ),
    checksum: checksumOf(circle),
  };
}

function placementOf(saved: SavedRing, backend: Backend | undefined): Placement {
  if (Object(saved.options) !== saved.options) throw typeError('options', 'an object', saved.options);
  const options = { ...saved.options, backend };
  if (saved.placement === 'standard') return new StandardPlacement(options);
  if (saved.placement === 'ketama') return new KetamaPlacement(options);
  throw typeError('placement', '"standard" or "ketama"', saved.placement);
}

function entryOf(node: RingNode): unknown[] {
  if (Object(node) !== node) throw typeError('a node', 'an object', node);
  const { name, weight, vnodes } = checkOptions(node, ['name', 'weight', 'vnodes']);
  return [name, vnodes === undefined ? weight : { weight, vnodes }];
}

/** Puts the saved values through the checks that arguments get. */
function circleOf(saved: SavedRing, backend: Backend | undefined): Circle {
  try {
    if (!Array.isArray(saved.nodes)) throw typeError('nodes', 'an array', saved.nodes);
    return Circle.of(placementOf(saved, backend), saved.nodes.map(entryOf));
  } catch (error) {
    throw new FormatError(`the saved ${TYPE} is damaged: ${(error as Error).message}`);
  }
}

/** @internal */
export function loadCircle(json: unknown, backend: Backend | undefined): Circle {
  // Check the backend first, so that a bad one is not reported as damaged data.
  xxh32Hasher(backend);
  const saved = parseSavedJSON(json) as SavedRing | null | undefined;
  if (saved?.type !== TYPE) throw new FormatError(`not a saved ${TYPE}: its type is ${describe(saved?.type)}`);
  if (saved.version !== VERSION) {
    throw new FormatError(`${TYPE} version ${describe(saved.version)} is unknown: this bitloom reads ${VERSION}`);
  }
  const circle = circleOf(saved, backend);
  if (saved.checksum === checksumOf(circle)) return circle;
  throw new FormatError(`the saved ${TYPE} is damaged or was edited: its checksum does not match`);
}
