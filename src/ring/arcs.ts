// Measures and compares rings, an arc at a time.
import type { Circle, Member } from './circle';
import { RING_SIZE } from './point-table';

/** Positions that change owner, from `start` to `end` inclusive. An arc never wraps past 2^32 − 1. */
export interface Arc {
  /** The first position. */
  start: number;
  /** The last position. */
  end: number;
  /** The owner before, or `undefined` if that ring is empty. */
  from: string | undefined;
  /** The owner after, or `undefined` if that ring is empty. */
  to: string | undefined;
}

/** The owner of the position `start`, and the last position before the owner may change. */
function arcFrom(circle: Circle, start: number): { member: Member | undefined; end: number } {
  const points = circle.points();
  const slot = points.find(start | 0);
  const member = circle.memberAt(slot);
  const point = points.positionAt(slot);
  return { member, end: member && point >= start ? point : RING_SIZE - 1 };
}

/** @internal */
export function sharesOf(circle: Circle): Map<string, number> {
  const lengths = new Map<Member | undefined, number>();
  for (let start = 0; start < RING_SIZE; ) {
    const { member, end } = arcFrom(circle, start);
    lengths.set(member, (lengths.get(member) ?? 0) + end - start + 1);
    start = end + 1;
  }
  return new Map(Array.from(circle.members, ([name, member]) => [name, (lengths.get(member) ?? 0) / RING_SIZE]));
}

/** @internal */
export function changedArcs(before: Circle, after: Circle): Arc[] {
  const arcs: Arc[] = [];
  let last: Arc | undefined;
  for (let start = 0; start < RING_SIZE; ) {
    const old = arcFrom(before, start);
    const next = arcFrom(after, start);
    const end = Math.min(old.end, next.end);
    const from = old.member?.name;
    const to = next.member?.name;
    if (from === to) last = undefined;
    else if (last && last.from === from && last.to === to) last.end = end;
    else arcs.push((last = { start, end, from, to }));
    start = end + 1;
  }
  return arcs;
}
