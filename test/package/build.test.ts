import { execFileSync } from 'child_process';
import fc from 'fast-check';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join, resolve } from 'path';
import { describe, expect, it } from 'vitest';
import { checkModuleSize } from '../../scripts/build/wasm';
import { pack, unpack } from '../../src/kernel/wasm/packing';
import { range } from '../support';

const built = (file) => readFileSync(join('dist', file), 'utf8');

describe('the build', () => {
  it("fails for a module over Chrome's 4,096 bytes", () => {
    const folder = mkdtempSync(join(tmpdir(), 'bitloom-'));
    const check = (bytes) => () => {
      writeFileSync(join(folder, 'module.wasm'), new Uint8Array(bytes));
      checkModuleSize(join(folder, 'module.wasm'));
    };
    expect(check(4096)).not.toThrow();
    expect(check(4097)).toThrow('module.wasm is 4097 bytes, over the limit of 4096');
    rmSync(folder, { recursive: true });
  });

  it('embeds any bytes as printable text', () => {
    const check = (bytes) => {
      expect(pack(bytes)).toMatch(/^[ -~]*$/);
      expect(unpack(pack(bytes))).toEqual(bytes);
    };
    check(Uint8Array.from(range(256)));
    fc.assert(fc.property(fc.uint8Array(), check));
  });

  it.each(['js.mjs', 'js.js', 'es2019/js.js'])('leaves WebAssembly out of %s', (file) => {
    expect(built(file)).not.toMatch(/WebAssembly|\brequire\(|^import /m);
  });

  it('raises no bigint to a power, which Babel would turn into a call of Math.pow that throws', () => {
    expect(built('core-chunk.js')).toContain('BIGINT_');
    expect(built('core-chunk.js')).not.toMatch(/BIGINT_\d+ \*\*|\*\* (BIGINT_|BigInt\()/);
  });

  it('gives the edge entry to a tool with the condition edge-light', () => {
    const flags = ['--conditions=edge-light', '-p', "require.resolve('bitloom')"];
    expect(execFileSync(process.execPath, flags, { encoding: 'utf8' }).trim()).toBe(resolve('dist/edge.mjs'));
  });

  it('points from each file with code of the loader to its licence', () => {
    const files = readdirSync('dist').filter(
      (file) => /js$/.test(file) && built(file).includes('WebAssembly.Instance')
    );
    expect(files).toContain('bitloom.min.js');
    for (const file of files) expect(built(file).split('\n', 1)[0]).toContain('THIRD-PARTY-NOTICES.txt');
    expect(built('THIRD-PARTY-NOTICES.txt')).toContain('TERMS AND CONDITIONS FOR USE');
  });
});
