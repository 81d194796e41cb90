// Reads the nodes that users pass in.
import { describe, isIterable, numberError, rangeError, typeError } from '../check';
import { replaceLoneSurrogates } from '../kernel/keys/utf8';

/** Names, which each have a weight of 1, or names with their weights. */
export type RingNodes<Weight = number> =
  | (Iterable<string | readonly [string, Weight]> & object)
  | Readonly<Record<string, Weight>>;

/** @internal */
export const STANDARD_OPTIONS = ['virtualNodes', 'seed', 'backend'];
/** @internal */
export const KETAMA_OPTIONS = ['flavor', 'defaultPort', 'digestsPerServer', 'pointsPerDigest', 'backend'];
/** @internal */
export const SERVER_OPTIONS = ['weight', 'vnodes'];
/** @internal */
export const BALANCER_OPTIONS = ['loadFactor'];

export interface RingNode {
  name: string;
  weight: number;
  /** Ketama only: a number of digests that overrides the weight. */
  vnodes?: number;
}

/** @internal */
export function checkName(name: unknown): string {
  if (typeof name !== 'string') throw typeError('node', 'a string', name);
  if (name === '') throw rangeError('node', 'a name that is not empty', name);
  // Two such names could have the same UTF-8, and so the same points.
  if (replaceLoneSurrogates(name, '') !== name) throw rangeError('node', 'a name without lone surrogates', name);
  return name;
}

/** @internal */
export function checkWeight(name: string, weight: unknown): number {
  if (typeof weight === 'number' && weight > 0 && weight < 2 ** 64) return weight;
  throw numberError(`the weight of ${describe(name)}`, 'a number above 0 and below 2^64', weight);
}

/** Refuses options that are passed in place of the nodes. They would become nodes, and take most of the keys. */
function refuseOptions(nodes: object): void {
  const names = [STANDARD_OPTIONS, KETAMA_OPTIONS, SERVER_OPTIONS, BALANCER_OPTIONS].flat();
  const option = names.find((name) => name in nodes);
  if (option === undefined) return;
  throw new TypeError(
    `${option} is an option, but is among the nodes. A ring's options come after its nodes: ([], options). ` +
      `For a node named ${describe(option)}, pass the nodes as a Map or as Object.entries(nodes)`
  );
}

/** @internal Each name with its weight, both still unchecked. */
export function* entriesOf(nodes: unknown): Iterable<readonly unknown[]> {
  if (isIterable(nodes)) {
    for (const item of nodes) yield Array.isArray(item) ? item : [item, 1];
  } else if (describe(nodes) === '[object Object]') {
    refuseOptions(nodes as object);
    yield* Object.entries(nodes as object);
  } else {
    throw typeError('nodes', 'an array of names, or an object or a Map of weights', nodes);
  }
}
