import { readFileSync, symlinkSync } from 'fs';
import { join, resolve } from 'path';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  expectWasm,
  inProject,
  LOOPBACK,
  referenceResults,
  runNode,
  scenarioFrom,
  tool,
  withServer,
  writeFolder,
} from './support/project';

describe('Next.js', () => {
  let middleware;
  let plainMiddleware;
  let route;

  beforeAll(async () => {
    const cwd = writeFolder('next', {
      'package.json': '{ "private": true }',
      'node_modules/.keep': '',
      // The package is installed in the parent folder.
      'next.config.js': `module.exports = { experimental: { outputFileTracingRoot: ${JSON.stringify(inProject())} } };`,
      'edge-scenario.js': scenarioFrom('bitloom/edge'),
      'scenario.js': scenarioFrom('bitloom'),
      // Middleware may not write a body.
      'middleware.js': `import { NextResponse } from 'next/server';
        import { runScenario } from './edge-scenario.js';
        import { runScenario as runPlain } from './scenario.js';
        export function middleware() {
          const response = NextResponse.next();
          response.headers.set('x-report', JSON.stringify(runScenario()));
          response.headers.set('x-plain-report', JSON.stringify(runPlain()));
          return response;
        }`,
      'pages/api/report.js': `import { runScenario } from '../../scenario.js';
        export default (request, response) => response.json(runScenario());`,
    });
    for (const name of ['next', 'react', 'react-dom']) symlinkSync(tool(name), join(cwd, 'node_modules', name));
    const next = tool('next/dist/bin/next');
    runNode([next, 'build', '--no-lint'], { cwd });
    const args = (port) => [next, 'start', '--hostname', LOOPBACK, '--port', port];
    const { headers, body } = await withServer(process.execPath, args, cwd, ({ get }) => get('/api/report'));
    middleware = JSON.parse(headers['x-report']);
    plainMiddleware = JSON.parse(headers['x-plain-report']);
    route = JSON.parse(body);
  });

  it('runs WASM in middleware, from bitloom/edge', () => expectWasm(middleware, 'edge.mjs'));

  it('builds middleware that imports plain bitloom, and gives the same results', () => {
    expect(plainMiddleware).toMatchObject({ entry: 'es2019/index.js', results: referenceResults() });
  });

  it('runs WASM in an API route', () => expectWasm(route, 'wrappers/index.mjs'));

  it('lists, among the files to deploy, those that Node loads for the route', () => {
    const folder = inProject('next/.next/server/pages/api');
    const { files } = JSON.parse(readFileSync(join(folder, 'report.js.nft.json'), 'utf8'));
    const loaded = ['wrappers/index.mjs', 'index.js', 'core-chunk.js'];
    expect(files.map((file) => resolve(folder, file))).toEqual(
      expect.arrayContaining(loaded.map((file) => inProject('node_modules/bitloom/dist', file)))
    );
  });
});
