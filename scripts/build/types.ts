// Writes the type declarations that the public entries need, and no others.
import { execFileSync } from 'child_process';
import { existsSync, readFileSync, rmSync } from 'fs';
import { dirname, join } from 'path';
import { writeFile } from './entries';

const ALL = 'build/types';
const SHIPPED = 'dist/types';
/** The module behind each set of declarations, and the entries besides `bitloom` that use it. */
const SETS = [
  { name: 'index', source: 'index', entries: ['js', 'workerd', 'edge'] },
  { name: 'node', source: 'node/index', entries: ['node'] },
  { name: 'redis', source: 'redis/index', entries: ['redis'] },
];
const RELATIVE_IMPORT = /(?:from |import\()['"](\.[^'"]*)['"]/g;

/** Copies a module's declarations, and those of everything that they import. */
function ship(module: string): void {
  const file = existsSync(join(ALL, `${module}.d.ts`)) ? `${module}.d.ts` : join(module, 'index.d.ts');
  const target = join(SHIPPED, file);
  if (existsSync(target)) return;
  const text = readFileSync(join(ALL, file), 'utf8');
  writeFile(target, text);
  for (const [, path] of text.matchAll(RELATIVE_IMPORT)) ship(join(dirname(file), path));
}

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
  for (const { name, source, entries } of SETS) {
    ship(source);
    writeFile(`dist/${name}.d.mts`, `export * from './types/${source}.js';\n`);
    writeFile(`dist/${name}.d.ts`, withoutDefault(`./types/${source}`));
    // For TypeScript's `node` resolution. `typesVersions` is not used, because TypeScript 4.7 lets it override
    // `exports`.
    for (const entry of entries) writeFile(`${entry}/index.d.ts`, withoutDefault(`../${SHIPPED}/${source}`));
  }
}
