import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { serveFolder } from '../../examples/playground/server';
import { LAUNCHERS } from './puppeteer';
import { LOOPBACK, PROJECT, writeFolder } from './support/project';

const ISOLATION = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };
const KEY_COUNT = 200_000;

const PRELUDE = `import { BloomFilter } from '/node_modules/bitloom/dist/bitloom.min.js';
  const keys = Array.from({ length: ${KEY_COUNT} }, (_, i) => 'https://example.com/' + i);`;

writeFolder('shared', {
  'index.html': '<!DOCTYPE html><title>Shared</title>',
  'worker.js': `${PRELUDE}
    onmessage = ({ data: { handle, backend } }) => postMessage(BloomFilter.fromShared(handle, { backend }).addMany(keys));`,
  // Both workers add every key. At this error rate no key is mistaken for an earlier one.
  'main.js': `${PRELUDE}
    export async function fillFromWorkers(backends) {
      const target = { capacity: keys.length, errorRate: 1e-9 };
      const filter = new BloomFilter({ ...target, shared: true });
      const counts = await Promise.all(backends.map((backend) => new Promise((resolve, reject) => {
        const worker = new Worker('worker.js', { type: 'module' });
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = ({ message }) => reject(new Error(message));
        worker.postMessage({ handle: filter.share(), backend });
      })));
      const unshared = BloomFilter.from(keys, target);
      return {
        toldNew: counts[0] + counts[1],
        found: filter.hasMany(keys).reduce((sum, answer) => sum + answer),
        sameBits: BloomFilter.fromBytes(filter.toBytes()).equals(unshared),
      };
    }`,
});

describe.each(Object.keys(LAUNCHERS))('a shared filter in %s', (name) => {
  let browser;
  beforeAll(async () => void (browser = await LAUNCHERS[name]()));
  afterAll(() => browser?.close());

  async function fillFromWorkers(headers, backends) {
    const server = await serveFolder(PROJECT, 0, headers);
    const page = await browser.newPage();
    try {
      await page.goto(`http://${LOOPBACK}:${server.address().port}/shared/`);
      return await page.evaluate(
        `import('/shared/main.js').then((main) => main.fillFromWorkers(${JSON.stringify(backends)})).catch(String)`
      );
    } finally {
      await page.close();
      server.close();
    }
  }

  it.each(['wasm', 'js'])('is filled by a WASM worker and a %s worker of an isolated page', async (backend) => {
    const report = await fillFromWorkers(ISOLATION, ['wasm', backend]);
    expect(report).toEqual({ toldNew: KEY_COUNT, found: KEY_COUNT, sameBits: true });
  });

  it('is refused on a page that is not isolated, with the cause', async () => {
    expect(await fillFromWorkers({}, ['wasm', 'wasm'])).toMatch(/^RangeError: .*cross-origin isolated/);
  });
});
