// `npm run build`: WASM, then the bundles and type declarations in dist.
import { rmSync } from 'fs';
import { OutputOptions, Plugin, rollup } from 'rollup';
import { forBundlers } from './bundlers';
import { writeEntryFiles, writeFile } from './entries';
import { loaderNotice, writeNotices } from './notices';
import { minify, nodeEntries, patchedLoader, toEs2019, typescript, wasmFiles } from './plugins';
import { declareTypes } from './types';
import { buildWasm, EMBEDDED, EMPTY, IMPORTED } from './wasm';

interface Bundle {
  /** Entries of one bundle share their chunks, and so their classes and their scratch memory. */
  input: Record<string, string>;
  outputs: OutputOptions[];
  /** Source files, each with the one that takes its place. */
  swaps?: Record<string, string>;
  plugin?: Plugin;
}

const INDEX = 'src/index.ts';
const LIBRARY = { index: INDEX, node: 'src/node/index.ts', redis: 'src/redis/index.ts' };
/** Scripts that Node runs by their path. */
const PROGRAMS = { cli: 'src/cli/main.ts', 'bitloom-worker': 'src/node/worker.ts' };
const WITHOUT_WASM = { 'src/kernel/wasm/runtime.ts': 'src/kernel/wasm/absent.ts', [EMBEDDED]: EMPTY };

const ESM: OutputOptions = { format: 'es', entryFileNames: '[name].mjs', chunkFileNames: '[name]-chunk.mjs' };
/** Named .js, because Metro does not resolve a .cjs file and react-scripts treats one as a static asset. */
const COMMONJS: OutputOptions = {
  format: 'cjs',
  entryFileNames: ({ name }) => (name in PROGRAMS ? '[name].cjs' : '[name].js'),
  chunkFileNames: '[name]-chunk.js',
};
/**
 * The build for the `module` field, which webpack 4 reads. It is named .js because webpack 4 refuses named imports from
 * `fs` in an .mjs file. The `module` condition also points here, or Vite 2 would load `bitloom` and `bitloom/node` from
 * different builds.
 */
const ES2019: OutputOptions = {
  format: 'es',
  dir: 'dist/es2019',
  chunkFileNames: '[name]-chunk.js',
  plugins: [toEs2019()],
};

const BUNDLES: Bundle[] = [
  { input: LIBRARY, outputs: [ESM, ES2019] },
  { input: { ...LIBRARY, ...PROGRAMS }, outputs: [COMMONJS] },
  { input: { js: INDEX }, outputs: [ESM, ES2019, COMMONJS], swaps: WITHOUT_WASM },
  { input: { workerd: INDEX }, outputs: [ESM], swaps: { [EMBEDDED]: IMPORTED }, plugin: wasmFiles('') },
  { input: { edge: INDEX }, outputs: [ESM], swaps: { [EMBEDDED]: IMPORTED }, plugin: wasmFiles('?module') },
  { input: { 'bitloom.min': INDEX }, outputs: [{ format: 'es', plugins: [minify()] }] },
];

async function bundle({ input, outputs, swaps, plugin }: Bundle): Promise<void> {
  const build = await rollup({
    input,
    plugins: [patchedLoader(), typescript(swaps), plugin],
    external: (id) => /^[a-z]/.test(id) && !id.startsWith('src/'),
    makeAbsoluteExternalsRelative: false,
  });
  for (const options of outputs) {
    const { output } = await build.write({
      dir: 'dist',
      // Each file costs start-up time, so all that the main entry needs is one chunk, whichever entries share it.
      manualChunks: 'index' in input ? coreChunk : undefined,
      ...options,
      plugins: [forBundlers(), ...(options.plugins ?? []), loaderNotice(), nodeEntries()],
    });
    if (options !== COMMONJS) continue;
    for (const file of output) {
      if (file.type === 'chunk' && file.isEntry && !(file.name in PROGRAMS)) writeEntryFiles(file.name, file.exports);
    }
  }
}

function coreChunk(id: string): string | undefined {
  return /[\\/]src[\\/](index\.ts$|(node|redis|cli)[\\/])/.test(id) ? undefined : 'core';
}

async function build(): Promise<void> {
  await buildWasm();
  rmSync('dist', { recursive: true, force: true });
  await Promise.all(BUNDLES.map(bundle));
  writeNotices();
  // Vitest resolves to this build as a bundler does, but then has Node load it. So Node must know that it is ESM.
  writeFile('dist/es2019/package.json', JSON.stringify({ type: 'module', sideEffects: false }));
  if (!process.argv.includes('--no-types')) declareTypes();
}

build().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
