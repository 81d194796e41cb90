// Builds a Worker with wrangler and runs it in workerd, the runtime that Cloudflare itself uses.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'fs';
import { join, relative } from 'path';
import { inProject, LOOPBACK, runNode, tool, withServer, writeFolder } from './project';

function runWrangler(cwd) {
  // This wrangler has no switch for its update check, but skips it while its last answer is fresh.
  const home = writeFolder('wrangler-home', {
    'update-check/wrangler-latest.json': JSON.stringify({ latest: '0.0.0', lastUpdate: Date.now() }),
  });
  const args = [tool('wrangler/wrangler-dist/cli.js'), 'publish', '--dry-run', '--outdir', 'out'];
  runNode(args, { cwd, env: { TMPDIR: home, HOME: home } });
}

/** A dry run leaves the `.wasm` files out of its folder, so they are taken from the package by name. */
function wasmModules(cwd, script) {
  const folder = inProject('node_modules/bitloom/dist/wasm');
  const names = new Set(Array.from(script.matchAll(/(?:from|import) "\.\/([^"]+\.wasm)"/g), ([, name]) => name));
  return Array.from(names, (name) => {
    const file = readdirSync(folder).find((file) => name.endsWith(`-${file}`));
    return `(name = "${name}", wasm = embed "${relative(cwd, join(folder, file))}")`;
  });
}

/** Builds the Worker in `cwd`. The files in its `kv` folder are its KV namespace FILTERS. */
export function buildWorker(cwd) {
  runWrangler(cwd);
  const script = readFileSync(join(cwd, 'out/index.js'), 'utf8');
  const modules = ['(name = "index.js", esModule = embed "out/index.js")', ...wasmModules(cwd, script)];
  mkdirSync(join(cwd, 'kv'), { recursive: true });
  writeFileSync(
    join(cwd, 'config.capnp'),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (
          modules = [${modules.join(', ')}],
          bindings = [(name = "FILTERS", kvNamespace = "kv")],
          compatibilityDate = "2022-06-30"
        )),
        (name = "kv", disk = "kv"),
        (name = "internet", network = (allow = []))
      ],
      sockets = [(name = "http", http = (), service = "main")]
    );`
  );
  return cwd;
}

export function withWorker(cwd, use) {
  const args = (port) => ['serve', 'config.capnp', '--socket-addr', `http=${LOOPBACK}:${port}`];
  return withServer(tool('workerd/bin/workerd'), args, cwd, use);
}
