import { describe, expect, it } from 'vitest';
import {
  BY_IMPORT,
  BY_REQUIRE,
  expectFallback,
  expectWasm,
  referenceResults,
  runNode,
  scenarioFrom,
  writeFolder,
} from './support/project';

const report = (...args) => JSON.parse(runNode(args));

describe('the reference', () => {
  it('has the published hashes, forgets no key and refuses damage', () => {
    const { hashes, filters, savedForms, bits } = referenceResults();
    expect(hashes.published).toEqual([0xdb5abccc, 3435142074]);
    expect(new Set(filters.map(({ forgotten }) => forgotten))).toEqual(new Set([0]));
    expect(savedForms).toEqual({ refused: true, throughJSON: true });
    expect(bits.count).toBe(20_000);
  });
});

describe('Node', () => {
  it('runs WASM by import', () => expectWasm(report('--input-type=module', '-e', BY_IMPORT), 'wrappers/index.mjs'));

  it('runs WASM by require', () => expectWasm(report('-e', BY_REQUIRE), 'index.js'));

  it('has one set of classes for import and require, in every entry', () => {
    const script = `const entries = ['bitloom', 'bitloom/js', 'bitloom/node', 'bitloom/redis'];
      Promise.all(entries.map((entry) => import(entry))).then((imported) => {
        const required = entries.map(require);
        const differing = required.flatMap((names, i) => Object.keys(names).filter((n) => names[n] !== imported[i][n]));
        const merged = imported[0].BloomFilter.from(['a']).merge(required[0].BloomFilter.from(['b']));
        const sharedError = imported[2].FormatError === required[0].FormatError;
        console.log(JSON.stringify({ differing, merged: merged.has('b'), sharedError }));
      });`;
    expect(report('-e', script)).toEqual({ differing: ['ENTRY', 'ENTRY'], merged: true, sharedError: true });
  });

  it('runs WASM by import under --no-addons, which gives the ES build', () => {
    expectWasm(report('--no-addons', '--input-type=module', '-e', BY_IMPORT), 'index.mjs');
  });

  it('runs WASM in a worker thread', () => {
    const script = `new (require('worker_threads').Worker)(${JSON.stringify(BY_REQUIRE)}, { eval: true })`;
    expectWasm(report('-e', script), 'index.js');
  });

  it('stays on WASM without SIMD, as in Safari 15', () => {
    expectWasm(report('--no-experimental-wasm-simd', '-e', BY_REQUIRE), 'index.js', { simd: false });
  });

  it("stays on WASM under Chrome's limit on synchronous compiling", () => {
    const limited = (bytes) => [
      '--allow-natives-syntax',
      '-e',
      `%SetWasmCompileControls(${bytes}, true); %SetWasmInstantiateControls(); ${BY_REQUIRE}`,
    ];
    expectWasm(report(...limited(4096)), 'index.js');
    // A limit that nothing fits shows that it is in force.
    expectFallback(report(...limited(8)), 'index.js', /Sync compile not allowed/);
  });

  it('falls back to JS under --jitless, and says why', () => {
    expectFallback(report('--jitless', '-e', BY_REQUIRE), 'index.js', /WebAssembly is not defined/);
  });

  it('runs JS from bitloom/js, by import and by require', () => {
    const cwd = writeFolder('js', {
      'scenario.mjs': scenarioFrom('bitloom/js'),
      'scenario.cjs': scenarioFrom('bitloom/js', 'scenario.cjs'),
    });
    expectFallback(
      JSON.parse(runNode(['--input-type=module', '-e', BY_IMPORT], { cwd })),
      'wrappers/js.mjs',
      /without WASM/
    );
    expectFallback(JSON.parse(runNode(['-e', BY_REQUIRE], { cwd })), 'js.js', /without WASM/);
  });
});
