export type { Arc } from './arcs';
export type { Balancer, BalancerOptions } from './balancer';
export { HashRing } from './hash-ring';
export type { KetamaOptions, KetamaWeight } from './ketama';
export type { RingNodes } from './nodes';
export type { SavedRing } from './saved';
export type { RingOptions } from './standard';
