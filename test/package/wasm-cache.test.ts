import { execFileSync } from 'child_process';
import { mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'fs';
import { join } from 'path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';

const FOLDER = join('build', `cache-test-${process.pid}`);
const file = (name) => join(FOLDER, name);

// The compiler does not load under Vitest, so it runs as the build runs it.
function build() {
  const script = `require('./scripts/build/wasm').buildModule(...process.argv.slice(1))
    .then(({ files }) => console.log(JSON.stringify(files)))`;
  const words = ['-r', 'esbuild-register', '-e', script, file('module.ts'), FOLDER];
  return JSON.parse(execFileSync(process.execPath, words, { encoding: 'utf8' }));
}

function answerOf(path) {
  const env = { memory: new WebAssembly.Memory({ initial: 2 }) };
  return new WebAssembly.Instance(new WebAssembly.Module(readFileSync(path)), { env }).exports.answer();
}

/** Leaves the file older than any output, as unpacking an archive does. */
function writeImport(expression) {
  writeFileSync(file('imported.ts'), `export function value(): i32 { return ${expression}; }`);
  utimesSync(file('imported.ts'), 0, 0);
}

beforeAll(() => {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(
    file('module.ts'),
    "import { value } from './imported'; export function answer(): i32 { return value(); }"
  );
});
afterAll(() => rmSync(FOLDER, { recursive: true }));

describe('a WASM module', () => {
  it('is compiled again only when the text of a file that it imports has changed', () => {
    writeImport('1');
    const { scalar, simd } = build();
    expect([answerOf(scalar), simd]).toEqual([1, undefined]);

    utimesSync(scalar, 1, 1);
    utimesSync(file('imported.ts'), new Date(), new Date());
    build();
    expect(statSync(scalar).mtimeMs).toBe(1000);

    writeImport('2');
    expect(answerOf(build().scalar)).toBe(2);
    const { inputs } = JSON.parse(readFileSync(`${scalar}.json`, 'utf8'));
    expect(inputs).toEqual(expect.arrayContaining(['asconfig.json', 'node_modules/assemblyscript/package.json']));
  });

  it('gets a SIMD build when only a file that it imports asks for one', () => {
    writeImport('ASC_FEATURE_SIMD ? 4 : 3');
    const { scalar, simd } = build();
    expect([answerOf(scalar), answerOf(simd)]).toEqual([3, 4]);
  });
});
