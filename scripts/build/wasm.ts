// Compiles assembly/modules into build/wasm, and writes the JS that hands the result to the library.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'fs';
import { basename, join } from 'path';
import { pack } from '../../src/kernel/wasm/packing';
import { compile, Target } from './compiler';

/** Chrome before 115 compiles no more than this synchronously on its main thread. */
const MAX_MODULE_BYTES = 4096;
const MODULES = 'assembly/modules';
/** The one module that works in a memory which threads share. */
const SHARED_MODULE = 'shared';
const OUT = 'build/wasm';
export const EMBEDDED = 'src/kernel/wasm/binaries.js';
/** The same exports without the bytes, for `bitloom/js`. */
export const EMPTY = 'build/wasm/empty.js';
/** The same exports as imports of `.wasm` files, for runtimes that will not compile bytes. */
export const IMPORTED = 'build/wasm/imported.js';

/** A module's name, and the file of each target that it is built for. */
interface WasmModule {
  name: string;
  files: Partial<Record<Target, string>>;
}

export function checkModuleSize(file: string): void {
  const { size } = statSync(file);
  if (size > MAX_MODULE_BYTES) throw new Error(`${file} is ${size} bytes, over the limit of ${MAX_MODULE_BYTES}`);
}

function embed({ name, files }: WasmModule): string {
  const fields = Object.entries(files).map(([target, file]) => [target, pack(readFileSync(file))]);
  return `export const ${name}Binary = ${JSON.stringify(Object.fromEntries(fields))};\n`;
}

/** Every edge runtime has SIMD. */
function importCompiled({ name, files }: WasmModule): string {
  const file = basename(files.simd ?? (files.scalar as string));
  return `import ${name}Module from './${file}';\nexport const ${name}Binary = { module: ${name}Module };\n`;
}

/** One SIMD instruction makes a module invalid where SIMD is missing, so a module that has any is built twice. */
export async function buildModule(source: string, folder: string): Promise<WasmModule> {
  const name = basename(source, '.ts');
  const fileFor = (target: Target): string => join(folder, `${name}.${target}.wasm`);
  const files: WasmModule['files'] = { scalar: fileFor('scalar') };
  const texts = await compile(source, name === SHARED_MODULE ? 'shared' : 'scalar', fileFor('scalar'));
  if (texts.some((text) => text?.includes('ASC_FEATURE_SIMD'))) {
    await compile(source, 'simd', fileFor('simd'));
    // A module may import a file without calling its SIMD code.
    if (!readFileSync(fileFor('simd')).equals(readFileSync(fileFor('scalar')))) files.simd = fileFor('simd');
  }
  Object.values(files).forEach(checkModuleSize);
  return { name, files };
}

export async function buildWasm(): Promise<void> {
  mkdirSync(OUT, { recursive: true });
  const modules: WasmModule[] = [];
  for (const entry of readdirSync(MODULES)) modules.push(await buildModule(join(MODULES, entry), OUT));
  writeFileSync(EMBEDDED, modules.map(embed).join(''));
  writeFileSync(EMPTY, modules.map(({ name }) => embed({ name, files: {} })).join(''));
  writeFileSync(IMPORTED, modules.map(importCompiled).join(''));
}
