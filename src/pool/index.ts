export { RandomPool } from './random-pool';
export type { RandomPoolOptions } from './random-pool';
