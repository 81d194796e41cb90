import { resolve } from 'path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Tests of the public names run the built package, as users do.
  resolve: {
    alias: [
      { find: /^bitloom$/, replacement: resolve('dist/index.mjs') },
      { find: /^bitloom\/(\w+)$/, replacement: resolve('dist/$1.mjs') },
    ],
  },
  test: {
    // The folders left out need servers, runtimes or outside files, and have commands of their own.
    include: [process.env.TEST_FOLDER ? `test/${process.env.TEST_FOLDER}/**/*.test.ts` : 'test/**/*.test.ts'],
    exclude: ['**/node_modules/**', ...(process.env.TEST_FOLDER ? [] : ['test/{interop,redis,runtimes}/**'])],
    deps: { external: [/\/dist\//] },
    setupFiles: ['test/support/setup.ts'],
    globalSetup: process.env.TEST_FOLDER === 'runtimes' ? ['test/runtimes/support/install.ts'] : [],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
