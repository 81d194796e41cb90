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
  it('runs WASM by import', () => expectWasm(report('--input-type=module', '-e', BY_IMPORT), 'index.mjs'));

  it('runs WASM by require', () => expectWasm(report('-e', BY_REQUIRE), 'index.cjs'));

  it('runs WASM in a worker thread', () => {
    const script = `new (require('worker_threads').Worker)(${JSON.stringify(BY_REQUIRE)}, { eval: true })`;
    expectWasm(report('-e', script), 'index.cjs');
  });

  it('stays on WASM without SIMD, as in Safari 15', () => {
    expectWasm(report('--no-experimental-wasm-simd', '-e', BY_REQUIRE), 'index.cjs', { simd: false });
  });

  it("stays on WASM under Chrome's limit on synchronous compiling", () => {
    const limited = (bytes) => [
      '--allow-natives-syntax',
      '-e',
      `%SetWasmCompileControls(${bytes}, true); %SetWasmInstantiateControls(); ${BY_REQUIRE}`,
    ];
    expectWasm(report(...limited(4096)), 'index.cjs');
    // A limit that nothing fits shows that it is in force.
    expectFallback(report(...limited(8)), 'index.cjs', /Sync compile not allowed/);
  });

  it('falls back to JS under --jitless, and says why', () => {
    expectFallback(report('--jitless', '-e', BY_REQUIRE), 'index.cjs', /WebAssembly is not defined/);
  });

  it('runs JS from bitloom/js, by import and by require', () => {
    const cwd = writeFolder('js', {
      'scenario.mjs': scenarioFrom('bitloom/js'),
      'scenario.cjs': scenarioFrom('bitloom/js', 'scenario.cjs'),
    });
    expectFallback(JSON.parse(runNode(['--input-type=module', '-e', BY_IMPORT], { cwd })), 'js.mjs', /without WASM/);
    expectFallback(JSON.parse(runNode(['-e', BY_REQUIRE], { cwd })), 'js.cjs', /without WASM/);
  });
});
