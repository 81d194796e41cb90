// Release 0.1.0, which some targets are measured against. It is built from this repository's history on first use.
import { execSync } from 'child_process';
import { existsSync, mkdirSync, symlinkSync } from 'fs';
import { resolve } from 'path';

export const BASELINE = 'bitloom 0.1.0';

const COMMIT = 'cb7f6bf';
const FOLDER = resolve('build/baseline');
const MAIN = `${FOLDER}/dist/index.cjs`;

export function loadBaseline(): typeof import('bitloom') {
  if (!existsSync(MAIN)) {
    mkdirSync(FOLDER, { recursive: true });
    execSync('tar -x', { cwd: FOLDER, input: execSync(`git archive ${COMMIT}`, { maxBuffer: Infinity }) });
    if (!existsSync(`${FOLDER}/node_modules`)) symlinkSync(resolve('node_modules'), `${FOLDER}/node_modules`);
    execSync('npm run build -- --no-types', { cwd: FOLDER, stdio: ['ignore', 'ignore', 'inherit'] });
  }
  // eslint-disable-next-line @typescript-eslint/no-var-requires -- the path is known only now
  return require(MAIN);
}
