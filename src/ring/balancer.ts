import { checkOptions, numberError, rangeError } from '../check';
import type { Key } from '../kernel/keys/keys';
import type { Circle, Member } from './circle';
import { checkName } from './nodes';

/** Keeps rounding from lifting a whole number over itself: 1.1 × 100 is 110.00000000000001. */
const JUST_UNDER_ONE = 1 - 2 ** -48;

/** The options of `HashRing#balancer`. */
export interface BalancerOptions {
  /** How many times its fair part of the load a node may take, at least 1. The default is 1.25. */
  loadFactor?: number;
}

/**
 * Consistent hashing with bounded loads (Mirrokni, Thorup and Zadimoghaddam): a key goes to the first
 * node clockwise that has room. It follows later changes to its ring.
 */
export class Balancer {
  /** How many times its fair part of the load a node may take. */
  readonly loadFactor: number;
  /** @internal */
  private readonly circle: Circle;
  /** @internal By name, since work on a node outlives the node's removal. */
  private readonly loads = new Map<string, number>();
  /** @internal The totals are over the nodes that had points at this revision of the circle. */
  private revision = -1;
  /** @internal */
  private totalLoad = 0;
  /** @internal */
  private totalWeight = 0;

  /** @internal */
  constructor(circle: Circle, options: BalancerOptions) {
    const { loadFactor = 1.25 } = checkOptions(options, ['loadFactor']);
    if (!Number.isFinite(loadFactor) || loadFactor < 1) {
      throw numberError('loadFactor', 'a finite number of at least 1', loadFactor);
    }
    this.loadFactor = loadFactor;
    this.circle = circle;
  }

  /** Picks a node for the key and adds 1 to its load. Throws if the ring is empty. */
  acquire(key: Key): string {
    const { circle } = this;
    const position = circle.placement.positionOf(key);
    const points = circle.points();
    if (points.size === 0) throw new RangeError('there is no node to acquire: the ring is empty');
    this.followRing();
    const room = this.loadFactor * (this.totalLoad + 1) * JUST_UNDER_ONE;
    // The nodes' parts of the room add up to more than their loads, so this ends within one turn.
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
    if (load === 1) this.loads.delete(node);
    else this.loads.set(node, load - 1);
    if (this.circle.members.get(node)?.placed) this.totalLoad--;
  }

  /** How many times a node is acquired and not yet released. */
  loadOf(node: string): number {
    return this.loads.get(node) ?? 0;
  }

  /** @internal */
  private followRing(): void {
    const { circle } = this;
    if (this.revision === circle.revision) return;
    circle.points();
    this.revision = circle.revision;
    this.totalLoad = this.totalWeight = 0;
    for (const { name, weight, placed } of circle.members.values()) {
      if (placed === 0) continue;
      this.totalLoad += this.loadOf(name);
      this.totalWeight += weight;
    }
  }
}
