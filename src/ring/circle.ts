import { describe } from '../check';
import { entriesOf, RingNode } from './nodes';
import { MAX_POINTS, Placement, RankedNode } from './placement';
import { PointTable, TieBreak } from './point-table';

export interface Member extends RankedNode {
  /** The number that stands for it in the table. The numbers of removed members are reused. */
  readonly owner: number;
  /** How many of its points are in the table. */
  placed: number;
}

/**
 * The nodes of a ring, and their points. Points are placed at the first read after a change, so that
 * a series of changes sizes the table once, and ketama shares out its points once.
 */
export class Circle {
  readonly members = new Map<string, Member>();
  /** Counts the changes. */
  revision = 0;
  /** How many members have points in the table. Ketama may leave a light server without any. */
  placedMembers = 0;
  private table = new PointTable();
  /** Members by their numbers. Number 0 means that a slot has no owner. */
  private byOwner: (Member | undefined)[] = [undefined];
  private freeOwners: number[] = [];
  /** The sum of the members' `allowanceOf`, which must stay within MAX_POINTS. */
  private allowance = 0;
  private readonly changed = new Set<Member>();
  private settled = true;

  constructor(readonly placement: Placement) {}

  /** Checks every node, but places none yet. */
  static of(placement: Placement, nodes: unknown): Circle {
    const circle = new Circle(placement);
    for (const [name, weight] of entriesOf(nodes)) {
      const node = placement.readNode(name, weight);
      const earlier = circle.members.get(node.name);
      // Ketama clients count a repeated server twice, so dropping it would move keys.
      if (earlier && (placement.relative || earlier.weight !== node.weight)) {
        throw new RangeError(`node ${describe(name)} is listed twice: list it once, with its weight`);
      }
      circle.set(node);
    }
    return circle;
  }

  clone(): Circle {
    const copy = new Circle(this.placement);
    copy.table = this.points().clone();
    copy.byOwner = this.byOwner.map((member) => member && { ...member });
    for (const { name, owner } of this.members.values()) copy.members.set(name, copy.byOwner[owner] as Member);
    copy.freeOwners = [...this.freeOwners];
    copy.revision = this.revision;
    copy.placedMembers = this.placedMembers;
    copy.allowance = this.allowance;
    return copy;
  }

  /** Adds or reweights a node. If it throws, nothing has changed. */
  set(node: RingNode): void {
    const { placement } = this;
    const { name, weight, vnodes } = node;
    let member = this.members.get(name);
    const allowance = this.allowance - (member ? placement.allowanceOf(member) : 0) + placement.allowanceOf(node);
    if (allowance > MAX_POINTS) {
      throw new RangeError(
        `node ${describe(name)} of weight ${weight} would bring the ring to ${allowance} points, ` +
          `and the limit is ${MAX_POINTS}: use fewer points for each node`
      );
    }
    if (member) {
      member.weight = weight;
      member.vnodes = vnodes;
    } else {
      const owner = this.freeOwners.pop() ?? this.byOwner.length;
      member = this.byOwner[owner] = { name, weight, vnodes, rank: this.revision, owner, placed: 0 };
      this.members.set(name, member);
    }
    this.changed.add(member);
    this.noteChange(allowance);
  }

  delete(name: string): boolean {
    const member = this.members.get(name);
    if (!member) return false;
    this.place(member, 0);
    this.members.delete(name);
    this.changed.delete(member);
    this.byOwner[member.owner] = undefined;
    this.freeOwners.push(member.owner);
    this.noteChange(this.allowance - this.placement.allowanceOf(member));
    return true;
  }

  /** The table, brought up to date. This may hash, so do not call it while reading a batch's digests. */
  points(): PointTable {
    if (!this.settled) this.settle();
    return this.table;
  }

  /** The member that owns a slot of `points()`. */
  memberAt(slot: number): Member | undefined {
    return this.byOwner[this.table.ownerAt(slot)];
  }

  private readonly precedes: TieBreak = (a, b) =>
    this.placement.precedes(this.byOwner[a] as Member, this.byOwner[b] as Member);

  private noteChange(allowance: number): void {
    this.allowance = allowance;
    this.revision++;
    this.settled = false;
  }

  private settle(): void {
    const { placement, table } = this;
    const members = [...(placement.relative ? this.members.values() : this.changed)];
    const totalWeight = members.reduce((total, { weight }) => total + weight, 0);
    const counts = members.map((member) => placement.pointCountOf(member, totalWeight, members.length));
    // Remove points before adding any, so that the table never holds more than it is sized for.
    members.forEach((member, i) => this.place(member, Math.min(member.placed, counts[i])));
    const size = members.reduce((total, { placed }, i) => total + counts[i] - placed, table.size);
    table.fit(size, this.precedes);
    members.forEach((member, i) => this.place(member, counts[i]));
    this.changed.clear();
    this.settled = true;
  }

  /** Adds or removes points until the table holds the member's first `count`. */
  private place(member: Member, count: number): void {
    const { placement, table, precedes } = this;
    const { name, owner, placed } = member;
    if (count > placed) placement.pointsOf(name, placed, count, (position) => table.insert(position, owner, precedes));
    if (count < placed) placement.pointsOf(name, count, placed, (position) => table.remove(position, owner));
    this.placedMembers += Math.sign(count) - Math.sign(placed);
    member.placed = count;
  }
}
