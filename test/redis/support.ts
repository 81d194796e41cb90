import { spawn } from 'child_process';
import { once } from 'events';
import { mkdtempSync, rmSync } from 'fs';
import Redis, { Cluster } from 'ioredis';
import { tmpdir } from 'os';
import { join } from 'path';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { range } from '../support';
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
    /** Runs ./writer.ts, and returns the process once it has printed its first line. */
    async startWriter(...args) {
      const script = ['-r', 'esbuild-register', 'test/redis/writer.ts', kind, String(redis.servers[0].port), ...args];
      const child = spawn(process.execPath, script, { stdio: ['pipe', 'pipe', 'inherit'] });
      await once(child.stdout, 'data');
      return child;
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
