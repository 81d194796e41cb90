// MD5 (RFC 1321), which ketama prescribes. Browsers have none, and node:crypto's costs microseconds a call.
import { Hasher } from '../hashing/hasher';
import { hashKernel } from './hash-kernel';
import { rotl32 } from './integers';
import { jsScratch, textView } from './scratch';

const BLOCK_BYTES = 64;
/** Where the message's length goes in the last block. */
const LENGTH_AT = 56;

/** `floor(2^32 × |sin(i + 1)|)`, written out because engines may round `Math.sin` as they like. */
// prettier-ignore
const SINES = /* @__PURE__ */ new Int32Array([
  0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
  0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
  0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
  0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
  0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
  0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
  0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
  0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
]);

const block = /* @__PURE__ */ new Int32Array(BLOCK_BYTES / 4);
/** The hash state. It also carries over between the pieces of a long key, which are whole blocks. */
const state = /* @__PURE__ */ new Int32Array(4);

/** Each step depends on the result of the one before, so the independent terms are added first. */
function compress(): void {
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let d = state[3];
  for (let i = 0; i < 16; i += 4) {
    a = (b + rotl32((a + SINES[i] + block[i] + (d ^ (b & (c ^ d)))) | 0, 7)) | 0;
    d = (a + rotl32((d + SINES[i + 1] + block[i + 1] + (c ^ (a & (b ^ c)))) | 0, 12)) | 0;
    c = (d + rotl32((c + SINES[i + 2] + block[i + 2] + (b ^ (d & (a ^ b)))) | 0, 17)) | 0;
    b = (c + rotl32((b + SINES[i + 3] + block[i + 3] + (a ^ (c & (d ^ a)))) | 0, 22)) | 0;
  }
  for (let i = 16; i < 32; i += 4) {
    a = (b + rotl32((a + SINES[i] + block[(5 * i + 1) & 15] + (c & ~d) + (b & d)) | 0, 5)) | 0;
    d = (a + rotl32((d + SINES[i + 1] + block[(5 * i + 6) & 15] + (b & ~c) + (a & c)) | 0, 9)) | 0;
    c = (d + rotl32((c + SINES[i + 2] + block[(5 * i + 11) & 15] + (a & ~b) + (d & b)) | 0, 14)) | 0;
    b = (c + rotl32((b + SINES[i + 3] + block[(5 * i) & 15] + (d & ~a) + (c & a)) | 0, 20)) | 0;
  }
  for (let i = 32; i < 48; i += 4) {
    a = (b + rotl32((a + SINES[i] + block[(3 * i + 5) & 15] + (c ^ d ^ b)) | 0, 4)) | 0;
    d = (a + rotl32((d + SINES[i + 1] + block[(3 * i + 8) & 15] + (b ^ c ^ a)) | 0, 11)) | 0;
    c = (d + rotl32((c + SINES[i + 2] + block[(3 * i + 11) & 15] + (a ^ b ^ d)) | 0, 16)) | 0;
    b = (c + rotl32((b + SINES[i + 3] + block[(3 * i + 14) & 15] + (d ^ a ^ c)) | 0, 23)) | 0;
  }
  for (let i = 48; i < 64; i += 4) {
    a = (b + rotl32((a + SINES[i] + block[(7 * i) & 15] + (c ^ (b | ~d))) | 0, 6)) | 0;
    d = (a + rotl32((d + SINES[i + 1] + block[(7 * i + 7) & 15] + (b ^ (a | ~c))) | 0, 10)) | 0;
    c = (d + rotl32((c + SINES[i + 2] + block[(7 * i + 14) & 15] + (a ^ (d | ~b))) | 0, 15)) | 0;
    b = (c + rotl32((b + SINES[i + 3] + block[(7 * i + 5) & 15] + (d ^ (c | ~a))) | 0, 21)) | 0;
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
}

function loadWords(at: number, count: number): void {
  for (let i = 0; i < count; i++) block[i] = textView.getInt32(at + 4 * i, true);
}

function clearWordsFrom(first: number): void {
  for (let i = first; i < block.length; i++) block[i] = 0;
}

/** Pads and compresses the last `rest` bytes, less than a block, of a message of `length`. */
function finish(at: number, rest: number, length: number): void {
  const words = rest >> 2;
  const tailBits = 8 * (rest & 3);
  loadWords(at, words + 1);
  block[words] = (block[words] & ((1 << tailBits) - 1)) | (0x80 << tailBits);
  clearWordsFrom(words + 1);
  if (rest >= LENGTH_AT) {
    compress();
    clearWordsFrom(0);
  }
  block[LENGTH_AT / 4] = length << 3;
  block[LENGTH_AT / 4 + 1] = length / 2 ** 29;
  compress();
}

function md5(
  at: number,
  end: number,
  before: number,
  last: boolean,
  _low: number,
  _high: number,
  index: number
): number {
  const length = before + end - at;
  if (before === 0) {
    state[0] = 0x67452301;
    state[1] = 0xefcdab89;
    state[2] = 0x98badcfe;
    state[3] = 0x10325476;
  }
  for (; at + BLOCK_BYTES <= end; at += BLOCK_BYTES) {
    loadWords(at, block.length);
    compress();
  }
  if (!last) return 0;
  finish(at, end - at, length);
  for (let i = 0; i < 4; i++) jsScratch.hashes[4 * index + i] = state[i];
  return state[0];
}

/** MD5 takes no seed, and has no WASM module. */
export const md5Hasher = /* @__PURE__ */ new Hasher(jsScratch, /* @__PURE__ */ hashKernel(md5, 4));
