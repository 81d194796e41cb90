// `npm run build`: WASM, then the bundles and type declarations in dist.
import { rmSync } from 'fs';
import { Plugin, rollup } from 'rollup';
import { forBundlers } from './bundlers';
import { loaderNotice, writeNotices } from './notices';
import { minify, nodeEntries, patchedLoader, typescript, wasmFiles } from './plugins';
import { declareTypes } from './types';
import { buildWasm, EMBEDDED, EMPTY, IMPORTED } from './wasm';

interface Bundle {
  /** Entries of one bundle share their chunks, and so their classes and their scratch memory. */
  input: Record<string, string>;
  extension: 'mjs' | 'cjs' | 'js';
  /** Source files, each with the one that takes its place. */
  swaps?: Record<string, string>;
  plugin?: Plugin;
}

const INDEX = 'src/index.ts';
const LIBRARY = { index: INDEX, node: 'src/node/index.ts', redis: 'src/redis/index.ts' };
const WITHOUT_WASM = { 'src/kernel/wasm/runtime.ts': 'src/kernel/wasm/absent.ts', [EMBEDDED]: EMPTY };

const BUNDLES: Bundle[] = [
  { input: LIBRARY, extension: 'mjs' },
  { input: { ...LIBRARY, cli: 'src/cli/main.ts', 'bitloom-worker': 'src/node/worker.ts' }, extension: 'cjs' },
  { input: { js: INDEX }, extension: 'mjs', swaps: WITHOUT_WASM },
  { input: { js: INDEX }, extension: 'cjs', swaps: WITHOUT_WASM },
  { input: { workerd: INDEX }, extension: 'mjs', swaps: { [EMBEDDED]: IMPORTED }, plugin: wasmFiles('') },
  { input: { edge: INDEX }, extension: 'mjs', swaps: { [EMBEDDED]: IMPORTED }, plugin: wasmFiles('?module') },
  { input: { 'bitloom.min': INDEX }, extension: 'js', plugin: minify() },
];

async function bundle({ input, extension, swaps, plugin }: Bundle): Promise<void> {
  const build = await rollup({
    input,
    plugins: [patchedLoader(), typescript(swaps), forBundlers(), plugin, loaderNotice(), nodeEntries()],
    external: (id) => /^[a-z]/.test(id) && !id.startsWith('src/'),
    makeAbsoluteExternalsRelative: false,
  });
  await build.write({
    dir: 'dist',
    format: extension === 'cjs' ? 'cjs' : 'es',
    entryFileNames: `[name].${extension}`,
    chunkFileNames: `[name]-chunk.${extension}`,
    // Each file costs start-up time, so all that the main entry needs is one chunk, whichever entries share it.
    manualChunks: 'index' in input ? coreChunk : undefined,
  });
}

function coreChunk(id: string): string | undefined {
  return /[\\/]src[\\/](index\.ts$|(node|redis|cli)[\\/])/.test(id) ? undefined : 'core';
}

async function build(): Promise<void> {
  await buildWasm();
  rmSync('dist', { recursive: true, force: true });
  await Promise.all(BUNDLES.map(bundle));
  writeNotices();
  if (!process.argv.includes('--no-types')) declareTypes();
}

build().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
