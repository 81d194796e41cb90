import { execFileSync } from 'child_process';
import { buildSync } from 'esbuild';
import { resolve } from 'path';
import { it } from 'vitest';
import { expectFileOf, filterOf, textOf, urls, useFolder } from './support';

const { path, file } = useFolder();
const keys = urls(5000);

it.each([
  ['node.mjs', 'cjs'],
  ['node.mjs', 'esm'],
  ['node.js', 'cjs'],
])('a build that asks for threads works with %s in an esbuild bundle of format %s', (entry, format) => {
  const outfile = path(format === 'esm' ? 'app.mjs' : 'app.cjs');
  const contents = `import { buildFilter } from './${entry}'; buildFilter('in', 'out', { threads: 2 });`;
  const stdin = { contents, resolveDir: resolve('dist') };
  buildSync({ stdin, outfile, format, bundle: true, platform: 'node', logLevel: 'error' });
  file('in', textOf(keys));
  file('worker.cjs', `throw new Error("the application's own worker")`);
  execFileSync(process.execPath, [outfile], { cwd: path() });
  expectFileOf(path('out'), filterOf(keys));
});
