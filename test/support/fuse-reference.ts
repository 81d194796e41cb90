// The format in docs/binary-fuse-filter.md, followed step by step in BigInt. It shares no code with bitloom.
import { keyBytes, range } from '.';
import { loadReference, mix, openEnvelope } from './reference';

const { xxh64, envelope } = await loadReference();

const u32 = (value) => BigInt.asUintN(32, value);

export const hashOf = (key, seed = 0) => xxh64(keyBytes(key), seed);

export function shardOfHash(hash, shards, salt = 0) {
  const factor = (number) => mix(BigInt(2 * salt + number)) | 1n;
  return Number((u32(u32(hash) * factor(1) + (hash >> 32n) * factor(2)) * BigInt(shards)) >> 32n);
}

function slotsOf(hash, shardSeed, { segments, segmentLength, slotBits }) {
  const [low, high, length] = [u32(hash), hash >> 32n, BigInt(segmentLength)];
  const state = mix(u32((low ^ shardSeed) + high * shardSeed));
  const stirred = u32((state + high) * 0x93d765ddn);
  const first = (state * BigInt(segments) * length) >> 32n;
  const offsets = [0n, state, stirred >> 21n, stirred >> 10n];
  return {
    slots: offsets.map((offset, i) => Number((first + BigInt(i) * length) ^ offset % length)),
    fingerprint: BigInt.asUintN(slotBits, state ^ low),
  };
}

export function openFuse(saved) {
  const { seed, parameters, sections } = openEnvelope(saved);
  const [size, errorRate, slotBits, shards, segments, segmentLength, salt] = parameters;
  return { seed, size, errorRate, slotBits, shards, segments, segmentLength, salt, section: sections[0] };
}

/** What the specification says that a saved filter answers. */
export function answersOf(saved, keys) {
  const fuse = openFuse(saved);
  const { seed, slotBits, shards, salt, section } = fuse;
  return Uint8Array.from(keys, (key) => {
    const hash = hashOf(key, seed);
    const shard = section.subarray((shardOfHash(hash, shards, salt) * section.length) / shards);
    const shardSeed = BigInt(shard.readUInt32LE(0));
    const { slots, fingerprint } = slotsOf(hash, shardSeed, fuse);
    const read = (slot) => shard.readBigUInt64LE(4 + ((slot * slotBits) >> 3)) >> BigInt((slot * slotBits) % 8);
    const found = slots.reduce((xor, slot) => xor ^ read(slot), 0n);
    return +(shardSeed % 2n === 1n && BigInt.asUintN(slotBits, found) === fingerprint);
  });
}

/** The value of each slot, or undefined if the keys cannot be peeled. */
function solve(keys, slotCount) {
  const keysIn = range(slotCount, () => new Set());
  for (const key of keys) for (const slot of key.slots) keysIn[slot].add(key);
  const queue = range(slotCount).filter((slot) => keysIn[slot].size === 1);
  const peeled = [];
  for (const own of queue) {
    const [key] = keysIn[own];
    if (!key) continue;
    peeled.push([own, key]);
    for (const slot of key.slots) if (keysIn[slot].delete(key) && keysIn[slot].size === 1) queue.push(slot);
  }
  const values = Array(slotCount).fill(0n);
  for (const [own, { slots, fingerprint }] of peeled.reverse()) {
    values[own] = slots.reduce((xor, slot) => xor ^ values[slot], fingerprint);
  }
  return peeled.length === keys.length ? values : undefined;
}

function shardOfHashes(hashes, fuse) {
  const { shards, segments, segmentLength, slotBits, salt } = fuse;
  const slotCount = (segments + 3) * segmentLength;
  const used = 12 + Math.ceil((slotCount * slotBits) / 8);
  const shard = Buffer.alloc(shards === 1 ? used : 4096 * Math.ceil(used / 4096));
  for (let attempt = 1; hashes.length > 0; attempt++) {
    const shardSeed = mix(u32(~BigInt(64 * salt + attempt))) | 1n;
    const values = solve(
      hashes.map((hash) => slotsOf(hash, shardSeed, fuse)),
      slotCount
    );
    if (!values) continue;
    shard.writeUInt32LE(Number(shardSeed));
    values.forEach((value, slot) => {
      const at = 4 + ((slot * slotBits) >> 3);
      shard.writeBigUInt64LE(shard.readBigUInt64LE(at) | (value << BigInt((slot * slotBits) % 8)), at);
    });
    break;
  }
  return shard;
}

/** The saved filter of these keys. It takes any geometry, also one that bitloom would not choose. */
export function savedFuse(keys, fuse) {
  const { seed, errorRate, slotBits, shards, segments, segmentLength, salt } = fuse;
  const hashes = [...new Set(keys.map((key) => hashOf(key, seed)))];
  const parts = range(shards, (shard) => hashes.filter((hash) => shardOfHash(hash, shards, salt) === shard));
  const parameters = [hashes.length, errorRate, slotBits, shards, segments, segmentLength, salt];
  return envelope({
    kind: 6,
    seed,
    parameters,
    payload: Buffer.concat(parts.map((part) => shardOfHashes(part, fuse))),
  });
}

/** Keys that make two shards, of which the salt 0 would give the first too many. */
export function lopsidedKeys() {
  const keys = range(520_000);
  for (let key = keys.length; keys.length < 532_000; key++) if (shardOfHash(hashOf(`${key}`), 2) === 0) keys.push(key);
  return keys.map(String);
}
