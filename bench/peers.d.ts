// The parts that we call of peers that ship no types.

declare module 'bloomfilter' {
  export class BloomFilter {
    constructor(bits: number | Int32Array, hashes: number);
    static fromJSON(json: string): BloomFilter;
    buckets: Int32Array;
    add(key: string | number): void;
    test(key: string | number): boolean;
  }
}

declare module 'bloomfilter-2018' {
  export { BloomFilter } from 'bloomfilter';
}

declare module 'typedfastbitset' {
  export default class TypedFastBitSet {
    add(index: number): void;
    has(index: number): boolean;
    size(): number;
    union(other: TypedFastBitSet): TypedFastBitSet;
    intersection_size(other: TypedFastBitSet): number;
    [Symbol.iterator](): Iterator<number>;
  }
}
