// The parts that we call of peers that ship no types, or that may not be installed.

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

declare module 'binary-fuse-filter' {
  interface BinaryFuse8 {
    Fingerprints: number[];
    contains(key: bigint | number): boolean;
  }
  export function populateBinaryFuse8(keys: (bigint | number)[] | BigUint64Array): [BinaryFuse8, Error | null];
}

declare module 'bfilter' {
  export class RollingFilter {
    constructor(capacity: number, errorRate: number);
    filter: Buffer;
    add(key: Buffer | string, encoding?: BufferEncoding): void;
    test(key: Buffer | string, encoding?: BufferEncoding): boolean;
  }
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
