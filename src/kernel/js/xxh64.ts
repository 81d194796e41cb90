// The JS form of assembly/hashes/xxh64.ts. Each step is small enough for V8 to inline all its arithmetic.
import { hashKernel } from './hash-kernel';
import { carry, mulHigh, rotlHalf } from './integers';
import { add, assign, multiply, registers, rotate, xor } from './registers';
import { jsScratch, textView } from './scratch';

const PRIME1_LOW = 0x85ebca87 | 0;
const PRIME1_HIGH = 0x9e3779b1 | 0;
const PRIME2_LOW = 0x27d4eb4f;
const PRIME2_HIGH = 0xc2b2ae3d | 0;
const PRIME3_LOW = 0x9e3779f9 | 0;
const PRIME3_HIGH = 0x165667b1;
const PRIME4_LOW = 0xc2b2ae63 | 0;
const PRIME4_HIGH = 0x85ebca77 | 0;
const PRIME5_LOW = 0x165667c5;
const PRIME5_HIGH = 0x27d4eb2f;

// The register of the hash. The four lanes are registers 0, 2, 4 and 6, which carry over between pieces of a long key.
const HASH = 8;

function round(lane: number, at: number): void {
  const inputLow = textView.getInt32(at, true);
  const productLow = Math.imul(inputLow, PRIME2_LOW);
  const productHigh = mulHigh(inputLow, textView.getInt32(at + 4, true), PRIME2_LOW, PRIME2_HIGH);
  const sumLow = (registers[lane] + productLow) | 0;
  const sumHigh = (registers[lane + 1] + productHigh + carry(sumLow, productLow)) | 0;
  const low = rotlHalf(sumLow, sumHigh, 31);
  registers[lane] = Math.imul(low, PRIME1_LOW);
  registers[lane + 1] = mulHigh(low, rotlHalf(sumHigh, sumLow, 31), PRIME1_LOW, PRIME1_HIGH);
}

/** Folds in a word of input, or, without the rotation, a lane. */
function absorbWord(wordLow: number, wordHigh: number, rotated: boolean): void {
  let low = Math.imul(wordLow, PRIME2_LOW);
  let high = mulHigh(wordLow, wordHigh, PRIME2_LOW, PRIME2_HIGH);
  const turned = rotlHalf(low, high, 31);
  high = registers[HASH + 1] ^ mulHigh(turned, rotlHalf(high, low, 31), PRIME1_LOW, PRIME1_HIGH);
  low = registers[HASH] ^ Math.imul(turned, PRIME1_LOW);
  const nextLow = rotated ? rotlHalf(low, high, 27) : low;
  const nextHigh = rotated ? rotlHalf(high, low, 27) : high;
  const sum = (Math.imul(nextLow, PRIME1_LOW) + PRIME4_LOW) | 0;
  registers[HASH] = sum;
  registers[HASH + 1] = mulHigh(nextLow, nextHigh, PRIME1_LOW, PRIME1_HIGH) + PRIME4_HIGH + carry(sum, PRIME4_LOW);
}

function absorbHalfWord(half: number): void {
  xor(HASH, Math.imul(half, PRIME1_LOW), mulHigh(half, 0, PRIME1_LOW, PRIME1_HIGH));
  rotate(HASH, 23);
  multiply(HASH, PRIME2_LOW, PRIME2_HIGH);
  add(HASH, PRIME3_LOW, PRIME3_HIGH);
}

function absorbByte(byte: number): void {
  const low = registers[HASH] ^ Math.imul(byte, PRIME5_LOW);
  const high = registers[HASH + 1] ^ mulHigh(byte, 0, PRIME5_LOW, PRIME5_HIGH);
  const turned = rotlHalf(low, high, 11);
  registers[HASH] = Math.imul(turned, PRIME1_LOW);
  registers[HASH + 1] = mulHigh(turned, rotlHalf(high, low, 11), PRIME1_LOW, PRIME1_HIGH);
}

function startLanes(seedLow: number, seedHigh: number): void {
  for (let lane = 0; lane < 8; lane += 2) assign(lane, seedLow, seedHigh);
  add(0, 0xadc0b5d6 | 0, 0x60ea27ee); // PRIME1 + PRIME2
  add(2, PRIME2_LOW, PRIME2_HIGH);
  add(6, 0x7a143579, 0x61c8864e); // -PRIME1
}

function addLane(lane: number, bits: number): void {
  const low = registers[lane];
  const high = registers[lane + 1];
  add(HASH, rotlHalf(low, high, bits), rotlHalf(high, low, bits));
}

function mergeLanes(): void {
  assign(HASH, 0, 0);
  addLane(0, 1);
  addLane(2, 7);
  addLane(4, 12);
  addLane(6, 18);
  for (let lane = 0; lane < 8; lane += 2) absorbWord(registers[lane], registers[lane + 1], false);
}

function avalanche(index: number): number {
  let high = registers[HASH + 1];
  let low = registers[HASH] ^ (high >>> 1);
  high = mulHigh(low, high, PRIME2_LOW, PRIME2_HIGH);
  low = Math.imul(low, PRIME2_LOW);
  low ^= rotlHalf(high, low, 3);
  high = mulHigh(low, high ^ (high >>> 29), PRIME3_LOW, PRIME3_HIGH);
  jsScratch.hashes[2 * index + 1] = high;
  return (jsScratch.hashes[2 * index] = Math.imul(low, PRIME3_LOW) ^ high);
}

function xxh64(
  at: number,
  end: number,
  before: number,
  last: boolean,
  seedLow: number,
  seedHigh: number,
  index: number
): number {
  const length = before + end - at;
  if (length >= 32) {
    if (before === 0) startLanes(seedLow, seedHigh);
    for (const stop = end - ((end - at) & 31); at < stop; ) {
      for (let lane = 0; lane < 8; lane += 2, at += 8) round(lane, at);
    }
    if (!last) return 0;
    mergeLanes();
    add(HASH, length | 0, (length / 2 ** 32) | 0);
  } else {
    assign(HASH, PRIME5_LOW + length, PRIME5_HIGH);
    add(HASH, seedLow, seedHigh);
  }
  for (; at + 8 <= end; at += 8) absorbWord(textView.getInt32(at, true), textView.getInt32(at + 4, true), true);
  if (at + 4 <= end) {
    absorbHalfWord(textView.getInt32(at, true));
    at += 4;
  }
  for (; at < end; at++) absorbByte(textView.getUint8(at));
  return avalanche(index);
}

export const xxh64InJs = /* @__PURE__ */ hashKernel(xxh64, 2);
