// The placement of docs/hash-ring.md as a sorted array, over an independent XXH.
import xxhashWasm from 'xxhash-wasm';
import { keyBytes, range, utf8 } from '../support';

export const TOP = 2 ** 32 - 1;

export const names = (count, prefix = 'node-') => range(count, (i) => `${prefix}${i}`);

export async function loadModel() {
  const { h32Raw, h64Raw } = await xxhashWasm();
  const xxh64 = (bytes, seed) => BigInt.asUintN(64, h64Raw(bytes, seed));

  return function model(weights, { virtualNodes = 1000, seed = 0 } = {}) {
    const points = [...weights]
      .flatMap(([node, weight]) => {
        const nodeSeed = xxh64(utf8(node), (0x52494e47n << 32n) + BigInt(seed));
        const count = Math.max(1, Math.floor(weight * virtualNodes + 0.5));
        return range(count, (i) => ({ node, at: Number(xxh64(keyBytes(i), nodeSeed) & 0xffffffffn) }));
      })
      .sort((a, b) => a.at - b.at || Buffer.compare(utf8(a.node), utf8(b.node)));
    const indexAt = (position) =>
      Math.max(
        0,
        points.findIndex(({ at }) => at >= position)
      );
    const position = (key) => h32Raw(keyBytes(key), (seed ^ 0x52494e47) >>> 0) >>> 0;
    return {
      points,
      position,
      ownerAt: (at) => points[indexAt(at)]?.node,
      get: (key) => points[indexAt(position(key))]?.node,
      clockwise(key) {
        const first = indexAt(position(key));
        return [...new Set([...points.slice(first), ...points.slice(0, first)].map(({ node }) => node))];
      },
      shares() {
        const shares = new Map([...weights].map(([node]) => [node, 0]));
        points.forEach(({ node, at }, i) => {
          const before = i > 0 ? points[i - 1].at : points[points.length - 1].at - 2 ** 32;
          shares.set(node, shares.get(node) + (at - before) / 2 ** 32);
        });
        return shares;
      },
    };
  };
}
