// The options that several commands share.
import { Command, InvalidArgumentError, Option } from 'commander';
import { MAX_THREADS } from '../node/io/threads';
import { MAX_FIELD } from '../node/text/key-options';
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
export const threads = (): Option =>
  new Option('-t, --threads <count>', 'how many threads (default: as many as help)').argParser(
    integerParser(1, MAX_THREADS)
  );
export const seed = (): Option =>
  new Option('--seed <number>', 'seed of the hash (default: 0)').argParser(integerParser(0, 2 ** 32 - 1));
export const output = (value: string, help: string): Option =>
  new Option(`-o, --output <${value}>`, help).argParser(parseOutput).makeOptionMandatory();
export const tempDir = (fallback: string): Option =>
  new Option('--temp-dir <folder>', `where temporary data goes (default: ${fallback})`);

/** Shells make a real tab hard to type. */
function parseDelimiter(text: string): string {
  return text === '\\t' || text === 'tab' ? '\t' : text;
}

/** Adds the options of every command that reads text. `KeyOptions` has the same names. */
export function withKeyOptions(command: Command): Command {
  return command
    .option('--field <number>', 'the key is this word of each line, from 1', integerParser(1, MAX_FIELD))
    .option('--delimiter <text>', 'what separates the words (default: blanks) or the CSV columns', parseDelimiter)
    .option('--csv <column>', 'the key is this column of CSV or TSV: its name, or its number if there is no header')
    .option('--json <path>', 'the key is this field of JSON Lines, such as user.id')
    .option('--hosts', 'the keys are the names in a hosts file')
    .option('--whole-line', 'the key is the line, whatever it looks like')
    .option('--comment <prefix>', 'skip the lines that begin with this')
    .option('--encoding <name>', 'how the text is encoded, such as latin1 or utf-16le, or "bytes" for any bytes');
}
