import { readFileSync } from 'fs';
import { join } from 'path';
import { describe, expect, it } from 'vitest';
import { BY_IMPORT, expectWasm, inProject, run, runNode, tool, writeFolder } from './support/project';

const main = join(writeFolder('.', { 'main.mjs': BY_IMPORT }), 'main.mjs');

describe('Deno', () => {
  it('runs WASM with no permissions', () => {
    const env = { DENO_DIR: inProject('deno-cache') };
    expectWasm(
      JSON.parse(run(tool('deno/deno'), ['run', '--unstable-byonm', '--no-prompt', main], { env })),
      'index.mjs'
    );
  });
});

describe('Bun', () => {
  // Bun compiles on background threads, so its faults are intermittent.
  it('runs WASM, every time', () => {
    for (let i = 0; i < 5; i++) expectWasm(JSON.parse(run(tool('bun/bin/bun'), [main])), 'index.mjs');
  });

  it('has one set of classes for import and require', () => {
    const cwd = writeFolder('bun', {
      'main.js': `import { BloomFilter } from 'bitloom'; console.log(BloomFilter === require('bitloom').BloomFilter);`,
    });
    expect(run(tool('bun/bin/bun'), ['main.js'], { cwd }).trim()).toBe('true');
  });
});

describe.each(['node', 'jsdom'])('Jest in %s', (environment) => {
  it('runs WASM with no transform or mapping', () => {
    const cwd = writeFolder(`jest-${environment}`, {
      'package.json': JSON.stringify({ jest: { testEnvironment: tool(`jest-environment-${environment}`) } }),
      'scenario.test.js': `test('scenario', () => {
        expect(typeof document).toBe('${environment === 'jsdom' ? 'object' : 'undefined'}');
        require('fs').writeFileSync('report.json', JSON.stringify(require('../scenario.cjs').runScenario()));
      });`,
    });
    runNode([tool('jest/bin/jest.js'), '--no-watchman', '--cacheDirectory', inProject('jest-cache')], { cwd });
    expectWasm(JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')), 'index.js');
  });
});
