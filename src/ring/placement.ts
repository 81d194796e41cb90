import type { Batch } from '../kernel/keys/batch';
import type { Backend } from '../kernel/interfaces';
import type { Key } from '../kernel/keys/keys';
import type { RingNode } from './nodes';

/** The most points on one ring. They take 16 bytes each. */
export const MAX_POINTS = 2 ** 25;

/** A node with its place in the order of adding. */
export interface RankedNode extends RingNode {
  readonly rank: number;
}

/**
 * Where keys and points lie. Users store data by these rules, so they can never change: docs/hash-ring.md
 * specifies them. Positions are signed 32-bit integers here.
 */
export interface Placement {
  readonly name: 'standard' | 'ketama';
  /** Every option that affects placement, in the order that the saved form's checksum takes them. */
  readonly options: Readonly<Record<string, string | number>>;
  readonly backend: Backend;
  /** Says how keys are hashed. Two rings give a key the same position if this is equal. */
  readonly keyHash: string;
  /** Whether a node's number of points depends on the other nodes. */
  readonly relative: boolean;

  positionOf(key: Key): number;
  /** Calls `visit` with the positions of `count` keys at a time, from key `first` on. */
  positionsOf(keys: Batch & ArrayLike<Key>, visit: (positions: Int32Array, count: number, first: number) => void): void;

  /** Checks a node as users give it. */
  readNode(name: unknown, weight: unknown): RingNode;
  /** What a node counts towards MAX_POINTS. Summed over a ring, it is at least the number of points. */
  allowanceOf(node: RingNode): number;
  /** How many points a node has. Only a relative placement is told about the whole ring. */
  pointCountOf(node: RingNode, totalWeight: number, nodeCount: number): number;
  /** Visits the points [from, to) of a node. Both bounds are 0 or results of `pointCountOf`. */
  pointsOf(name: string, from: number, to: number, visit: (position: number) => void): void;
  /** Whether `a` wins a point that it shares with `b`. */
  precedes(a: RankedNode, b: RankedNode): boolean;
}
