// The JS form of assembly/hashes/murmur128.ts.
import { hashKernel } from './hash-kernel';
import { mulHigh, rotlHalf } from './integers';
import { add, assign, multiply, registers, rotate, xor } from './registers';
import { jsScratch, textView } from './scratch';

const C1_LOW = 0x114253d5;
const C1_HIGH = 0x87c37b91 | 0;
const C2_LOW = 0x2745937f;
const C2_HIGH = 0x4cf5ad43;

const H1 = 0;
const H2 = 2;

function absorb1(blockLow: number, blockHigh: number): void {
  const low = Math.imul(blockLow, C1_LOW);
  const high = mulHigh(blockLow, blockHigh, C1_LOW, C1_HIGH);
  const turned = rotlHalf(low, high, 31);
  xor(H1, Math.imul(turned, C2_LOW), mulHigh(turned, rotlHalf(high, low, 31), C2_LOW, C2_HIGH));
}

function absorb2(blockLow: number, blockHigh: number): void {
  const low = Math.imul(blockLow, C2_LOW);
  const high = mulHigh(blockLow, blockHigh, C2_LOW, C2_HIGH);
  // Rotating by 33 is swapping the halves and rotating by 1.
  const turned = rotlHalf(high, low, 1);
  xor(H2, Math.imul(turned, C1_LOW), mulHigh(turned, rotlHalf(low, high, 1), C1_LOW, C1_HIGH));
}

function addRegister(register: number, other: number): void {
  add(register, registers[other], registers[other + 1]);
}

function stir(register: number, other: number, bits: number, constant: number): void {
  rotate(register, bits);
  addRegister(register, other);
  multiply(register, 5, 0);
  add(register, constant, 0);
}

function avalanche(register: number): void {
  registers[register] ^= registers[register + 1] >>> 1;
  multiply(register, 0xed558ccd | 0, 0xff51afd7 | 0);
  registers[register] ^= registers[register + 1] >>> 1;
  multiply(register, 0x1a85ec53, 0xc4ceb9fe | 0);
  registers[register] ^= registers[register + 1] >>> 1;
}

/** The word at `at`, with zeros in place of the bytes from `end` on. */
function tailWord(at: number, end: number): number {
  if (at >= end) return 0;
  return textView.getInt32(at, true) & (end - at >= 4 ? -1 : (1 << ((end - at) << 3)) - 1);
}

function finish(length: number, index: number): number {
  const lengthHigh = (length / 2 ** 32) | 0;
  xor(H1, length | 0, lengthHigh);
  xor(H2, length | 0, lengthHigh);
  addRegister(H1, H2);
  addRegister(H2, H1);
  avalanche(H1);
  avalanche(H2);
  addRegister(H1, H2);
  addRegister(H2, H1);
  for (let word = 0; word < 4; word++) jsScratch.hashes[4 * index + word] = registers[word];
  return registers[H1];
}

function murmur128(
  at: number,
  end: number,
  before: number,
  last: boolean,
  seed: number,
  _seedHigh: number,
  index: number
): number {
  const length = before + end - at;
  if (before === 0) {
    assign(H1, seed, 0);
    assign(H2, seed, 0);
  }
  for (; at + 16 <= end; at += 16) {
    absorb1(textView.getInt32(at, true), textView.getInt32(at + 4, true));
    stir(H1, H2, 27, 0x52dce729);
    absorb2(textView.getInt32(at + 8, true), textView.getInt32(at + 12, true));
    stir(H2, H1, 31, 0x38495ab5);
  }
  if (!last) return 0;
  absorb1(tailWord(at, end), tailWord(at + 4, end));
  absorb2(tailWord(at + 8, end), tailWord(at + 12, end));
  return finish(length, index);
}

export const murmur128InJs = /* @__PURE__ */ hashKernel(murmur128, 4);
