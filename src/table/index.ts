export { HashTable } from './hash-table';
