import { spawn } from 'child_process';
import { buildSync } from 'esbuild';
import { once } from 'events';
import { readdirSync, readFileSync } from 'fs';
import { createInterface } from 'readline';
import { expect, test } from 'vitest';
import { useFolder } from '../node/support';
import { range } from '../support';

const { path } = useFolder();
const PAGES = 400;
const THREADS = 3;
const KILLS = [1, 65, 90, 47];
/** Ten pages go into a flush, and each thread may be waiting for one. */
const REPEATS_PER_KILL = 10 * THREADS;

// Compiling once spares each thread of each run from doing it. The folder is one where 'bitloom' can be found.
const COMPILED = 'build/test/crawler';
const entryPoints = readdirSync('examples/crawler').map((name) => `examples/crawler/${name}`);
buildSync({ entryPoints, outdir: COMPILED, format: 'cjs', target: 'node16' });

/** Runs the crawler, and kills it once the site has had so many requests. Returns them all. */
async function crawl(killAfter = Infinity) {
  const words = [`${COMPILED}/crawl.js`, path(), PAGES, THREADS];
  const child = spawn(process.execPath, words.map(String), { stdio: ['ignore', 'pipe', 'inherit'] });
  const requests = [];
  createInterface(child.stdout).on('line', (line) => {
    if (line.startsWith('GET ') && requests.push(line) === killAfter) child.kill('SIGKILL');
  });
  const [status] = await once(child, 'close');
  if (killAfter === Infinity) expect(status).toBe(0);
  return requests;
}

test('the crawler resumes after kills, loses no page and fetches few twice', async () => {
  const requests = [];
  for (const killAfter of KILLS) requests.push(...(await crawl(killAfter)));
  expect(new Set(requests).size).toBeLessThan(PAGES);
  requests.push(...(await crawl()));
  expect(requests.length).toBeLessThanOrEqual(PAGES + KILLS.length * REPEATS_PER_KILL);
  expect(readdirSync(path('pages'))).toHaveLength(PAGES);
  for (const page of range(PAGES)) {
    expect(readFileSync(path(`pages/%2Fpages%2F${page}.html`), 'utf8')).toContain(`<h1>Page ${page}</h1>`);
  }
  expect(await crawl()).toEqual([]);
});
