import { isBytes, typeError } from '../check';
import { hide } from '../hide';
import { INSPECT, summarize } from '../inspect';
import { murmur128Hasher, murmur32Hasher, xxh32Hasher, xxh64Hasher } from '../kernel/hashing/hashers';
import { PiecewiseHash } from '../kernel/hashing/piecewise-hash';
import { join128, join64, seed32, splitSeed64, words128, words64 } from './wide';

const join32 = (): number => words128[0] >>> 0;

/**
 * A hash that is fed in pieces. However the input is split, the digest is that of the one-shot function.
 * Any number can be in use at once, and none needs freeing.
 * @example
 * const hash = createXxhash64();
 * for await (const chunk of createReadStream(path)) hash.update(chunk);
 * hash.digest();
 */
export class StreamingHash<Digest extends number | bigint> {
  /** The name of the one-shot function that gives the same digest. */
  readonly algorithm: string;
  /** @internal */
  private readonly hash!: PiecewiseHash;
  /** @internal Makes the digest from `words128`. */
  private readonly join!: () => Digest;

  /** @internal */
  constructor(algorithm: string, hash: PiecewiseHash, join: () => Digest) {
    this.algorithm = algorithm;
    hide(this, { hash, join });
  }

  /**
   * Adds bytes, or the UTF-8 of a string. A surrogate pair may be split between two strings.
   * @throws TypeError for anything else, which leaves the hash as it was.
   */
  update(data: string | Uint8Array): this {
    if (typeof data === 'string') this.hash.addText(data);
    else if (isBytes(data)) this.hash.addBytes(data);
    else throw typeError('data', 'a string or a Uint8Array', data);
    return this;
  }

  /** The digest of all the data so far, unsigned. More may be added afterwards. */
  digest(): Digest {
    this.hash.digestInto(words128);
    return this.join();
  }

  /** @internal */
  [INSPECT](): string {
    return summarize(this, ['algorithm']);
  }
}

/** `xxhash32`, fed in pieces. */
export function createXxhash32(seed = 0): StreamingHash<number> {
  return new StreamingHash('xxhash32', new PiecewiseHash(xxh32Hasher(), seed32(seed), 0), join32);
}

/** `xxhash64`, fed in pieces. */
export function createXxhash64(seed: number | bigint = 0): StreamingHash<bigint> {
  splitSeed64(seed);
  return new StreamingHash('xxhash64', new PiecewiseHash(xxh64Hasher(), words64[0], words64[1]), join64);
}

/** `murmur3_32`, fed in pieces. */
export function createMurmur3_32(seed = 0): StreamingHash<number> {
  return new StreamingHash('murmur3_32', new PiecewiseHash(murmur32Hasher(), seed32(seed), 0), join32);
}

/** `murmur3_128`, fed in pieces. */
export function createMurmur3_128(seed = 0): StreamingHash<bigint> {
  return new StreamingHash('murmur3_128', new PiecewiseHash(murmur128Hasher(), seed32(seed), 0), join128);
}
