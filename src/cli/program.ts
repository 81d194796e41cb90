// The commands, their options and their help.
import { Command, InvalidArgumentError, Option } from 'commander';
import { readFileSync } from 'fs';
import { DEFAULT_FILE_ERROR_RATE } from '../node/build/build';
import { MAX_THREADS } from '../node/io/threads';
import { MAX_SHARDS } from '../node/lines/split';
import { build, check, dups, info, merge, plan, split } from './commands';
import { integerParser, parseCapacity, parseRate, parseSize } from './values';

const TEXT_FILES = 'text or gzip files, one key a line; "-" or none means standard input';
const LINE_FILES = 'text or gzip files; "-" or none means standard input';

const EXAMPLES = `
Examples:
  bitloom plan --capacity 1e10 --error-rate 1e-4
  bitloom build urls.txt.gz -o blocklist.bloom --memory 4G
  bitloom check blocklist.bloom visited.txt
  bitloom dups big.txt --count --memory 256M`;

function parseOutput(path: string): string {
  if (path === '-' || path === '') throw new InvalidArgumentError('Expected a path: it cannot go to standard output.');
  return path;
}

const capacity = (help: string): Option => new Option('-n, --capacity <keys>', help).argParser(parseCapacity);
const errorRate = (): Option =>
  new Option('-p, --error-rate <rate>', 'how often an absent key may pass for present')
    .argParser(parseRate)
    .default(DEFAULT_FILE_ERROR_RATE);
const memory = (fallback: string): Option =>
  new Option('-m, --memory <size>', `memory to keep within, such as 512M (default: ${fallback})`).argParser(parseSize);
const seed = (): Option =>
  new Option('--seed <number>', 'seed of the hash (default: 0)').argParser(integerParser(0, 2 ** 32 - 1));
const output = (value: string, help: string): Option =>
  new Option(`-o, --output <${value}>`, help).argParser(parseOutput).makeOptionMandatory();
const tempDir = (fallback: string): Option =>
  new Option('--temp-dir <folder>', `where temporary data goes (default: ${fallback})`);
const noTrim = (): Option => new Option('--no-trim', 'keep the spaces and tabs around a line in its key');
const json = (): Option => new Option('--json', 'print JSON');

function addFilterCommands(program: Command): void {
  program
    .command('plan')
    .description('show the size of a filter without building it')
    .addOption(capacity('how many keys, such as 50000, 10M or 1e10').makeOptionMandatory())
    .addOption(errorRate())
    .addOption(json())
    .action(plan);
  program
    .command('build')
    .description('build a Bloom filter file from lines of text')
    .argument('[files...]', TEXT_FILES)
    .addOption(output('filter', 'the filter file to write'))
    .addOption(errorRate())
    .addOption(capacity('how many keys, such as 10M or 1e10 (default: those in the input)'))
    .addOption(memory('4G, or half the RAM if less'))
    .option('-t, --threads <count>', 'how many threads (default: as many as help)', integerParser(1, MAX_THREADS))
    .addOption(seed())
    .addOption(noTrim())
    .addOption(tempDir("the output's folder"))
    .action(build);
  program
    .command('check')
    .description('print the lines that are in a filter')
    .argument('<filter>', 'a filter file')
    .argument('[files...]', TEXT_FILES)
    .option('-v, --invert', 'select the lines that are absent')
    .option('-c, --count', 'print only how many lines are selected')
    .addOption(memory('half the RAM'))
    .addOption(noTrim())
    .addHelpText('after', '\nExits with 0 if a line is selected, 1 if none is, and 2 on an error, as grep does.')
    .action(check);
  program
    .command('info')
    .description('describe a filter file')
    .argument('[filter]', 'a filter file; "-" or none means standard input')
    .option('--verify', 'check every page, and estimate the keys and the error rate')
    .addOption(json())
    .action(info);
  program
    .command('merge')
    .description('combine filters of one shape into one')
    .argument('<filters...>', 'filter files built with the same capacity, error rate and seed')
    .addOption(output('filter', 'the filter file to write'))
    .action(merge);
}

function addLineCommands(program: Command): void {
  program
    .command('dups')
    .description('print each repeated line once, exactly')
    .argument('[files...]', LINE_FILES)
    .option('-c, --count', 'print count<TAB>line')
    .addOption(memory('256M'))
    .addOption(tempDir("the system's"))
    .action(dups);
  program
    .command('split')
    .description('deal lines into files so that equal ones meet')
    .argument('[files...]', LINE_FILES)
    .requiredOption('-s, --shards <count>', 'how many files', integerParser(1, MAX_SHARDS))
    .addOption(output('folder', 'the folder for shard-00000.txt and the rest'))
    .addOption(memory('256M'))
    .addOption(seed())
    .action(split);
}

/** It throws where commander would print an error or exit. */
export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  const program = new Command('bitloom')
    .description('Bloom filters and duplicate lines, for files of any size.')
    .version(version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .addHelpCommand('help [command]', 'print the help of a command')
    .addHelpText('after', EXAMPLES)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => undefined })
    .allowExcessArguments(false)
    .showSuggestionAfterError()
    .exitOverride();
  addFilterCommands(program);
  addLineCommands(program);
  return program;
}
