import { BinaryFuseFilter } from 'bitloom';
import { readFileSync, rmSync, writeFileSync } from 'fs';
import { join } from 'path';
import { beforeAll, describe, expect, it } from 'vitest';
import { expectFallback, expectWasm, scenarioFrom, writeFolder } from './support/project';
import { buildWorker, withWorker } from './support/workerd';

const example = (file) => readFileSync(join('examples/worker', file));

const CAPACITY_OF_20_MB = 16_100_000;
const TELLS_PEAK = process.platform === 'linux';
const peakBytes = (pid) => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

function reportFrom(specifier) {
  const cwd = writeFolder('workerd', {
    'wrangler.toml': example('wrangler.toml'),
    'scenario.js': scenarioFrom(specifier),
    'index.ts': `import { runScenario } from './scenario.js';
      export default { fetch: () => new Response(JSON.stringify(runScenario())) };`,
  });
  return withWorker(buildWorker(cwd), async ({ get }) => JSON.parse((await get('/')).body));
}

describe('a Cloudflare Worker', () => {
  it.each(['bitloom', 'bitloom/workerd'])('runs WASM from %s', async (specifier) => {
    expectWasm(await reportFrom(specifier), 'workerd.mjs');
  });

  it('falls back to JS if it is given the embedded bytes, and names the entry to use', async () => {
    expectFallback(await reportFrom('../node_modules/bitloom/dist/index.mjs'), 'index.mjs', /bitloom\/workerd/);
  });

  it.runIf(TELLS_PEAK)('loads a saved filter of 20 MB with one copy', async () => {
    const cwd = writeFolder('one-copy', {
      'wrangler.toml': example('wrangler.toml'),
      // Everything is kept alive, so that no freed memory can hide a copy.
      'index.ts': `import { BloomFilter } from 'bitloom';
        const kept = [];
        const steps = [
          () => new BloomFilter({ capacity: ${CAPACITY_OF_20_MB} }),
          () => kept[0].toBytes(),
          () => BloomFilter.fromBytes(kept[1].buffer),
        ];
        export default { fetch: () => new Response(kept[kept.push(steps.shift()()) - 1].byteLength) };`,
    });
    await withWorker(buildWorker(cwd), async ({ get, pid }) => {
      await get('/create');
      await get('/save');
      const before = peakBytes(pid);
      const bytes = Number((await get('/load')).body);
      expect(bytes).toBeGreaterThan(20e6);
      expect((peakBytes(pid) - before) / bytes).toBeCloseTo(1, 0);
    });
  });
});

describe('the blocklist Worker', () => {
  const BAD = 'https://bad.example/päth?a=1&b=2';
  let cwd;

  beforeAll(() => {
    cwd = buildWorker(
      writeFolder('blocklist', { 'wrangler.toml': example('wrangler.toml'), 'index.ts': example('index.ts') })
    );
  });

  /** A filter of so many numbers, and the bad address. */
  function savedFilter(count) {
    const keys = [BAD];
    while (keys.length <= count) keys.push(keys.length);
    return BinaryFuseFilter.from(keys, { errorRate: 1e-9 }).toBytes();
  }

  const store = (bytes) => writeFileSync(join(cwd, 'kv/blocklist.bloom'), bytes);

  async function check(get, url) {
    const { status, body } = await get(`/?url=${encodeURIComponent(url)}`);
    return { status, ...JSON.parse(body) };
  }

  it('answers from a saved filter', async () => {
    store(savedFilter(1000));
    await withWorker(cwd, async ({ get }) => {
      expect(await check(get, BAD)).toEqual({ status: 200, url: BAD, blocked: true, backend: 'wasm' });
      expect(await check(get, 'https://good.example/')).toMatchObject({ status: 200, blocked: false });
      expect(await check(get, '')).toMatchObject({ status: 400 });
    });
  });

  it('gives no answer while the filter is missing or damaged, and recovers', async () => {
    rmSync(join(cwd, 'kv/blocklist.bloom'), { force: true });
    await withWorker(cwd, async ({ get }) => {
      expect(await check(get, BAD)).toEqual({ status: 503, error: 'blocklist.bloom is not in KV' });
      store(savedFilter(1000).fill(0, 100, 200));
      expect(await check(get, BAD)).toEqual({ status: 503, error: expect.stringContaining('page 0 is damaged') });
      store(savedFilter(1000));
      expect(await check(get, BAD)).toMatchObject({ status: 200, blocked: true });
    });
  });

  it.runIf(TELLS_PEAK)('loads 20 MB once under a burst of first requests, well inside 128 MB', async () => {
    const saved = savedFilter(5_000_000);
    expect(saved.length).toBeGreaterThan(20e6);
    store(saved);
    await withWorker(cwd, async ({ get, pid }) => {
      const before = peakBytes(pid);
      const answers = await Promise.all(Array.from({ length: 8 }, () => check(get, BAD)));
      expect(answers.map(({ blocked }) => blocked)).toEqual(Array(8).fill(true));
      // workerd itself holds a KV value twice while it reads it.
      expect(peakBytes(pid) - before).toBeLessThan(90e6);
    });
  });
});
