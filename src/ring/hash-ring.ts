import { checkInteger, typeError } from '../check';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import { BackendOptions, backendOf } from '../kernel/backend';
import { checkAnswerCount } from '../kernel/keys/answers';
import { Batch, listKeys } from '../kernel/keys/batch';
import type { Backend } from '../kernel/interfaces';
import type { Key } from '../kernel/keys/keys';
import { Arc, changedArcs, sharesOf } from './arcs';
import { Balancer, BalancerOptions } from './balancer';
import { Circle, Member } from './circle';
import { KetamaOptions, KetamaPlacement, KetamaWeight } from './ketama';
import type { RingNodes } from './nodes';
import { loadCircle, saveCircle, SavedRing } from './saved';
import { RingOptions, StandardPlacement } from './standard';

/** Up to this many replicas, searching the result for a repeat beats keeping a `Set`. */
const FEW_REPLICAS = 16;

/**
 * Consistent hashing: a key belongs to the node of the first point clockwise, so a change of nodes moves few keys.
 * @example
 * const ring = new HashRing({ a: 1, b: 2 });
 * ring.get('user:42'); // 'b'
 */
export class HashRing {
  /** @internal */
  private readonly circle!: Circle;

  /**
   * Placement depends on the nodes, their weights and the options, and on nothing else.
   * @param nodes An array of names, or an object or a `Map` from names to weights.
   * @throws TypeError if an object of nodes has the name of an option. Use a `Map` for a node of such a name.
   */
  constructor(nodes?: RingNodes, options?: RingOptions);
  /** @internal */
  constructor(circle: Circle);
  constructor(source: RingNodes | Circle = [], options: RingOptions = {}) {
    hide(this, { circle: source instanceof Circle ? source : Circle.of(new StandardPlacement(options), source) });
    this.circle.points();
  }

  /**
   * A ring that places keys as npm's `hashring` or libketama does.
   *
   * @example
   * HashRing.ketama(['10.0.0.1:11211', '10.0.0.2:11211']).get('user:42');
   */
  static ketama(nodes: RingNodes<KetamaWeight> = [], options: KetamaOptions = {}): HashRing {
    return new HashRing(Circle.of(new KetamaPlacement(options), nodes));
  }

  /**
   * Loads what `toJSON` returned, or its text.
   *
   * @throws FormatError if it is damaged or is not a ring.
   */
  static fromJSON(json: SavedRing | string, options?: BackendOptions): HashRing {
    return new HashRing(loadCircle(json, backendOf(options)));
  }

  /** The backend that hashes the keys. For a ketama ring it is always JS. */
  get backend(): Backend {
    return this.circle.placement.backend;
  }

  /** The names of the nodes in the order of adding, as a new array. */
  get nodes(): string[] {
    return [...this.circle.members.keys()];
  }

  /** The number of nodes. */
  get size(): number {
    return this.circle.members.size;
  }

  /** Adds a node, or sets the weight of one that is there. Only a ketama ring takes an object for a weight. */
  add(node: string, weight: number | KetamaWeight = 1): this {
    this.circle.set(this.circle.placement.readNode(node, weight));
    return this;
  }

  /** Removes a node, and returns whether it was there. */
  remove(node: string): boolean {
    return this.circle.delete(node);
  }

  /** Whether a node is on the ring. */
  has(node: string): boolean {
    return this.circle.members.has(node);
  }

  /** A node's weight, or `undefined` if it is not on the ring. */
  weightOf(node: string): number | undefined {
    return this.circle.members.get(node)?.weight;
  }

  /** The node that owns a key, or `undefined` if the ring is empty. */
  get(key: Key): string | undefined {
    const { circle } = this;
    const position = circle.placement.positionOf(key);
    return circle.memberAt(circle.points().find(position))?.name;
  }

  /** What `get` gives for each key of a batch. */
  getMany(batch: Batch): string[] {
    const { circle } = this;
    // Read first, since an iterator may change the ring.
    const keys = listKeys(batch);
    const points = circle.points();
    const owners = new Array(checkAnswerCount(keys.length));
    circle.placement.positionsOf(keys, (positions, count, first) => {
      for (let i = 0; i < count; i++) owners[first + i] = circle.memberAt(points.find(positions[i]))?.name;
    });
    return owners;
  }

  /** The first `n` distinct nodes clockwise of a key, starting with its owner, or all if there are fewer. */
  getReplicas(key: Key, n: number): string[] {
    const { circle } = this;
    const position = circle.placement.positionOf(key);
    const points = circle.points();
    const wanted = Math.min(checkInteger('n', n, 0, Number.MAX_SAFE_INTEGER), circle.placedMembers);
    const replicas: string[] = [];
    const seen = wanted > FEW_REPLICAS ? new Set<string>() : undefined;
    for (let slot = points.find(position); replicas.length < wanted; slot = points.next(slot)) {
      const { name } = circle.memberAt(slot) as Member;
      if (seen ? seen.has(name) : replicas.includes(name)) continue;
      seen?.add(name);
      replicas.push(name);
    }
    return replicas;
  }

  /** Where a key lies on the ring, from 0 to 2^32 − 1. It does not depend on the nodes. */
  position(key: Key): number {
    return this.circle.placement.positionOf(key) >>> 0;
  }

  /** Each node's exact fraction of the ring. */
  shares(): Map<string, number> {
    return sharesOf(this.circle);
  }

  /** The arcs that have another owner in `next`, in order. A key moves if its `position` is in one of them. */
  diff(next: HashRing): Arc[] {
    if (!(next instanceof HashRing)) throw typeError('next', 'a HashRing', next);
    const [ours, theirs] = [this, next].map((ring) => ring.circle.placement.keyHash);
    if (ours === theirs) return changedArcs(this.circle, next.circle);
    throw new RangeError(
      `next must hash keys as this ring does, by ${ours}, but uses ${theirs}: compare get() instead`
    );
  }

  /** A balancer that keeps each node's load within `loadFactor` times its fair part. It starts with no load. */
  balancer(options: BalancerOptions = {}): Balancer {
    return new Balancer(this.circle, options);
  }

  /** An independent copy. */
  clone(): HashRing {
    return new HashRing(this.circle.clone());
  }

  /** The nodes, weights and options, in a form for `JSON.stringify`. */
  toJSON(): SavedRing {
    return saveCircle(this.circle);
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['size', 'backend']);
  }
}
