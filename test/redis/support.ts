import { RedisBloomFilter } from 'bitloom/redis';
import { fork } from 'child_process';
import { once } from 'events';
import { mkdtempSync, readFileSync, rmSync } from 'fs';
import Redis, { Cluster } from 'ioredis';
import { tmpdir } from 'os';
import { join } from 'path';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { range, sum } from '../support';
import { HOST, startCluster, startServer } from './servers';

/** Five strings. */
export const MEDIUM = { capacity: 1_000_000, errorRate: 0.01 };

export const keysOf = (count, prefix = 'key') => range(count, (i) => `${prefix}-${i}`);

export const sameBytes = (a, b) => Buffer.compare(a, b) === 0;

export const failure = (promise) =>
  promise.then(
    (value) => expect.fail(`resolved with ${value}`),
    (error) => error
  );

export const codeOf = async (promise) => (await failure(promise)).code;

/** Servers for the enclosing suite, emptied after each test, with a client and a folder. */
export function useRedis(kind: 'server' | 'cluster', settings = []) {
  const clients = [];
  const writers = [];
  const redis = {
    servers: [],
    client: undefined,
    folder: '',
    connect(options = {}) {
      const { port } = redis.servers[0];
      const client = kind === 'cluster' ? new Cluster([{ host: HOST, port }], options) : new Redis(port, HOST, options);
      // Tests cut connections on purpose, and see what follows in the commands' results.
      clients.push(client.on('error', () => undefined));
      return client;
    },
    keysByServer: () => Promise.all(redis.servers.map(({ admin }) => admin.keys('*'))),
    keys: async () => (await redis.keysByServer()).flat().sort(),
    /** Starts processes of ./writer.ts. Returns a function that gives each a job and collects what they report. */
    async startWriters(count) {
      const args = [kind, String(redis.servers[0].port)];
      const started = range(count, () => fork('test/redis/writer.ts', args, { execArgv: ['-r', 'esbuild-register'] }));
      writers.push(...started);
      const nextMessage = async (child) => (await once(child, 'message'))[0];
      await Promise.all(started.map(nextMessage));
      return (jobOf) => Promise.all(started.map((child, i) => (child.send(jobOf(i)), nextMessage(child))));
    },
  };
  beforeAll(async () => {
    redis.folder = mkdtempSync(join(tmpdir(), 'bitloom-'));
    redis.servers = kind === 'cluster' ? await startCluster() : [await startServer(settings)];
    redis.client = redis.connect();
  });
  afterEach(async () => {
    for (const client of clients.splice(1)) client.disconnect();
    await Promise.all(redis.servers.map(({ admin }) => admin.status === 'ready' && admin.flushall()));
  });
  afterAll(async () => {
    for (const writer of writers) writer.kill();
    redis.client.disconnect();
    await Promise.all(redis.servers.map((server) => server.stop()));
    rmSync(redis.folder, { recursive: true });
  });
  return redis;
}

/** Calls `interrupt` when the client is about to send its first command for `key`, and holds that back meanwhile. */
export function beforeCommand(client, key, interrupt) {
  const send = client.sendCommand.bind(client);
  client.sendCommand = (command, ...rest) => {
    if (!command.args.includes(key)) return send(command, ...rest);
    client.sendCommand = send;
    return interrupt().then(() => send(command, ...rest));
  };
}

/** Moves a key's slot to the next node as `redis-cli --cluster reshard` does, calling `between` at each stage. */
export async function migrate({ servers }, key, between) {
  const slot = await servers[0].admin.cluster('KEYSLOT', key);
  const ranges = await servers[0].admin.cluster('SLOTS');
  const [, , [, port]] = ranges.find(([first, last]) => first <= slot && slot <= last);
  const owner = servers.findIndex((server) => server.port === port);
  const [from, to, third] = [0, 1, 2].map((step) => servers[(owner + step) % 3]);
  const [fromId, toId] = await Promise.all([from, to].map(({ admin }) => admin.cluster('MYID')));
  await to.admin.cluster('SETSLOT', slot, 'IMPORTING', fromId);
  await from.admin.cluster('SETSLOT', slot, 'MIGRATING', toId);
  await between('begun');
  expect(await from.admin.migrate(HOST, to.port, key, 0, 10_000)).toMatch(/^(OK|NOKEY)$/);
  await between('moved');
  for (const { admin } of [to, from, third]) await admin.cluster('SETSLOT', slot, 'NODE', toId);
  await between('ended');
}

/** The ACL commands in the manual: the one for any server, then the one that a cluster also needs. */
export function documentedRules() {
  return readFileSync('docs/redis.md', 'utf8')
    .match(/^ACL SETUSER .*/gm)
    .map((line) => line.split(' '));
}

/** Takes the filter 'f' through every script that bitloom has, and leaves nothing behind. */
export async function exerciseEveryCall(client) {
  const target = { capacity: 70_000, errorRate: 1e-9 };
  const created = await RedisBloomFilter.create(client, 'f', target);
  expect([await created.add('key-0'), await created.has('key-0')]).toEqual([true, true]);
  expect([await created.addMany(keysOf(100)), sum(await created.addEach(keysOf(5000)))]).toEqual([99, 4900]);
  const copy = await created.download();
  expect(await created.estimateSize()).toBe(copy.estimateSize());
  expect(await failure(created.addMany(keysOf(120_000)))).toBeInstanceOf(RangeError);
  await created.destroy();
  await RedisBloomFilter.upload(client, 'f', copy);
  expect(sum(await (await RedisBloomFilter.open(client, 'f')).hasMany(keysOf(6000)))).toBe(5000);
  await RedisBloomFilter.destroy(client, 'f');
}
