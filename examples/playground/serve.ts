// `npm run playground [-- PORT]`: builds the page into build/playground, which any static host can serve, and serves it.
import { buildSync } from 'esbuild';
import { copyFileSync } from 'fs';
import type { AddressInfo } from 'net';
import { join } from 'path';
import { serveFolder } from './server';

const OUT = 'build/playground';
const DEFAULT_PORT = 8080;

async function serve(port: number): Promise<void> {
  const entryPoints = ['main.ts', 'race-worker.ts', 'style.css'].map((file) => join(__dirname, file));
  buildSync({ entryPoints, bundle: true, minify: true, target: 'es2020', outdir: OUT });
  copyFileSync(join(__dirname, 'index.html'), join(OUT, 'index.html'));
  const address = (await serveFolder(OUT, port)).address() as AddressInfo;
  console.log(`The playground is at http://${address.address}:${address.port}/`);
}

serve(Number(process.argv[2] ?? DEFAULT_PORT)).catch((error: Error) => {
  console.error(`${error.message}\nTo choose a port: npm run playground -- PORT`);
  process.exitCode = 1;
});
