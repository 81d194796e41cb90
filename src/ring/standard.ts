import { checkInteger, checkOptions, checkSeed } from '../check';
import type { BackendOptions } from '../kernel/backend';
import { Batch, hashBatch } from '../kernel/keys/batch';
import type { Hasher } from '../kernel/hashing/hasher';
import { xxh32Hasher, xxh64Hasher } from '../kernel/hashing/hashers';
import type { Backend } from '../kernel/interfaces';
import type { Key } from '../kernel/keys/keys';
import { checkName, checkWeight, RingNode, STANDARD_OPTIONS } from './nodes';
import { MAX_POINTS, Placement } from './placement';

/** "RING". It goes into every seed, so that a node's keys look random to any other use of the same hash. */
const RING_TAG = 0x52494e47;

/** The options of a `HashRing`. */
export interface RingOptions extends BackendOptions {
  /** The points of a node for each unit of its weight. The default is 1,000. */
  virtualNodes?: number;
  /** An integer from 0 to 2^32 − 1. The default is 0, so that processes agree. */
  seed?: number;
}

/** @internal bitloom's own placement, in which a node's points depend on that node alone. */
export class StandardPlacement implements Placement {
  readonly name = 'standard';
  readonly relative = false;
  readonly options: { virtualNodes: number; seed: number };
  readonly backend: Backend;
  readonly keyHash: string;
  private readonly keyHasher: Hasher;
  private readonly keySeed: number;

  constructor(options: RingOptions) {
    const { virtualNodes = 1000, seed = 0, backend } = checkOptions(options, STANDARD_OPTIONS);
    this.options = { virtualNodes: checkInteger('virtualNodes', virtualNodes, 1, MAX_POINTS), seed: checkSeed(seed) };
    this.keyHasher = xxh32Hasher(backend);
    this.keySeed = seed ^ RING_TAG;
    this.keyHash = `XXH32 with seed ${seed}`;
    this.backend = this.keyHasher.backend;
  }

  positionOf(key: Key): number {
    return this.keyHasher.hash(key, this.keySeed, 0);
  }

  positionsOf(keys: Batch, visit: (positions: Int32Array, count: number, first: number) => void): void {
    hashBatch(this.keyHasher, keys, this.keySeed, 0, (count, first, digests) => visit(digests, count, first));
  }

  readNode(name: unknown, weight: unknown): RingNode {
    return { name: checkName(name), weight: checkWeight(name as string, weight) };
  }

  allowanceOf(node: RingNode): number {
    return this.pointCountOf(node);
  }

  pointCountOf({ weight }: RingNode): number {
    return Math.max(1, Math.round(weight * this.options.virtualNodes));
  }

  /** Hashes each point's number, seeded by the name. Joining the two as text would confuse `s1`, 11 with `s11`, 1. */
  pointsOf(name: string, from: number, to: number, visit: (position: number) => void): void {
    const hasher = xxh64Hasher(this.backend);
    const numbers = new Int32Array(to - from);
    for (let i = 0; i < numbers.length; i++) numbers[i] = from + i;
    const nodeSeed = new Int32Array(2);
    hasher.hashInto(name, this.options.seed | 0, RING_TAG, nodeSeed);
    hashBatch(hasher, numbers, nodeSeed[0], nodeSeed[1], (count, _first, digests) => {
      for (let i = 0; i < count; i++) visit(digests[2 * i]);
    });
  }

  /** By code point, which is the order of UTF-8 bytes. JavaScript's `<` differs above U+FFFF. */
  precedes({ name: a }: RingNode, { name: b }: RingNode): boolean {
    let i = 0;
    while (i < a.length && a[i] === b[i]) i++;
    return (a.codePointAt(i) ?? -1) < (b.codePointAt(i) ?? -1);
  }
}
