export { RandomPool } from '../pool/random-pool';
export type { RandomPoolOptions } from '../pool/random-pool';
export { HashTable } from './hash-table';
