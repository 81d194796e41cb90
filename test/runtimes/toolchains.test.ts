// Bundlers and test runners whose output runs in Node.
import { buildSync } from 'esbuild';
import { readFileSync } from 'fs';
import { join, resolve } from 'path';
import { describe, expect, it } from 'vitest';
import {
  expectFallback,
  expectWasm,
  inProject,
  olderTool,
  runNode,
  runWebpack,
  scenarioFrom,
  writeFolder,
} from './support/project';

/** The scenario by both portable entries, and a script that prints the two reports. */
const BOTH_ENTRIES = {
  'wasm.js': scenarioFrom('bitloom'),
  'js.js': scenarioFrom('bitloom/js'),
  'main.js': `import * as wasm from './wasm.js';
    import * as js from './js.js';
    console.log(JSON.stringify([wasm.runScenario(), js.runScenario()]));`,
};

function expectBothEntries(bundle, folder = '') {
  const [wasm, js] = JSON.parse(runNode([bundle]));
  expectWasm(wasm, `${folder}index.js`);
  expectFallback(js, `${folder}js.js`, /without WASM/);
}

/** Takes the paths of a list and of the filter to write. */
const NODE_PROGRAM = `import { BloomFilter } from 'bitloom';
  import { buildFilter, loadFilter } from 'bitloom/node';
  import { RedisBloomFilter } from 'bitloom/redis';
  buildFilter('keys.txt', 'keys.bloom', { capacity: 10 })
    .then(() => loadFilter('keys.bloom'))
    .then((filter) => console.log(filter instanceof BloomFilter, filter.has('b'), typeof RedisBloomFilter.create));`;

function expectNodeProgramToWork(name, bundle) {
  const cwd = writeFolder(name, { 'main.js': NODE_PROGRAM, 'keys.txt': 'a\nb\n' });
  expect(runNode([bundle(cwd)], { cwd })).toBe('true true function\n');
}

function expectOnlyFilterCode(name, bundle) {
  const cwd = writeFolder(name, { 'main.js': `import { BloomFilter } from 'bitloom'; console.log(BloomFilter);` });
  const code = readFileSync(bundle(cwd), 'utf8');
  expect(code).toContain('errorRate');
  expect(code).not.toMatch(/virtualNodes|getRandom\b|funnel/);
}

describe('webpack 4 without loaders', () => {
  const bundleFor = (target) => (cwd) => {
    runWebpack(olderTool('webpack-4'), cwd, { mode: 'production', target, entry: './main.js', performance: false });
    return join(cwd, 'dist/main.js');
  };

  it('bundles the portable entries', () => {
    expectBothEntries(bundleFor('web')(writeFolder('webpack-4', BOTH_ENTRIES)), 'es2019/');
  });

  it('bundles the Node entries', () => expectNodeProgramToWork('webpack-4-node', bundleFor('node')));

  it('leaves out what is not imported', () => expectOnlyFilterCode('webpack-4-small', bundleFor('web')));
});

describe.each([
  ['cjs', 'bundle.cjs'],
  ['esm', 'bundle.mjs'],
])('esbuild for Node, as %s', (format, file) => {
  function bundle(cwd) {
    const outfile = join(cwd, file);
    buildSync({ entryPoints: [join(cwd, 'main.js')], bundle: true, minify: true, platform: 'node', format, outfile });
    return outfile;
  }

  it('bundles the Node entries', () => expectNodeProgramToWork(`esbuild-${format}`, bundle));

  it('leaves out what is not imported', () => expectOnlyFilterCode(`esbuild-${format}-small`, bundle));
});

describe("Metro 0.70, with React Native's transforms", () => {
  it('bundles and minifies the portable entries', () => {
    const config = {
      // Metro takes any package.json in these folders for a package, and another test copies ours into the project.
      watchFolders: [inProject('node_modules'), olderTool('.')],
      cacheStores: [],
      maxWorkers: 1,
      resolver: {
        useWatchman: false,
        resolverMainFields: ['react-native', 'browser', 'main'],
        nodeModulesPaths: [olderTool('.')],
      },
      transformer: { babelTransformerPath: olderTool('metro-react-native-babel-transformer/src/index.js') },
    };
    const cwd = writeFolder('metro', {
      ...BOTH_ENTRIES,
      'package.json': '{ "private": true }',
      'metro.config.js': `module.exports = ${JSON.stringify(config)};`,
    });
    runNode([olderTool('metro/src/cli.js'), 'build', 'main.js', '-O', 'out.js', '-p', 'ios', '--minify'], { cwd });
    expectBothEntries(join(cwd, 'out.js'));
  });
});

describe('Vitest', () => {
  it('gives the entries one set of classes', () => {
    const cwd = writeFolder('vitest', {
      'package.json': '{ "private": true }',
      'classes.test.js': `import { FormatError } from 'bitloom';
        import * as files from 'bitloom/node';
        test('classes', () => expect(files.FormatError).toBe(FormatError));`,
    });
    expect(runNode([resolve('node_modules/vitest/vitest.mjs'), 'run', '--globals'], { cwd })).toMatch(/1 passed/);
  });
});

describe('Jest 27', () => {
  it('finds every entry with no transform or mapping', () => {
    const cwd = writeFolder('jest-27', {
      'package.json': JSON.stringify({ jest: { testEnvironment: olderTool('jest-environment-node') } }),
      'scenario.test.js': `const { writeFileSync } = require('fs');
        test('entries', async () => {
          writeFileSync('report.json', JSON.stringify(require('../scenario.cjs').runScenario()));
          expect(require('bitloom/js').backendInfo().backend).toBe('js');
          expect(require('bitloom/redis').RedisBloomFilter.create).toBeDefined();
          const { buildFilter, loadFilter } = require('bitloom/node');
          await buildFilter('scenario.test.js', 'lines.bloom');
          expect(await loadFilter('lines.bloom')).toBeInstanceOf(require('bitloom').BloomFilter);
        });`,
    });
    runNode([olderTool('jest/bin/jest.js'), '--no-watchman', '--cacheDirectory', inProject('jest-27-cache')], { cwd });
    expectWasm(JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')), 'index.js');
  });
});
