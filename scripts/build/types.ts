// Writes the type declarations that the public entries need, and no others.
import { execFileSync } from 'child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { dirname, join } from 'path';

const ALL = 'build/types';
const SHIPPED = 'dist/types';
const RELATIVE_IMPORT = /(?:from |import\()['"](\.[^'"]*)['"]/g;

/** Copies a module's declarations, and those of everything that they import. */
function ship(module: string): void {
  const file = existsSync(join(ALL, `${module}.d.ts`)) ? `${module}.d.ts` : join(module, 'index.d.ts');
  const target = join(SHIPPED, file);
  if (existsSync(target)) return;
  const text = readFileSync(join(ALL, file), 'utf8');
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, text);
  for (const [, path] of text.matchAll(RELATIVE_IMPORT)) ship(join(dirname(file), path));
}

export function declareTypes(): void {
  rmSync(ALL, { recursive: true, force: true });
  const options = ['--declaration', '--emitDeclarationOnly', '--outDir', ALL];
  execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), ...options], { stdio: 'inherit' });
  ['index', 'node', 'redis'].forEach(ship);
}
