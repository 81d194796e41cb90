import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'fs';
import { dirname, join, resolve } from 'path';
import { pathToFileURL } from 'url';
import { describe, expect, it } from 'vitest';
import { BY_IMPORT, BY_REQUIRE, inProject, referenceResults, run, runNode, writeFolder } from './support/project';

const lines = (text) => text.trim().split('\n');

describe('the tarball', () => {
  const files = lines(run('tar', ['-tzf', process.env.BITLOOM_TARBALL])).map((file) => file.replace('package/', ''));
  const manifest = JSON.parse(readFileSync(inProject('node_modules/bitloom/package.json'), 'utf8'));

  it('holds only what users need', () => {
    const needed =
      /^((dist\/es2019\/)?package\.json|\w+\/index\.(m?js|d\.ts)|README\.md|CHANGELOG\.md|LICENSE|(docs|examples)\/.*|dist\/.*\.([cm]?js|d\.m?ts|wasm|txt))$/;
    expect(files.filter((file) => !needed.test(file))).toEqual([]);
    expect(files).toContain('dist/THIRD-PARTY-NOTICES.txt');
  });

  it('holds every file that its manifest names', () => {
    const named = JSON.stringify({ ...manifest, scripts: {} }).match(/dist\/[^"]+/g);
    expect(named.filter((file) => !files.includes(file))).toEqual([]);
  });

  it('holds every file that its README and manual link to', () => {
    const links = files
      .filter((file) => file.endsWith('.md'))
      .flatMap((page) => {
        const prose = readFileSync(inProject('node_modules/bitloom', page), 'utf8').replace(/^```[^]*?^```/gm, '');
        return Array.from(prose.matchAll(/\]\((?!https?:)([^)#]+)/g), ([, path]) => join(dirname(page), path));
      });
    expect(links).toContain('docs/runtimes.md');
    expect(links.filter((path) => !existsSync(inProject('node_modules/bitloom', path)))).toEqual([]);
  });

  it('builds nothing on install', () => {
    expect(Object.keys(manifest.scripts).filter((name) => name.endsWith('install'))).toEqual([]);
    expect(existsSync(inProject('node_modules/assemblyscript'))).toBe(false);
  });

  it('loads the Node entries by import and by require', () => {
    const script = `const entries = ['bitloom/node', 'bitloom/redis'];
      const names = (entry) => Object.keys(entry).sort();
      Promise.all(entries.map((name) => import(name))).then((imported) =>
        console.log(JSON.stringify([imported.map(names), entries.map(require).map(names)])));`;
    const [imported, required] = JSON.parse(runNode(['-e', script]));
    expect(imported).toEqual(required);
    expect(imported.map((names) => names.length > 0)).toEqual([true, true]);
  });

  it('installs the command', () => {
    expect(run(inProject('node_modules/.bin/bitloom'), ['--version']).trim()).toBe(manifest.version);
  });
});

const PORTABLE = ['bitloom', 'bitloom/js', 'bitloom/workerd', 'bitloom/edge'];
const NODE_TYPES = {
  types: ['node'],
  typeRoots: [resolve('node_modules/@types')],
  paths: { ioredis: [resolve('node_modules/ioredis/built/index.d.ts')] },
};

describe.each([
  ['node', 'commonjs', ['main.ts']],
  ['node16', 'node16', ['main.cts', 'main.mts']],
])('types under %s resolution', (moduleResolution, module, files) => {
  /** Declarations that resolved to `any` would leave the expected error unused, which fails. */
  const using = (entry, i) => `import { BloomFilter as Filter${i} } from '${entry}';
    export const present${i}: boolean = new Filter${i}({ capacity: 1 }).has('a');
    // @ts-expect-error
    new Filter${i}({ capacity: 1 }).has({});`;

  function compile(source, options) {
    const compilerOptions = { strict: true, noEmit: true, target: 'es2020', lib: ['es2020'], module, moduleResolution };
    const cwd = writeFolder(`types-${moduleResolution}`, {
      'tsconfig.json': JSON.stringify({ compilerOptions: { ...compilerOptions, ...options }, files }),
      ...Object.fromEntries(files.map((file) => [file, source])),
    });
    return runNode([resolve('node_modules/typescript/bin/tsc')], { cwd });
  }

  it("need neither the DOM's nor Node's declarations for the portable entries", () => {
    expect(compile(PORTABLE.map(using).join('\n'), { types: [] })).toBe('');
  });

  it('refuse a default import, which would fail when run', () => {
    const refused = (entry, i) => `// @ts-expect-error
      import all${i} from '${entry}';`;
    const source = [...PORTABLE, 'bitloom/node', 'bitloom/redis'].map(refused).join('\n');
    expect(compile(source, { ...NODE_TYPES, esModuleInterop: true })).toBe('');
  });

  it('resolve for the Node entries', () => {
    const source = `export * as files from 'bitloom/node'; export * as redis from 'bitloom/redis';`;
    expect(compile(source, NODE_TYPES)).toBe('');
  });
});

describe('an install from a git URL', () => {
  /** A repository of the working tree, so that what is not yet committed is tested too. */
  function snapshot() {
    const cwd = inProject('repository');
    const files = lines(run('git', ['ls-files', '--cached', '--others', '--exclude-standard'], { cwd: '.' }));
    for (const file of files.filter((file) => existsSync(file))) {
      mkdirSync(dirname(join(cwd, file)), { recursive: true });
      copyFileSync(file, join(cwd, file));
    }
    const git = (...args) => run('git', ['-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args], { cwd });
    git('init');
    git('add', '.');
    git('commit', '--no-gpg-sign', '-m', 'Snapshot');
    return cwd;
  }

  it('builds itself, and runs WASM by import and by require', () => {
    const cwd = writeFolder('from-git', {
      'package.json': '{ "private": true }',
      'scenario.mjs': readFileSync(inProject('scenario.mjs')),
      'scenario.cjs': readFileSync(inProject('scenario.cjs')),
    });
    run('npm', ['install', '--prefer-offline', `git+${pathToFileURL(snapshot())}`], { cwd });
    expect(existsSync(join(cwd, 'node_modules/bitloom/dist/types/index.d.ts'))).toBe(true);
    for (const args of [
      ['--input-type=module', '-e', BY_IMPORT],
      ['-e', BY_REQUIRE],
    ]) {
      const { entry, backend, results } = JSON.parse(runNode(args, { cwd }));
      // No stamp, so this is not the tarball's copy.
      expect({ entry, backend, results }).toEqual({ entry: undefined, backend: 'wasm', results: referenceResults() });
    }
  }, 300_000);
});
