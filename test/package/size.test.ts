import { buildSync } from 'esbuild';
import { describe, expect, it } from 'vitest';
import { gzipSync } from 'zlib';

/** A little over today's size, so that the bundle cannot grow unnoticed. */
const MAX_BLOOM_FILTER_BYTES = 21_000;

function bundleOf(name) {
  const stdin = { contents: `import { ${name} } from 'bitloom'; result = ${name};`, resolveDir: process.cwd() };
  return buildSync({ stdin, bundle: true, minify: true, format: 'esm', write: false }).outputFiles[0].text;
}

const run = (code) => new Function(`let result; ${code}; return result;`)();

describe('a bundle', () => {
  it('of BloomFilter alone stays small, and works', () => {
    const code = bundleOf('BloomFilter');
    expect(gzipSync(code, { level: 9 }).length).toBeLessThanOrEqual(MAX_BLOOM_FILTER_BYTES);
    const filter = run(code).from(['a']);
    expect([filter.backend, filter.has('a'), filter.has('b')]).toEqual(['wasm', true, false]);
  });

  it('of RandomPool alone carries no filter code, and works', () => {
    const filterCode = /errorRate|probeRun|visitsPerKey|Bloom/;
    const code = bundleOf('RandomPool');
    expect(bundleOf('BloomFilter')).toMatch(filterCode);
    expect(code).not.toMatch(filterCode);
    expect(new (run(code))(['only']).getRandom()).toBe('only');
  });

  it('of one tiny class carries nothing else, so no name costs those who leave it out', () => {
    expect(bundleOf('FormatError')).toMatch(/^var \w+=class extends Error\{[^{}]*\{[^{}]*\}\};result=\w+;\s*$/);
  });
});
