// The project in which the tarball is installed, and ways to run things in it.
import { spawn, spawnSync } from 'child_process';
import { once } from 'events';
import { mkdirSync, readFileSync, writeFileSync } from 'fs';
import { get } from 'http';
import { connect, createServer } from 'net';
import { dirname, join, resolve } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { expect } from 'vitest';

export const PROJECT = process.env.BITLOOM_PROJECT;
export const LOOPBACK = '127.0.0.1';

const NO_REPORTING = { NEXT_TELEMETRY_DISABLED: '1', DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
// Vitest's own NODE_ENV would put bundlers in a mode that users never see.
const environment = (env) => ({ ...process.env, NODE_ENV: undefined, ...NO_REPORTING, ...env });

export const inProject = (...path) => join(PROJECT, ...path);
export const tool = (path) => resolve('test/runtimes/node_modules', path);

/** A tool from the second install, which has Jest 27 and webpack 4. */
export const olderTool = (path) => resolve('test/runtimes/toolchains/node_modules', path);

/** Writes files into a folder of the project, and returns the folder's path. */
export function writeFolder(name, files) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(inProject(name, file)), { recursive: true });
    writeFileSync(inProject(name, file), content);
  }
  return inProject(name);
}

/** The scenario's source, importing the library by another name or path. */
export const scenarioFrom = (specifier, file = 'scenario.mjs') =>
  readFileSync(inProject(file), 'utf8').replace('"bitloom"', JSON.stringify(specifier));

/** Returns what a command prints, and throws all of its output if it fails. */
export function run(command, args, { cwd = PROJECT, env = {} } = {}) {
  const { status, signal, stdout, stderr, error } = spawnSync(command, args, {
    cwd,
    env: environment(env),
    timeout: 300_000,
  });
  if (status !== 0)
    throw new Error(`${command} ${args.join(' ')} failed: ${error ?? signal ?? status}\n${stdout}\n${stderr}`);
  return stdout.toString();
}

export const runNode = (args, options) => run(process.execPath, args, options);

/** Runs the webpack in the folder `webpack`. A warning fails it too. */
export function runWebpack(webpack, cwd, config) {
  const script = `require(${JSON.stringify(webpack)})(${JSON.stringify(config)}, (error, stats) => {
    if (error || stats.hasErrors() || stats.hasWarnings()) throw error ?? new Error(stats.toString());
  })`;
  runNode(['-e', script], { cwd });
}

const PRINT_REPORT = 'console.log(JSON.stringify(runScenario()));';
/** Scripts that print the report of the scenario in their folder. */
export const BY_REQUIRE = `const { runScenario } = require('./scenario.cjs'); ${PRINT_REPORT}`;
export const BY_IMPORT = `import { runScenario } from './scenario.mjs'; ${PRINT_REPORT}`;

let reference;

/** What the JS backend gives in Node. Every other runtime and backend has to match it. */
export function referenceResults() {
  return (reference ??= JSON.parse(runNode(['--no-expose-wasm', '-e', BY_REQUIRE])).results);
}

export function expectWasm(report, entry, { simd = true } = {}) {
  expect(report).toEqual({ entry, backend: 'wasm', simd, filterBackends: ['wasm'], results: referenceResults() });
}

export function expectFallback(report, entry, reason) {
  expect(report).toMatchObject({ entry, backend: 'js', simd: false, filterBackends: ['js'] });
  expect(report.reason).toMatch(reason);
  expect(report.results).toEqual(referenceResults());
}

async function freePort() {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function isListening(port) {
  return new Promise((answer) => {
    const socket = connect(port, LOOPBACK, () => answer(Boolean(socket.end()))).on('error', () => answer(false));
  });
}

async function request(port, path) {
  const [response] = await once(get({ host: LOOPBACK, port, path }), 'response');
  let body = '';
  for await (const piece of response.setEncoding('utf8')) body += piece;
  return { status: response.statusCode, headers: response.headers, body };
}

/** Starts a server on a free port, lets `use` send it requests, and stops it. */
export async function withServer(command, argsFor, cwd, use) {
  const port = await freePort();
  const server = spawn(command, argsFor(port), {
    cwd,
    env: environment({ PWD: cwd }),
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(server, 'exit');
  try {
    while (!(await isListening(port))) {
      if (server.exitCode !== null || server.signalCode) throw new Error(`${command} ended before it listened`);
      await sleep(50);
    }
    return await use({ get: (path) => request(port, path), origin: `http://${LOOPBACK}:${port}`, pid: server.pid });
  } finally {
    server.kill('SIGKILL');
    await exited;
  }
}
