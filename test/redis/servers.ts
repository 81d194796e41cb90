// Throwaway Redis servers on loopback, for the tests and the benchmark.
import { ChildProcess, spawn, spawnSync } from 'child_process';
import { once } from 'events';
import { mkdtempSync, rmSync } from 'fs';
import Redis from 'ioredis';
import { AddressInfo, createServer } from 'net';
import { tmpdir } from 'os';
import { join } from 'path';
import { setTimeout as sleep } from 'timers/promises';

export const HOST = '127.0.0.1';
const SLOTS = 16384;

export interface Server {
  port: number;
  /** A client of the caller's to inspect and disturb the server with. */
  admin: Redis;
  /** Kills the server, as a crash would, and removes its folder. */
  stop(): Promise<void>;
}

export function hasRedisServer(): boolean {
  return spawnSync('redis-server', ['--version']).status === 0;
}

async function freePorts(count: number): Promise<number[]> {
  const probes = Array.from({ length: count }, () => createServer().listen(0, HOST));
  await Promise.all(probes.map((probe) => once(probe, 'listening')));
  const ports = probes.map((probe) => (probe.address() as AddressInfo).port);
  await Promise.all(probes.map((probe) => once(probe.close(), 'close')));
  return ports;
}

/** Waits until the server reports that it is ready. An open port could belong to another program. */
function listening(child: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    let log = '';
    child.stdout?.on('data', (text) => /ready to accept connections/i.test((log += text)) && resolve());
    child.on('error', (error) => reject(new Error(`redis-server must be installed: ${error.message}`)));
    child.on('exit', () => reject(new Error(`redis-server did not start:\n${log}`)));
  });
}

async function launch(port: number, settings: string[]): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-redis-'));
  const common = ['--bind', HOST, '--port', String(port), '--dir', folder, '--save', ''];
  const child = spawn('redis-server', [...common, ...settings], { stdio: ['ignore', 'pipe', 'inherit'] });
  const kill = (): void => {
    child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  };
  process.once('exit', kill);
  await listening(child);
  const exited = once(child, 'exit');
  const admin = new Redis(port, HOST);
  const stop = async (): Promise<void> => {
    admin.disconnect();
    process.off('exit', kill);
    kill();
    await exited;
  };
  return { port, admin, stop };
}

export async function startServer(settings: string[] = []): Promise<Server> {
  const [port] = await freePorts(1);
  return launch(port, settings);
}

export async function until(condition: () => Promise<unknown>): Promise<void> {
  for (const deadline = Date.now() + 30_000; !(await condition()); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
  }
}

/** Three primaries with a third of the slots each. Needs Redis 7, which lets the bus take any port. */
export async function startCluster(): Promise<Server[]> {
  const ports = await freePorts(6);
  const buses = ports.splice(3);
  const nodes = await Promise.all(
    ports.map((port, i) => launch(port, ['--cluster-enabled', 'yes', '--cluster-port', String(buses[i])]))
  );
  for (const [i, { admin }] of nodes.entries()) {
    const [first, end] = [i, i + 1].map((third) => Math.floor((third * SLOTS) / 3));
    await admin.call('cluster', 'addslotsrange', first, end - 1);
    await admin.call('cluster', 'set-config-epoch', i + 1);
  }
  for (const [i, { admin }] of nodes.entries()) {
    await admin.call('cluster', 'meet', HOST, ports[(i + 1) % 3], buses[(i + 1) % 3]);
  }
  for (const { admin } of nodes) {
    await until(async () => String(await admin.call('cluster', 'info')).includes('cluster_state:ok'));
  }
  return nodes;
}
