import { spawnSync } from 'child_process';
import { resolve } from 'path';

export const CLI = resolve('dist/cli.cjs');

/** Runs a line of shell in a folder, where `bitloom` is the built command. */
export function shellIn(folder) {
  return (line, input = '') => {
    const script = `node=$0 cli=$1; bitloom() { "$node" "$cli" "$@"; }; ${line}`;
    const options = { cwd: folder(), input, encoding: 'utf8' };
    const { status, stdout, stderr } = spawnSync('sh', ['-c', script, process.execPath, CLI], options);
    return { status, stdout, stderr };
  };
}

/** Whether this machine can run a line of shell, for tests that need more than a plain user has. */
export const canRun = (line) => spawnSync('sh', ['-c', line], { stdio: 'ignore' }).status === 0;

export async function until(condition) {
  while (!condition()) await new Promise((go) => setTimeout(go, 2));
}
