// Where a command reads and writes.
import { fstatSync } from 'fs';
import type { Input } from '../node';
import { checkNotInput, sourcesOf } from '../node/io/input';

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** What was done, for a person who is watching. A script gets nothing that it did not ask for. */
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

/** Standard output, unless it is one of the inputs, which would then grow as it was read. */
export function outputBeside(inputs: readonly Input[]): NodeJS.WritableStream {
  checkNotInput('standard output', fstatSync(1, { bigint: true }), sourcesOf(inputs));
  return process.stdout;
}
