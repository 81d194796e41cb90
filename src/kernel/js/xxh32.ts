// The JS form of assembly/hashes/xxh32.ts.
import { hashKernel } from './hash-kernel';
import { rotl32 } from './integers';
import { registers } from './registers';
import { textView } from './scratch';

const PRIME1 = 0x9e3779b1 | 0;
const PRIME2 = 0x85ebca77 | 0;
const PRIME3 = 0xc2b2ae3d | 0;
const PRIME4 = 0x27d4eb2f;
const PRIME5 = 0x165667b1;

function round(lane: number, at: number): number {
  return Math.imul(rotl32((lane + Math.imul(textView.getInt32(at, true), PRIME2)) | 0, 13), PRIME1);
}

function xxh32(at: number, end: number, before: number, last: boolean, seed: number): number {
  const length = end - at;
  let hash = (seed + PRIME5) | 0;
  if (length >= 16 || before > 0) {
    let lane1 = before > 0 ? registers[0] : (seed + PRIME1 + PRIME2) | 0;
    let lane2 = before > 0 ? registers[1] : (seed + PRIME2) | 0;
    let lane3 = before > 0 ? registers[2] : seed;
    let lane4 = before > 0 ? registers[3] : (seed - PRIME1) | 0;
    for (; at + 16 <= end; at += 16) {
      lane1 = round(lane1, at);
      lane2 = round(lane2, at + 4);
      lane3 = round(lane3, at + 8);
      lane4 = round(lane4, at + 12);
    }
    if (!last) {
      registers[0] = lane1;
      registers[1] = lane2;
      registers[2] = lane3;
      registers[3] = lane4;
      return 0;
    }
    hash = (rotl32(lane1, 1) + rotl32(lane2, 7) + rotl32(lane3, 12) + rotl32(lane4, 18)) | 0;
  }
  hash = (hash + before + length) | 0;
  for (; at + 4 <= end; at += 4) {
    hash = Math.imul(rotl32((hash + Math.imul(textView.getInt32(at, true), PRIME3)) | 0, 17), PRIME4);
  }
  for (; at < end; at++) hash = Math.imul(rotl32((hash + Math.imul(textView.getUint8(at), PRIME5)) | 0, 11), PRIME1);
  hash = Math.imul(hash ^ (hash >>> 15), PRIME2);
  hash = Math.imul(hash ^ (hash >>> 13), PRIME3);
  return hash ^ (hash >>> 16);
}

export const xxh32InJs = /* @__PURE__ */ hashKernel(xxh32, 1);
