// The small files through which Node and older tools reach the bundles. docs/runtimes.md lists who loads which.
import { mkdirSync, writeFileSync } from 'fs';
import { dirname } from 'path';

export function writeFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/**
 * Makes Node's `import` load the CommonJS build, so that a program that also uses `require` has one set of classes. It
 * uses `createRequire` because an `import` statement would start Node's CommonJS lexer, which takes longer than loading
 * bitloom. Bundlers cannot follow `createRequire`, so this file is behind `node-addons`, a condition that only Node
 * matches.
 */
function wrapper(name: string, exports: string[]): string {
  return `import { createRequire } from 'module';
export const { ${exports.join(', ')} } = createRequire(import.meta.url)('../${name}.js');
`;
}

/**
 * Re-exports the ES build, for tools that resolve as Node does but without `node-addons`. Some of them, such as
 * Next.js, trace which files a deployment needs. Node will later load the wrapper, so the URLs here make them include
 * it.
 */
function traceable(name: string): string {
  return `export * from '../${name}.mjs';
function filesThatNodeLoads() {
  new URL('../wrappers/${name}.mjs', import.meta.url);
  new URL('../${name}.js', import.meta.url);
}
`;
}

/**
 * A tool that ignores `exports` treats `bitloom/js` as a folder, so this writes one. webpack 4 tries index.mjs first,
 * which leads to the same build as the `module` field. The folder has no package.json, because one would make Vite 2
 * ignore `exports` too.
 */
function writeEntryFolder(name: string): void {
  writeFile(`${name}/index.js`, `module.exports = require('../dist/${name}.js');\n`);
  writeFile(`${name}/index.mjs`, `export * from '../dist/es2019/${name}.js';\n`);
}

/** `name` is an entry of the CommonJS build, where `index` is `bitloom` itself, and `exports` are its names. */
export function writeEntryFiles(name: string, exports: string[]): void {
  writeFile(`dist/wrappers/${name}.mjs`, wrapper(name, exports));
  writeFile(`dist/traceable/${name}.mjs`, traceable(name));
  if (name !== 'index') writeEntryFolder(name);
}
