// Compiles assembly/modules into build/wasm, and embeds the result in src/kernel/wasm/binaries.js.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'fs';
import { basename, join } from 'path';

/** Chrome before 115 compiles no more than this synchronously on its main thread. */
const MAX_MODULE_BYTES = 4096;
const MODULES = 'assembly/modules';
const OUT = 'build/wasm';
export const EMBEDDED = 'src/kernel/wasm/binaries.js';
/** The same exports without the bytes, for `bitloom/js`. */
export const EMPTY = 'build/wasm/empty.js';

type Target = 'scalar' | 'simd';

/** A module's name, and the file of each target that it is built for. */
export interface WasmModule {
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

function embed({ name, files }: WasmModule): string {
  const fields = Object.entries(files).map(([target, file]) => `${target}: '${readFileSync(file, 'base64')}'`);
  return `export const ${name}Binary = { ${fields.join(', ')} };\n`;
}

export async function buildWasm(): Promise<WasmModule[]> {
  mkdirSync(OUT, { recursive: true });
  const changed = Math.max(...['assembly', 'asconfig.json', 'src/kernel/memory-map.ts'].map(lastChange));
  const modules: WasmModule[] = [];
  for (const entry of readdirSync(MODULES)) {
    const source = join(MODULES, entry);
    const module: WasmModule = { name: basename(entry, '.ts'), files: {} };
    // One SIMD instruction makes a module invalid where SIMD is missing, so such modules are built twice.
    const targets: Target[] = readFileSync(source, 'utf8').includes('ASC_FEATURE_SIMD') ? ['scalar', 'simd'] : ['scalar'];
    for (const target of targets) {
      const file = (module.files[target] = join(OUT, `${module.name}.${target}.wasm`));
      if (!existsSync(file) || lastChange(file) < changed) await compile(source, target, file);
      const { size } = statSync(file);
      if (size > MAX_MODULE_BYTES) throw new Error(`${file} is ${size} bytes, over the limit of ${MAX_MODULE_BYTES}`);
    }
    modules.push(module);
  }
  writeFileSync(EMBEDDED, modules.map(embed).join(''));
  writeFileSync(EMPTY, modules.map(({ name }) => embed({ name, files: {} })).join(''));
  return modules;
}
