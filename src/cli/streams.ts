// Where a command reads and writes.
import { fstatSync } from 'fs';
import type { Input } from '../node';
import { checkNotInput, sourcesOf } from '../node/io/input';

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Tells a person at a terminal what was done. It prints nothing for a script. */
export function tell(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`${text}\n`);
}

export function inputsOf(paths: readonly string[]): Input[] {
  if (paths.indexOf('-') !== paths.lastIndexOf('-')) throw new Error('standard input can be read only once');
  return orStandardInput(paths).map((path) => (path === '-' ? process.stdin : path));
}

export function orStandardInput(paths: readonly string[]): readonly string[] {
  return paths.length > 0 ? paths : ['-'];
}

/** Returns standard output. Throws if that is also one of the inputs, which would grow as it was read. */
export function outputBeside(inputs: readonly Input[]): NodeJS.WritableStream {
  checkNotInput('standard output', fstatSync(1, { bigint: true }), sourcesOf(inputs));
  return process.stdout;
}
