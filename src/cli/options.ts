// The options that several commands share.
import { InvalidArgumentError, Option } from 'commander';
import { integerParser, parseSize } from './values';

/** What `output` adds to a command's options. */
export interface Writing {
  output: string;
}

function parseOutput(path: string): string {
  if (path === '-' || path === '') throw new InvalidArgumentError('Expected a path: it cannot go to standard output.');
  return path;
}

export const memory = (fallback: string): Option =>
  new Option('-m, --memory <size>', `memory to keep within, such as 512M (default: ${fallback})`).argParser(parseSize);
export const seed = (): Option =>
  new Option('--seed <number>', 'seed of the hash (default: 0)').argParser(integerParser(0, 2 ** 32 - 1));
export const output = (value: string, help: string): Option =>
  new Option(`-o, --output <${value}>`, help).argParser(parseOutput).makeOptionMandatory();
export const tempDir = (fallback: string): Option =>
  new Option('--temp-dir <folder>', `where temporary data goes (default: ${fallback})`);
