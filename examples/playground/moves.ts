// Which of the page's keys a change of the ring moves.
import { HashRing, xxhash32 } from 'bitloom';
import { whole } from './format';

export const KEYS = Array.from({ length: 1000 }, (_, i) => `user:${i}`);

function countMoved(before: (string | undefined)[], after: (string | undefined)[]): number {
  return KEYS.filter((_, i) => before[i] !== after[i]).length;
}

export function movedOnRing(before: HashRing, after: HashRing): number {
  return countMoved(before.getMany(KEYS), after.getMany(KEYS));
}

/** How many would move if each key went to node number `hash % n`. */
export function movedByModulo(before: string[], after: string[]): number {
  const owners = (nodes: string[]): string[] => KEYS.map((key) => nodes[xxhash32(key) % nodes.length]);
  return countMoved(owners(before), owners(after));
}

/** A phrase for each pair of nodes between which keys moved, the largest first. */
export function describeMoves(before: HashRing, after: HashRing): string[] {
  const counts = new Map<string, number>();
  for (const key of KEYS) {
    const [from, to] = [before.get(key), after.get(key)];
    const route = `from ${from ?? 'no node'} to ${to ?? 'no node'}`;
    if (from !== to) counts.set(route, (counts.get(route) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a).map(([route, count]) => `${whole(count)} ${route}`);
}
