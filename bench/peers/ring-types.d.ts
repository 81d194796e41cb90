// The parts that we call of the ring peers, which ship no types.

declare module 'hashring' {
  export default class HashRing {
    constructor(servers: string[], algorithm?: string, options?: { 'vnode count'?: number });
    add(server: string): this;
    remove(server: string): this;
    get(key: string | number): string;
    range(key: string, size: number): string[];
  }
}

declare module 'consistent-hash' {
  export default class ConsistentHash {
    constructor(options?: { range?: number; weight?: number });
    add(node: string): this;
    remove(node: string): this;
    get(key: string | number): string;
    get(key: string, count: number): string[];
  }
}
