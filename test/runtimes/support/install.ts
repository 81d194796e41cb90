// Runs once before the tests: packs the library and installs the tarball in a project outside the checkout.
import { execFileSync } from 'child_process';
import { buildSync } from 'esbuild';
import { appendFileSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';

const COMMONJS_ENTRIES = ['index.js', 'js.js'];
const ES_ENTRIES = [
  ...['index', 'js'].flatMap((name) => [`${name}.mjs`, `wrappers/${name}.mjs`, `es2019/${name}.js`]),
  'workerd.mjs',
  'edge.mjs',
  'bitloom.min.js',
];

/** The entries have the same names, so each gets one more that tells which of them a tool chose. */
function stampEntries(dist) {
  for (const entry of [...COMMONJS_ENTRIES, ...ES_ENTRIES]) {
    const target = COMMONJS_ENTRIES.includes(entry) ? 'exports.ENTRY' : 'export const ENTRY';
    appendFileSync(join(dist, entry), `\n${target} = '${entry}';\n`);
  }
}

export default function install() {
  const project = realpathSync(mkdtempSync(join(tmpdir(), 'bitloom-runtimes-')));
  execFileSync('npm', ['pack', '--pack-destination', project], { stdio: 'pipe' });
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  execFileSync('npm', ['install', '--prefer-offline', `./${tarball}`], { cwd: project, stdio: 'pipe' });
  stampEntries(join(project, 'node_modules/bitloom/dist'));
  for (const [format, file] of Object.entries({ esm: 'scenario.mjs', cjs: 'scenario.cjs' })) {
    buildSync({ entryPoints: ['test/runtimes/scenario.ts'], format, target: 'es2020', outfile: join(project, file) });
  }
  process.env.BITLOOM_PROJECT = project;
  process.env.BITLOOM_TARBALL = join(project, tarball);
  return () => rmSync(project, { recursive: true, force: true });
}
