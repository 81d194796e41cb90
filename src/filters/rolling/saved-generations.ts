// The header of a rolling filter: its design, and then its ledger.
import type { Contents } from '../../format/codec';
import { HeaderFields, impossibleHeader, isCount } from '../../format/header';
import { MAX_FILTER_BITS } from '../plan';
import { isPossible } from '../saved-shape';
import type { Shape } from '../shape';
import { Design, MAX_PLANES, planeCapacity, TIMED_PLANES } from './design';
import type { Generations } from './generations';
import type { Ledger } from './ledger';

export const KIND = 'RollingBloomFilter';

export function contentsOfGenerations(generations: Generations): Contents {
  const { capacity, errorRate, ttl, planes, shape } = generations.design;
  const { newest, position, loads, latest } = generations.settle();
  const design = [shape.bits, shape.visitsPerKey, shape.probesPerVisit, planes, capacity, errorRate, ttl];
  const parameters = [...design, newest, position, ...loads, ...latest];
  return { kind: KIND, seed: shape.seed, parameters, sections: [generations] };
}

function isUpTo(value: number, max: number): boolean {
  return value === 0 || isCount(value, max);
}

/** Each call makes a new ledger. */
export function generationsInHeader(header: HeaderFields): [Design, Ledger] {
  const [bits, visitsPerKey, probesPerVisit, planes, capacity, errorRate, ttl, newest, position, ...counts] =
    header.parameters;
  const shape: Shape = { layout: 'paged', bits, visitsPerKey, probesPerVisit, seed: header.seed };
  const design = { capacity, errorRate, ttl, planes, shape };
  const ledger = { newest, position, loads: counts.slice(0, planes), latest: counts.slice(planes) };
  const room = planeCapacity(design);
  const possibleWindow = ttl
    ? isCount(ttl) && planes === TIMED_PLANES && Number.isSafeInteger(position)
    : ttl === 0 && planes >= 2 && isCount(planes, MAX_PLANES) && isUpTo(position, room - 1);
  const possible =
    possibleWindow &&
    isPossible(shape) &&
    planes * bits <= MAX_FILTER_BITS &&
    isCount(capacity) &&
    errorRate > 0 &&
    errorRate < 1 &&
    isUpTo(newest, planes - 1) &&
    counts.length === 2 * planes &&
    ledger.loads.every((load, age) => isUpTo(load, room) && isUpTo(ledger.latest[age], load)) &&
    (ttl > 0 || ledger.loads[0] <= position);
  if (!possible) throw impossibleHeader(header);
  return [design, ledger];
}
