import { HashFamily, planBloom } from 'bitloom';
import { RedisBloomFilter } from 'bitloom/redis';
import type Redis from 'ioredis';
import { hasRedisServer, startServer } from '../../test/redis/servers';
import type { Case, Contender } from '../case';
import { makeKeys } from '../keys';

const PEER = 'SETBIT/GETBIT pipeline';
const SAMPLES = 3;
/** The peer is fastest with short pipelines, and its cost for a key does not depend on the batch. */
const PEER_BATCH = 200;
const PEER_KEYS = 4000;

interface Target {
  capacity: number;
  errorRate: number;
}

interface Batches {
  addMany(keys: string[]): Promise<unknown>;
  addEach(keys: string[]): Promise<unknown>;
  hasMany(keys: string[]): Promise<unknown>;
}

type Opener = (client: Redis, target: Target) => Promise<Batches>;

const openOurs: Opener = (client, target) => RedisBloomFilter.create(client, 'ours', target);

/** The usual client: one string, and one command for each of a key's bits. It gets our hashing for free. */
const openBitByBit: Opener = async (client, target) => {
  const { bits, hashes } = planBloom(target);
  const family = new HashFamily({ count: hashes, range: bits });
  await client.setbit('peer', bits - 1, 0);
  const send = async (keys: string[], write: boolean): Promise<boolean[]> => {
    const pipeline = client.pipeline();
    for (const key of keys) {
      for (const bit of family.indexes(key)) write ? pipeline.setbit('peer', bit, 1) : pipeline.getbit('peer', bit);
    }
    const replies = (await pipeline.exec()) ?? [];
    return keys.map((_, i) => replies.slice(i * hashes, (i + 1) * hashes).every(([, bit]) => bit === 1));
  };
  const add = (keys: string[]): Promise<boolean[]> => send(keys, true);
  return { addMany: add, addEach: add, hasMany: (keys) => send(keys, false) };
};

/** Nanoseconds a key, one batch at a time. Added keys are new, and half of those tested are present. */
function contender(open: Opener, target: Target, method: keyof Batches, batch: number, count: number): Contender {
  const measure = async (): Promise<number> => {
    const server = await startServer();
    try {
      const filter = await open(server.admin, target);
      const times: number[] = [];
      for (let sample = 0; sample <= SAMPLES; sample++) {
        const keys = makeKeys('60-byte URLs', count, sample * count);
        if (method === 'hasMany') await filter.addMany(keys.filter((_, i) => i % 2));
        const start = process.hrtime.bigint();
        for (let at = 0; at < count; at += batch) await filter[method](keys.slice(at, at + batch));
        times.push(Number(process.hrtime.bigint() - start) / count);
      }
      // The first is the warm-up.
      return times.slice(1).sort((a, b) => a - b)[SAMPLES >> 1];
    } finally {
      await server.stop();
    }
  };
  return () => ({ measure });
}

function batchCases(size: string, target: Target, batch: number): Case[] {
  return (['addMany', 'hasMany'] as const).map((method) => ({
    name: `${method}, batches of ${batch.toLocaleString('en')}, capacity ${size} at ${100 * target.errorRate}%`,
    operations: 1,
    contenders: {
      bitloom: contender(openOurs, target, method, batch, Math.max(batch, 50_000)),
      [PEER]: contender(openBitByBit, target, method, PEER_BATCH, PEER_KEYS),
    },
    targets: [{ ours: 'bitloom', peer: PEER, ratio: 10 }],
  }));
}

/** What the answers of `addEach` cost. */
function addEachCase(size: string, target: Target, batch: number): Case {
  const count = Math.max(batch, 50_000);
  return {
    name: `addEach, batches of ${batch.toLocaleString('en')}, capacity ${size} at ${100 * target.errorRate}%`,
    operations: 1,
    contenders: {
      bitloom: contender(openOurs, target, 'addEach', batch, count),
      'bitloom addMany': contender(openOurs, target, 'addMany', batch, count),
      [PEER]: contender(openBitByBit, target, 'addEach', PEER_BATCH, PEER_KEYS),
    },
    targets: [{ ours: 'bitloom', peer: 'bitloom addMany', ratio: 0.9 }],
  };
}

function allCases(): Case[] {
  if (!hasRedisServer()) {
    console.log('\nredis: skipped, since redis-server is not installed');
    return [];
  }
  return [
    ...batchCases('1M', { capacity: 1e6, errorRate: 0.01 }, 1000),
    ...batchCases('1M', { capacity: 1e6, errorRate: 0.001 }, 10_000),
    ...batchCases('10M', { capacity: 1e7, errorRate: 0.001 }, 100_000),
    addEachCase('1M', { capacity: 1e6, errorRate: 0.01 }, 1000),
    addEachCase('10M', { capacity: 1e7, errorRate: 0.001 }, 100_000),
    // Here keys are too far apart to share anything but a command.
    ...batchCases('100M', { capacity: 1e8, errorRate: 0.001 }, 10_000),
  ];
}

export const cases = allCases();
