// Compiles assembly/modules into build/wasm, and writes the JS that hands the result to the library.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'fs';
import { basename, join } from 'path';
import { pack } from '../../src/kernel/wasm/packing';

/** Chrome before 115 compiles no more than this synchronously on its main thread. */
const MAX_MODULE_BYTES = 4096;
const MODULES = 'assembly/modules';
const OUT = 'build/wasm';
export const EMBEDDED = 'src/kernel/wasm/binaries.js';
/** The same exports without the bytes, for `bitloom/js`. */
export const EMPTY = 'build/wasm/empty.js';
/** The same exports as imports of `.wasm` files, for runtimes that will not compile bytes. */
export const IMPORTED = 'build/wasm/imported.js';

type Target = 'scalar' | 'simd';

/** A module's name, and the file of each target that it is built for. */
interface WasmModule {
  name: string;
  files: Partial<Record<Target, string>>;
}

function lastChange(path: string): number {
  if (!statSync(path).isDirectory()) return statSync(path).mtimeMs;
  return Math.max(...readdirSync(path).map((name) => lastChange(join(path, name))));
}

async function compile(source: string, target: Target, file: string): Promise<void> {
  const { default: asc } = await import('assemblyscript/dist/asc.js');
  const { error, stderr } = await asc.main([source, '--target', target, '--outFile', file]);
  if (error) throw new Error(`${source}: ${error.message}\n${stderr.toString()}`);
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

export async function buildWasm(): Promise<void> {
  mkdirSync(OUT, { recursive: true });
  const changed = Math.max(...['assembly', 'asconfig.json', 'src/kernel/abi'].map(lastChange));
  const modules: WasmModule[] = [];
  for (const entry of readdirSync(MODULES)) {
    const source = join(MODULES, entry);
    const module: WasmModule = { name: basename(entry, '.ts'), files: {} };
    // One SIMD instruction makes a module invalid where SIMD is missing, so such modules are built twice.
    const targets: Target[] = readFileSync(source, 'utf8').includes('ASC_FEATURE_SIMD')
      ? ['scalar', 'simd']
      : ['scalar'];
    for (const target of targets) {
      const file = (module.files[target] = join(OUT, `${module.name}.${target}.wasm`));
      if (!existsSync(file) || lastChange(file) < changed) await compile(source, target, file);
      checkModuleSize(file);
    }
    modules.push(module);
  }
  writeFileSync(EMBEDDED, modules.map(embed).join(''));
  writeFileSync(EMPTY, modules.map(({ name }) => embed({ name, files: {} })).join(''));
  writeFileSync(IMPORTED, modules.map(importCompiled).join(''));
}
