// docs/formats.md, followed step by step in BigInt with another library's XXH64. It shares no code with bitloom.
import xxhashWasm from 'xxhash-wasm';
import { keyBytes, range } from '.';

const u32 = (value) => BigInt.asUintN(32, value);

export function mix(value) {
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

export function pagedBits(hash, { bits, visitsPerKey, probesPerVisit }) {
  const lines = BigInt(bits / 512);
  const high = hash >> 32n;
  const firstLine = ((high * lines) >> 38n) * 64n;
  const pageLines = lines - firstLine < 64n ? lines - firstLine : 64n;
  const found = [];
  for (let i = 0, state = u32(hash); i < visitsPerKey; i++, state = mix(u32(state + high))) {
    const line = firstLine + (((state >> 16n) * pageLines) >> 16n);
    for (let j = 1n; j <= probesPerVisit; j++) found.push(Number(line * 512n + (u32(state * 0x93d765ddn ** j) >> 23n)));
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
    return Array.from({ length: shape.visitsPerKey }, (_, i) => spread(hash, i, shape.bits));
  }

  const checksumOf = (bytes, low, high) => Number(u32(xxh64(bytes, (BigInt(high) << 32n) | BigInt(low))));
  const words = (values) => Buffer.from(Uint32Array.from(values).buffer);
  const pagesOf = (bytes) => range(Math.ceil(bytes.length / 4096), (i) => bytes.subarray(4096 * i, 4096 * (i + 1)));

  function sealHeader(header, { kind, version, hash = 1, parameters }) {
    header.write('\x89BLM', 'latin1');
    header.writeUInt16LE(version, 4);
    header.set([kind, hash], 6);
    parameters.forEach((value, i) => header.writeDoubleLE(value, 16 + 8 * i));
    const checksum = checksumOf(header.subarray(0, -4), 0, 0);
    header.writeUInt32LE(checksum, header.length - 4);
    return checksum;
  }

  /** Format 1 with valid checksums, whatever the fields say. */
  function envelopeV1({ seed = 0, payload, length = payload.length, ...fields }) {
    const header = Buffer.alloc(64);
    header.writeBigUInt64LE(BigInt(length), 8);
    header.writeUInt32LE(seed, 56);
    const checksum = sealHeader(header, { version: 1, ...fields });
    return Buffer.concat([
      header,
      ...pagesOf(payload).flatMap((page, i) => [page, words([checksumOf(page, i, checksum)])]),
    ]);
  }

  /** Format 2 with valid checksums, whatever the fields say. Each of `additions` is a list of keys. */
  function envelope({ seed = 0, payload, sections = [payload], additions = [], lastMark = 0x2e, ...fields }) {
    const header = Buffer.alloc(20 + 8 * fields.parameters.length);
    header.writeUInt32LE(fields.parameters.length, 8);
    header.writeUInt32LE(seed, 12);
    const checksum = sealHeader(header, { version: 2, ...fields });
    const pages = sections.flatMap(pagesOf);
    const table = words(pages.map((page, i) => checksumOf(page, i, checksum)));
    const index = words(pagesOf(table).map((page, i) => checksumOf(page, pages.length + i, checksum)));
    let last = checksumOf(index, 0xffffffff, checksum);
    const pieces = [header, ...sections, table, index, words([last])];
    for (const keys of additions) {
      const hashes = Buffer.from(BigUint64Array.from(keys, (key) => xxh64(keyBytes(key), seed)).buffer);
      pieces.push(Buffer.of(0xc5), words([keys.length]), hashes, words([(last = checksumOf(hashes, last, 0))]));
    }
    return Buffer.concat([...pieces, Buffer.of(lastMark)]);
  }

  /** The fields of a `BloomFilter` of these keys. `shape` may have the `capacity` and `errorRate` to record. */
  function filterFields(keys, shape) {
    const { layout, bits, visitsPerKey, probesPerVisit, seed, capacity = 0, errorRate = 0, overfill = false } = shape;
    const payload = new Uint8Array(Math.ceil(bits / 8));
    for (const key of keys) for (const bit of bitsOf(key, shape)) payload[bit >> 3] |= 1 << (bit & 7);
    const parameters = [layout === 'paged' ? 1 : 2, bits, visitsPerKey, probesPerVisit, capacity, errorRate, +overfill];
    return { kind: 2, parameters, seed, payload };
  }

  const savedFilter = (keys, shape) => envelope(filterFields(keys, shape));

  /** A plain or counting filter as release 0.1.0 would have saved it. */
  function asFormat1(saved) {
    const { kind, seed, parameters, sections } = openEnvelope(saved);
    return envelopeV1({ kind, seed, parameters: parameters.slice(0, 4), payload: sections[0] });
  }

  return { xxh64, bitsOf, envelope, envelopeV1, filterFields, savedFilter, asFormat1 };
}

/** The length in bits of each section, for the kinds by their number. */
const SECTION_BITS = {
  1: ([length]) => [length],
  2: ([, bits]) => [bits],
  3: ([, counters]) => [4 * counters],
  4: ([, , stages, , ...rest]) => range(stages, (i) => rest[3 * i]),
  5: ([bits, , , planes]) => [planes * bits],
  6: ([, , slotBits, shards, segments, segmentLength]) => {
    const used = 12 + Math.ceil(((segments + 3) * segmentLength * slotBits) / 8);
    return [8 * (shards === 1 ? used : shards * 4096 * Math.ceil(used / 4096))];
  },
};

/** The fields and sections of valid data in format 2. */
export function openEnvelope(saved) {
  const bytes = Buffer.from(saved.buffer, saved.byteOffset, saved.length);
  const parameters = range(bytes.readUInt32LE(8), (i) => bytes.readDoubleLE(16 + 8 * i));
  let at = 20 + 8 * parameters.length;
  const sections = SECTION_BITS[bytes[6]](parameters).map((bits) => bytes.subarray(at, (at += Math.ceil(bits / 8))));
  return { kind: bytes[6], seed: bytes.readUInt32LE(12), parameters, sections };
}

/** The bits or counters of a saved filter, without the header and the checksums. */
export const payloadOf = (saved) => openEnvelope(saved).sections[0];

/** The shape and target in a saved filter's header. */
export function savedShape(saved) {
  const { seed, parameters } = openEnvelope(saved);
  const [layout, bits, visitsPerKey, probesPerVisit, capacity, errorRate, overfill] = parameters;
  return {
    layout: layout === 1 ? 'paged' : 'textbook',
    bits,
    visitsPerKey,
    probesPerVisit,
    seed,
    capacity,
    errorRate,
    overfill,
  };
}
