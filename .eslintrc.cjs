const { builtinModules } = require('module');

/** What each folder of src may import besides itself and the loose files in src. docs/architecture.md says why. */
const PORTABLE = ['kernel', 'format', 'bit-array', 'hashes', 'ring', 'table', 'pool', 'filters', 'kinds'];
const MAY_IMPORT = {
  kernel: [],
  format: ['kernel'],
  'bit-array': ['kernel', 'format'],
  hashes: ['kernel'],
  ring: ['kernel', 'format'],
  table: ['kernel'],
  pool: ['kernel', 'table'],
  filters: ['kernel', 'format'],
  kinds: ['kernel', 'format', 'bit-array', 'filters'],
  node: PORTABLE,
  redis: [...PORTABLE, 'node'],
  cli: [...PORTABLE, 'node'],
};

const NODE_MODULES = builtinModules.map((name) => ({ name, message: 'Only src/node, redis and cli may use Node.' }));
const SCRATCH_SPACE = {
  group: ['**/kernel/memory/workspace', '**/kernel/js/scratch'],
  message: "The scratch space is the kernel's own business.",
};

function importRules(files, own, allowed) {
  const forbidden = Object.keys(MAY_IMPORT).filter((folder) => folder !== own && !allowed.includes(folder));
  const prefixes = own ? ['..', '../..', '../../..'] : ['.'];
  const upwards = {
    group: forbidden.flatMap((folder) => prefixes.map((prefix) => `${prefix}/${folder}`)),
    message: 'Imports point one way: see docs/architecture.md.',
  };
  const portable = !own || PORTABLE.includes(own);
  const patterns = [
    upwards,
    ...(own === 'kernel' ? [] : [SCRATCH_SPACE]),
    ...(portable ? [{ group: ['node:*'] }] : []),
  ];
  return {
    files,
    excludedFiles: ['src/index.ts'],
    rules: {
      'no-restricted-imports': ['error', { paths: portable ? NODE_MODULES : [], patterns }],
      'no-restricted-globals': portable ? ['error', 'Buffer', 'process', 'require'] : 'off',
      'no-restricted-properties':
        own === 'kernel' ? 'off' : ['error', { property: 'scratch', message: SCRATCH_SPACE.message }],
    },
  };
}

module.exports = {
  root: true,
  parser: '@typescript-eslint/parser',
  extends: ['eslint:recommended', 'plugin:@typescript-eslint/recommended'],
  ignorePatterns: ['/build', '/dist', 'src/kernel/wasm/binaries.js'],
  env: { es2020: true, node: true, browser: true },
  rules: {
    eqeqeq: 'error',
    'no-constant-condition': ['error', { checkLoops: false }],
    '@typescript-eslint/no-explicit-any': 'error',
    '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
  },
  overrides: [
    {
      files: ['src/**'],
      rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
    },
    importRules(['src/*.ts'], undefined, []),
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => importRules([`src/${folder}/**`], folder, allowed)),
    { files: ['assembly/**'], rules: { eqeqeq: 'off', '@typescript-eslint/no-loss-of-precision': 'off' } },
    { files: ['assembly/hashes/xxh64.ts'], rules: { 'prefer-const': 'off' } },
  ],
};
