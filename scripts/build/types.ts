// Writes the type declarations that the public entries need, and no others.
import { execFileSync } from 'child_process';
import { rmSync } from 'fs';
import { join } from 'path';
import { Declarations } from './declarations';
import { writeFile } from './entries';

const ALL = 'build/types';
const SHIPPED = 'dist/types';
/** The module behind each set of declarations, and the entries besides `bitloom` that use it. */
const SETS = [
  { name: 'index', source: 'index', entries: ['js', 'workerd', 'edge'] },
  { name: 'node', source: 'node/index', entries: ['node'] },
  { name: 'redis', source: 'redis/index', entries: ['redis'] },
];

/**
 * There is no default export, but TypeScript assumes one for any module that it treats as CommonJS. Two things stop
 * that: the extension .d.mts, and `__esModule` in a .d.ts file.
 */
function withoutDefault(path: string): string {
  return `export * from '${path}.js';\nexport declare const __esModule: true;\n`;
}

export function declareTypes(): void {
  rmSync(ALL, { recursive: true, force: true });
  const options = ['--declaration', '--emitDeclarationOnly', '--outDir', ALL];
  execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), ...options], { stdio: 'inherit' });
  const declarations = new Declarations(ALL);
  for (const { source } of SETS) declarations.needAll(source);
  for (const [file, text] of declarations.texts()) writeFile(join(SHIPPED, file), text);
  for (const { name, source, entries } of SETS) {
    writeFile(`dist/${name}.d.mts`, `export * from './types/${source}.js';\n`);
    writeFile(`dist/${name}.d.ts`, withoutDefault(`./types/${source}`));
    // For TypeScript's `node` resolution. `typesVersions` is not used, because TypeScript 4.7 lets it override
    // `exports`.
    for (const entry of entries) writeFile(`${entry}/index.d.ts`, withoutDefault(`../${SHIPPED}/${source}`));
  }
}
