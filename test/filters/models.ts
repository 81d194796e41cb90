// The formats as the manual and the other libraries' specifications state them, over other people's hashes.
import murmur from 'murmurhash3js-revisited';
import xxhash from 'xxhash-wasm';
import { range } from '../support';
import { payloadOf } from '../support/reference';

const { h64Raw } = await xxhash();

export const hex = (bytes) => Buffer.from(bytes).toString('hex');

export const xxh64 = (bytes, seed = 0n) => BigInt.asUintN(64, h64Raw(bytes, seed));

export const littleEndian = (Type, value) => new Uint8Array(Type.of(value).buffer);

/** What `writeTo` gives for a Guava filter of these keys, each as the bytes of its funnel. */
export function guavaModel(words, hashes, keys) {
  const data = range(words, () => 0n);
  for (const key of keys) {
    const digest = murmur.x64.hash128(key);
    const [first, step] = [BigInt(`0x${digest.slice(0, 16)}`), BigInt(`0x${digest.slice(16)}`)];
    for (let i = 0n; i < hashes; i++) {
      const bit = BigInt.asUintN(63, first + i * step) % BigInt(64 * words);
      data[Number(bit / 64n)] |= 1n << bit % 64n;
    }
  }
  const saved = Buffer.alloc(6 + 8 * words);
  saved.set([1, hashes]);
  saved.writeInt32BE(words, 2);
  data.forEach((word, i) => saved.writeBigUInt64BE(word, 6 + 8 * i));
  return saved;
}

const SALTS = [0x47b6137bn, 0x44974d91n, 0x8824ad5bn, 0xa2b7289dn, 0x705495c7n, 0x2df1424bn, 0x9efc4947n, 0x5c6bfb31n];

/** The bits of a Parquet filter of these plain-encoded values. */
export function parquetModel(byteLength, values) {
  const words = new Uint32Array(byteLength / 4);
  for (const hash of values.map((value) => xxh64(value))) {
    const block = Number(((hash >> 32n) * BigInt(byteLength / 32)) >> 32n);
    SALTS.forEach((salt, i) => (words[8 * block + i] |= 1 << Number(BigInt.asUintN(32, hash * salt) >> 27n)));
  }
  return Buffer.from(words.buffer);
}

export function countersOf(filter) {
  const payload = payloadOf(filter.toBytes());
  return new Uint8Array(2 * payload.length).map((_, i) => (payload[i >> 1] >> (4 * (i & 1))) & 15);
}
