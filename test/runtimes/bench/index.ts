// `npm run bench:chromium`: BloomFilter on both backends and the fastest peer. It lives here for the browser's driver.
import { build } from 'esbuild';
import { join, resolve } from 'path';
import { launchChromium } from '../support/browser';

const row = (name, cells) => console.log(name.padEnd(28) + cells.map((cell) => cell.padStart(19)).join(''));

const builtLibrary = {
  name: 'built-library',
  setup: ({ onResolve }) => onResolve({ filter: /^bitloom$/ }, () => ({ path: resolve('dist/index.mjs') })),
};

async function compare(browser) {
  const { outputFiles } = await build({
    entryPoints: [join(__dirname, 'page.ts')],
    bundle: true,
    write: false,
    plugins: [builtLibrary],
    nodePaths: [resolve('bench/peers/node_modules')],
  });

  async function measure(job) {
    const page = await browser.newPage();
    await page.addScriptTag({ content: outputFiles[0].text });
    return page.evaluate((job) => globalThis.measure(job), job).finally(() => page.close());
  }

  console.log(`Chromium ${browser.version()}, ${process.arch}. 250,000 keys in a filter for 1M at 1%, ns a key.\n`);
  row('', ['wasm', 'js', 'bloomfilter 1.1.0', 'bloomfilter / wasm']);
  for (const kind of ['10-byte strings', '60-byte URLs']) {
    for (const method of ['add', 'has', 'addMany', 'hasMany']) {
      const times = [];
      for (const contender of ['wasm', 'js', 'peer']) times.push(await measure({ method, kind, contender }));
      row(`${method}, ${kind}`, [...times.map((time) => time.toFixed(1)), `${(times[2] / times[0]).toFixed(2)}×`]);
    }
  }
}

launchChromium().then((browser) => compare(browser).finally(() => browser.close()));
