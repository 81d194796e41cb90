// docs/formats.md, followed step by step in BigInt with another library's XXH64. It shares no code with bitloom.
import xxhashWasm from 'xxhash-wasm';
import { keyBytes } from '.';

const u32 = (value) => BigInt.asUintN(32, value);

function mix(value) {
  value = u32((value ^ (value >> 16n)) * 0x21f0aaadn);
  value = u32((value ^ (value >> 15n)) * 0x735a2d97n);
  return value ^ (value >> 15n);
}

export function spread(hash, index, range) {
  const high = hash >> 32n;
  const coarse = mix(u32(hash + BigInt(index) * (high | 1n)));
  const fine = u32((coarse ^ high) * 0x93d765ddn) >> 11n;
  return Math.floor(Number((coarse << 21n) | fine) * (range / 2 ** 53));
}

function pagedBits(hash, { bits, linesPerKey, probesPerLine }) {
  const lines = BigInt(bits / 512);
  const high = hash >> 32n;
  const firstLine = ((high * lines) >> 38n) * 64n;
  const pageLines = lines - firstLine < 64n ? lines - firstLine : 64n;
  const found = [];
  for (let i = 0, state = u32(hash); i < linesPerKey; i++, state = mix(u32(state + high))) {
    const line = firstLine + (((state >> 16n) * pageLines) >> 16n);
    for (let j = 1n; j <= probesPerLine; j++) found.push(Number(line * 512n + (u32(state * 0x93d765ddn ** j) >> 23n)));
  }
  return found;
}

export async function loadReference() {
  const { h64Raw } = await xxhashWasm();
  const xxh64 = (bytes, seed) => BigInt.asUintN(64, h64Raw(bytes, BigInt(seed)));

  /** The indexes of the bits that a key sets. */
  function bitsOf(key, shape) {
    const hash = xxh64(keyBytes(key), shape.seed);
    if (shape.layout === 'paged') return pagedBits(hash, shape);
    return Array.from({ length: shape.linesPerKey }, (_, i) => spread(hash, i, shape.bits));
  }

  /** A saved structure with valid checksums, whatever the fields say. */
  function envelope({ kind, parameters, seed = 0, payload, length = payload.length, version = 1, hash = 1 }) {
    const header = Buffer.alloc(64);
    header.write('\x89BLM', 'latin1');
    header.writeUInt16LE(version, 4);
    header.set([kind, hash], 6);
    header.writeBigUInt64LE(BigInt(length), 8);
    parameters.forEach((value, i) => header.writeDoubleLE(value, 16 + 8 * i));
    header.writeUInt32LE(seed, 56);
    const checksum = u32(xxh64(header.subarray(0, 60), 0));
    header.writeUInt32LE(Number(checksum), 60);
    const pieces = [header];
    for (let page = 0; page * 4096 < payload.length; page++) {
      const bytes = payload.subarray(page * 4096, (page + 1) * 4096);
      const sum = Buffer.alloc(4);
      sum.writeUInt32LE(Number(u32(xxh64(bytes, (checksum << 32n) | BigInt(page)))));
      pieces.push(bytes, sum);
    }
    return Buffer.concat(pieces);
  }

  function savedFilter(keys, shape) {
    const payload = new Uint8Array(Math.ceil(shape.bits / 8));
    for (const key of keys) for (const bit of bitsOf(key, shape)) payload[bit >> 3] |= 1 << (bit & 7);
    const parameters = [shape.layout === 'paged' ? 1 : 2, shape.bits, shape.linesPerKey, shape.probesPerLine];
    return envelope({ kind: 2, parameters, seed: shape.seed, payload });
  }

  return { xxh64, bitsOf, envelope, savedFilter };
}

/** The shape in a saved filter's header. */
export function savedShape(saved) {
  const header = Buffer.from(saved.subarray(0, 64));
  const [layout, bits, linesPerKey, probesPerLine] = [16, 24, 32, 40].map((at) => header.readDoubleLE(at));
  return {
    layout: layout === 1 ? 'paged' : 'textbook',
    bits,
    linesPerKey,
    probesPerLine,
    seed: header.readUInt32LE(56),
  };
}
