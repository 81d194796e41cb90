// The Rollup plugins of the build.
import { transform } from 'esbuild';
import { existsSync, readFileSync } from 'fs';
import { basename, dirname, resolve } from 'path';
import type { Plugin } from 'rollup';

export const LOADER = '@assemblyscript/loader';

/** Each of these lines of the loader breaks in some runtime or bundler. */
const LOADER_PATCHES: [RegExp, string][] = [
  // jsdom has no TextDecoder. Our modules return no strings.
  [/const utf16 = new TextDecoder.*/, 'const utf16 = undefined;'],
  // A library must not patch globals.
  [/Object\.hasOwn = Object\.hasOwn \|\| function/, 'const hasOwn = function'],
  [/Object\.hasOwn\(/g, 'hasOwn('],
  // `instanceof` fails in Next's sandbox. We always pass a compiled module.
  [/isModule\(source\) \? source : new WebAssembly\.Module\(source\)/, 'source'],
  // Our modules need none of the loader's imports, have no managed objects, and are called through their raw exports.
  [
    /const extended = preInstantiate\(imports\);\n(.*new WebAssembly\.Instance.*)\n.*/,
    '$1\n  const exports = instance.exports;',
  ],
];

/** Bundles the loader's ES module with those lines replaced. Tree shaking drops its async half. */
export function patchedLoader(): Plugin {
  const file = resolve('node_modules', LOADER, 'index.js');
  return {
    name: 'patched-loader',
    resolveId: (id) => (id === LOADER ? { id: file, moduleSideEffects: false } : null),
    load(id) {
      if (id !== file) return null;
      return LOADER_PATCHES.reduce((code, [pattern, replacement]) => {
        if (!code.match(pattern)) throw new Error(`${LOADER} has changed: nothing matches ${pattern}`);
        return code.replace(pattern, replacement);
      }, readFileSync(file, 'utf8'));
    },
  };
}

/** Every bundle is made of much the same sources, so each is compiled once. */
const compiled = new Map<string, Promise<string>>();

function compile(code: string, id: string): Promise<string> {
  const result =
    compiled.get(id) ?? transform(code, { loader: 'ts', target: 'es2020', sourcefile: id }).then(({ code }) => code);
  compiled.set(id, result);
  return result;
}

/** Resolves and compiles our sources. `swaps` maps a source file to the one that takes its place. */
export function typescript(swaps: Record<string, string> = {}): Plugin {
  const replacements = new Map(Object.entries(swaps).map(([from, to]) => [resolve(from), resolve(to)]));
  return {
    name: 'typescript',
    resolveId(id, importer) {
      if (!importer || !id.startsWith('.')) return null;
      const base = resolve(dirname(importer), id);
      const file = [`${base}.ts`, `${base}.js`, `${base}/index.ts`].find(existsSync);
      return file && (replacements.get(file) ?? file);
    },
    transform: (code, id) => (id.endsWith('.ts') ? compile(code, id) : null),
  };
}

/** What the entries that only run in Node need: the command's shebang, and `import.meta.url` in CommonJS. */
export function nodeEntries(): Plugin {
  return {
    name: 'node-entries',
    // Rollup's own replacement for `import.meta.url` does not escape the path, and mistakes Jest's jsdom for a browser.
    resolveImportMeta: (property, { format }) =>
      property === 'url' && format === 'cjs' ? "require('url').pathToFileURL(__filename).href" : null,
    renderChunk: (code, { name }) => (name === 'cli' ? `#!/usr/bin/env node\n${code}` : null),
  };
}

/** Leaves imports of `.wasm` files to the user's bundler, which wants `suffix` after the name, and ships the files. */
export function wasmFiles(suffix: string): Plugin {
  return {
    name: 'wasm-files',
    resolveId(id, importer) {
      if (!importer || !id.endsWith('.wasm')) return null;
      const fileName = `wasm/${basename(id)}`;
      this.emitFile({ type: 'asset', fileName, source: readFileSync(resolve(dirname(importer), id)) });
      return { id: `./${fileName}${suffix}`, external: true, moduleSideEffects: false };
    },
  };
}

export function minify(): Plugin {
  return {
    name: 'minify',
    renderChunk: async (code) => ({ code: (await transform(code, { minify: true, target: 'es2020' })).code }),
  };
}

/** webpack 4 parses neither `??`, `?.` nor `import.meta`. Only bundlers read this output, and a bundle has no URL. */
export function toEs2019(): Plugin {
  const options = { target: 'es2019', define: { 'import.meta.url': 'undefined' } };
  return { name: 'to-es2019', renderChunk: async (code) => ({ code: (await transform(code, options)).code }) };
}
