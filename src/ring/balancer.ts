import { checkOptions, numberError, rangeError } from '../check';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import type { Key } from '../kernel/keys/keys';
import type { Circle, Member } from './circle';
import { BALANCER_OPTIONS, checkName } from './nodes';

/** Cancels rounding errors: 1.1 × 100 is 110.00000000000001, which would allow a load of 111. */
const JUST_UNDER_ONE = 1 - 2 ** -48;

/** The options of `HashRing#balancer`. */
export interface BalancerOptions {
  /** How many times its fair part of the load a node may take, at least 1. The default is 1.25. */
  loadFactor?: number;
}

/**
 * Consistent hashing with bounded loads (Mirrokni, Thorup and Zadimoghaddam): a key goes to the first node clockwise
 * that has room. It follows later changes to its ring.
 *
 * @example
 * const balancer = ring.balancer();
 * const node = balancer.acquire('user:42');
 * balancer.release(node); // when the request is done
 */
export class Balancer {
  /** How many times its fair part of the load a node may take. */
  readonly loadFactor: number;
  /** @internal */
  private readonly circle!: Circle;
  /**
   * Keyed by name, since a node can still be released after it has left the ring. A node on the ring keeps its entry
   * at 0, since a `Map` gets slow when one key is deleted and set over and over.
   * @internal
   */
  private readonly loads!: Map<string, number>;
  /** @internal The revision of the circle that the two totals are for. They cover only the nodes that have points. */
  private revision!: number;
  /** @internal */
  private totalLoad!: number;
  /** @internal */
  private totalWeight!: number;

  /** @internal */
  constructor(circle: Circle, options: BalancerOptions) {
    const { loadFactor = 1.25 } = checkOptions(options, BALANCER_OPTIONS);
    if (!Number.isFinite(loadFactor) || loadFactor < 1) {
      throw numberError('loadFactor', 'a finite number of at least 1', loadFactor);
    }
    this.loadFactor = loadFactor;
    hide(this, { circle, loads: new Map(), revision: -1, totalLoad: 0, totalWeight: 0 });
  }

  /** Picks a node for the key and adds 1 to its load. Throws if the ring is empty. */
  acquire(key: Key): string {
    const { circle } = this;
    const position = circle.placement.positionOf(key);
    const points = circle.points();
    if (points.size === 0) throw new RangeError('there is no node to acquire: the ring is empty');
    this.followRing();
    const room = this.loadFactor * (this.totalLoad + 1) * JUST_UNDER_ONE;
    // The nodes' limits add up to more than their loads, so some node has room and the loop ends.
    for (let slot = points.find(position); ; slot = points.next(slot)) {
      const { name, weight } = circle.memberAt(slot) as Member;
      const load = this.loadOf(name);
      if (load >= room * (weight / this.totalWeight)) continue;
      this.loads.set(name, load + 1);
      this.totalLoad++;
      return name;
    }
  }

  /** Undoes one `acquire` that returned this node, even if the node has left the ring since. */
  release(node: string): void {
    const load = this.loadOf(node);
    if (load === 0) throw rangeError('node', 'one that is acquired and not yet released', checkName(node));
    this.followRing();
    const member = this.circle.members.get(node);
    if (load === 1 && !member) this.loads.delete(node);
    else this.loads.set(node, load - 1);
    if (member?.placed) this.totalLoad--;
  }

  /** How many times a node is acquired and not yet released. */
  loadOf(node: string): number {
    return this.loads.get(node) ?? 0;
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['loadFactor']);
  }

  /** @internal Brings the totals up to date with the ring. */
  private followRing(): void {
    const { circle } = this;
    if (this.revision === circle.revision) return;
    circle.points();
    this.revision = circle.revision;
    this.totalLoad = this.totalWeight = 0;
    for (const [name, load] of this.loads) if (load === 0) this.loads.delete(name);
    for (const { name, weight, placed } of circle.members.values()) {
      if (placed === 0) continue;
      this.totalLoad += this.loadOf(name);
      this.totalWeight += weight;
    }
  }
}
