// `npm run build`: WASM, then the bundles and type declarations in dist.
import { execFileSync } from 'child_process';
import { rmSync } from 'fs';
import { rollup } from 'rollup';
import { nodeEntries, patchedLoader, typescript } from './plugins';
import { buildWasm, EMBEDDED, EMPTY } from './wasm';

const isPackage = (id: string): boolean => /^[a-z]/.test(id) && !id.startsWith('src/');

/** Entries of one build share their chunks, and so their classes and their scratch memory. */
async function bundle(input: Record<string, string>, swaps?: Record<string, string>): Promise<void> {
  const build = await rollup({ input, plugins: [patchedLoader(), typescript(swaps), nodeEntries()], external: isPackage });
  await build.write({ dir: 'dist', format: 'es', entryFileNames: '[name].mjs', chunkFileNames: '[name]-chunk.mjs' });
  await build.write({ dir: 'dist', format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: '[name]-chunk.cjs' });
}

function declareTypes(): void {
  const options = ['--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types'];
  execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), ...options], { stdio: 'inherit' });
}

async function build(): Promise<void> {
  await buildWasm();
  rmSync('dist', { recursive: true, force: true });
  await bundle({
    index: 'src/index.ts',
    node: 'src/node/index.ts',
    redis: 'src/redis/index.ts',
    cli: 'src/cli/main.ts',
    worker: 'src/node/worker.ts',
  });
  await bundle({ js: 'src/index.ts' }, { 'src/kernel/wasm/runtime.ts': 'src/kernel/wasm/absent.ts', [EMBEDDED]: EMPTY });
  if (!process.argv.includes('--no-types')) declareTypes();
}

build().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
