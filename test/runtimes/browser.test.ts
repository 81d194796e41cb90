import { buildSync } from 'esbuild';
import { symlinkSync } from 'fs';
import { join } from 'path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { serveFolder } from '../../examples/playground/server';
import { launchChromium } from './support/browser';
import {
  expectFallback,
  expectWasm,
  LOOPBACK,
  olderTool,
  PROJECT,
  runNode,
  runWebpack,
  scenarioFrom,
  tool,
  withServer,
  writeFolder,
} from './support/project';

/** A page that runs the scenario on its main thread and in a worker. */
function writeSite(name, { from = 'bitloom', head = '' } = {}) {
  return writeFolder(name, {
    'index.html': `<!DOCTYPE html>${head}<script type="module" src="./main.js"></script>`,
    'scenario.js': scenarioFrom(from),
    'worker.js': `import { runScenario } from './scenario.js'; postMessage(JSON.stringify(runScenario()));`,
    'main.js': `import { runScenario } from './scenario.js';
      const main = JSON.stringify(runScenario());
      const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
      worker.onmessage = ({ data }) => (window.reports = [main, data]);`,
  });
}

let browser;
let server;

beforeAll(async () => {
  browser = await launchChromium();
  server = await serveFolder(PROJECT, 0);
});

afterAll(async () => {
  await browser?.close();
  server?.close();
});

async function reportsAt(url) {
  const page = await browser.newPage();
  const failed = new Promise((_, fail) => page.on('pageerror', fail));
  const reported = async () => {
    await page.goto(url);
    // Polled from outside, since Playwright's own polling needs `eval`, which a strict CSP forbids.
    for (;;) {
      // Vite reloads the page once it has found the dependencies, which cuts an evaluation short.
      const reports = await page.evaluate('window.reports').catch(() => undefined);
      if (reports) return reports.map((text) => JSON.parse(text));
      await page.waitForTimeout(50);
    }
  };
  return Promise.race([failed, reported()]).finally(() => page.close());
}

const reportsOf = (folder) => reportsAt(`http://${LOOPBACK}:${server.address().port}/${folder}/`);

function expectWasmInBoth([main, worker], entry) {
  expectWasm(main, entry);
  expectWasm(worker, entry);
}

describe("Chromium's main thread and workers", () => {
  it.each(['bitloom.min.js', 'index.mjs'])('run WASM from a bare script that imports %s', async (entry) => {
    writeSite('bare', { from: `/node_modules/bitloom/dist/${entry}` });
    expectWasmInBoth(await reportsOf('bare'), entry);
  });

  it('run WASM through esbuild', async () => {
    const folder = writeSite('esbuild');
    const entryPoints = [join(folder, 'main.js'), join(folder, 'worker.js')];
    buildSync({ entryPoints, bundle: true, minify: true, format: 'esm', outdir: folder, allowOverwrite: true });
    expectWasmInBoth(await reportsOf('esbuild'), 'index.mjs');
  });

  const webpack = (cwd, config) => runWebpack(tool('webpack'), cwd, config);

  it('run WASM through webpack', async () => {
    webpack(writeSite('webpack'), { mode: 'production', entry: './main.js' });
    writeFolder('webpack/dist', { 'index.html': '<!DOCTYPE html><script src="main.js"></script>' });
    expectWasmInBoth(await reportsOf('webpack/dist'), 'es2019/index.js');
  });

  it("run WASM through webpack's worker target", async () => {
    const cwd = writeSite('webpack-worker');
    webpack(cwd, { mode: 'production', target: 'webworker', entry: { worker: './worker.js' } });
    writeFolder('webpack-worker/dist', {
      'index.html': `<script>new Worker('worker.js').onmessage = ({ data }) => (window.reports = [data])</script>`,
    });
    expectWasm((await reportsOf('webpack-worker/dist'))[0], 'es2019/index.js');
  });

  it('run WASM through a Vite build', async () => {
    runNode([tool('vite/bin/vite.js'), 'build', '--base', './'], { cwd: writeSite('vite') });
    expectWasmInBoth(await reportsOf('vite/dist'), 'es2019/index.js');
  });

  it("run WASM through Vite's development server", async () => {
    const args = (port) => [tool('vite/bin/vite.js'), '--host', LOOPBACK, '--port', port, '--strictPort'];
    const reports = await withServer(process.execPath, args, writeSite('vite-dev'), ({ origin }) => reportsAt(origin));
    expectWasmInBoth(reports, 'es2019/index.js');
  });
});

describe('react-scripts 5', () => {
  beforeAll(() => {
    const cwd = writeFolder('react-scripts', {
      // The browsers that create-react-app gives a new project. They decide how Babel rewrites the package.
      'package.json': JSON.stringify({ homepage: '.', browserslist: ['>0.2%', 'not dead', 'not op_mini all'] }),
      'node_modules/.keep': '',
      'public/index.html': '<!DOCTYPE html><html><head></head><body></body></html>',
      'src/scenario.js': scenarioFrom('bitloom'),
      'src/index.js': `import { BloomFilter } from 'bitloom';
        import { runScenario } from './scenario.js';
        const required = { same: require('bitloom').BloomFilter === BloomFilter, js: require('bitloom/js').backendInfo() };
        window.reports = [runScenario(), required].map((report) => JSON.stringify(report));`,
    });
    symlinkSync(olderTool('react'), join(cwd, 'node_modules/react'));
    const env = { DISABLE_ESLINT_PLUGIN: 'true', GENERATE_SOURCEMAP: 'false' };
    runNode([olderTool('react-scripts/scripts/build.js')], { cwd, env });
  });

  it('runs WASM, and gives require the same classes as import', async () => {
    const [report, required] = await reportsOf('react-scripts/build');
    expectWasm(report, 'es2019/index.js');
    expect(required).toMatchObject({ same: true, js: { backend: 'js' } });
  });
});

describe('a content security policy', () => {
  async function reportUnder(policy) {
    const head = `<meta http-equiv="Content-Security-Policy" content="script-src ${policy}">`;
    writeSite('csp', { from: '/node_modules/bitloom/dist/index.mjs', head });
    return (await reportsOf('csp'))[0];
  }

  it('that forbids WASM leaves JS, and the reason names it', async () => {
    expectFallback(await reportUnder("'self'"), 'index.mjs', /Content Security policy.*wasm-unsafe-eval/is);
  });

  it("need allow no more than 'wasm-unsafe-eval'", async () => {
    expectWasm(await reportUnder("'self' 'wasm-unsafe-eval'"), 'index.mjs');
  });
});
