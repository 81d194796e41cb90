// The JS form of assembly/hashes/murmur32.ts.
import { hashKernel } from './hash-kernel';
import { rotl32 } from './integers';
import { registers } from './registers';
import { textView } from './scratch';

function scramble(block: number): number {
  return Math.imul(rotl32(Math.imul(block, 0xcc9e2d51), 15), 0x1b873593);
}

function murmur32(at: number, end: number, before: number, last: boolean, seed: number): number {
  const length = end - at;
  let hash = before > 0 ? registers[0] : seed;
  for (; at + 4 <= end; at += 4) {
    hash = (Math.imul(rotl32(hash ^ scramble(textView.getInt32(at, true)), 13), 5) + 0xe6546b64) | 0;
  }
  if (!last) return (registers[0] = hash);
  const tail = textView.getInt32(at, true) & ((1 << ((length & 3) << 3)) - 1);
  hash ^= scramble(tail) ^ (before + length);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

export const murmur32InJs = /* @__PURE__ */ hashKernel(murmur32, 1);
