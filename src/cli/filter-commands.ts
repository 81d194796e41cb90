// The commands that make and query filters. Each calls bitloom/node and prints the result.
import { Command, Option } from 'commander';
import { checkInteger } from '../check';
import { savedLengthOfFuse } from '../filters/fuse/shape';
import { byteLengthOfFuse, expectedRate, MAX_FUSE_KEYS, planFuse } from '../filters/fuse/sizing';
import { BloomPlan, BloomTarget, planBloom } from '../filters/plan';
import { SLOTS_PER_KEY } from '../kernel/abi/fuse';
import { addToFilter, buildFilter, checkLines, filterInfo, mergeFilters, verifyFilter } from '../node';
import type { AddOptions, BuildOptions, CheckOptions, FilterInfo, FilterStats } from '../node';
import { DEFAULT_FILE_ERROR_RATE } from '../node/build/build';
import { fileBytesOf } from '../node/filter-file/filter-info';
import { memory, output, seed, tempDir, threads, withKeyOptions, Writing } from './options';
import { withProgress } from './progress';
import { inputsOf, orStandardInput, outputBeside, print, tell } from './streams';
import { formatBytes, formatCount, formatRate, formatTable, parseCapacity, parseRate } from './values';

const TEXT_FILES = 'text or gzip files, one key a line; "-" or none means standard input';

interface Printing {
  json?: boolean;
}

const capacity = (help: string): Option => new Option('-n, --capacity <keys>', help).argParser(parseCapacity);
const errorRate = (): Option =>
  new Option('-p, --error-rate <rate>', 'how often an absent key may pass for present')
    .argParser(parseRate)
    .default(DEFAULT_FILE_ERROR_RATE);
const force = (): Option =>
  new Option('--force', 'replace the output even if it is not a filter, or the input has no keys');
const noTrim = (): Option => new Option('--no-trim', 'keep the spaces and tabs around a line in its key');
const staticFilter = (): Option =>
  new Option('--static', 'a binary fuse filter: smaller, but it can never be added to');
const json = (): Option => new Option('--json', 'print JSON');

function sizeRows({
  bits,
  hashes,
  fileBytes,
}: Pick<FilterInfo, 'bits' | 'hashes' | 'fileBytes'>): Record<string, string> {
  return {
    'file size': `${formatBytes(fileBytes)} (${formatCount(fileBytes)} bytes)`,
    bits: formatCount(bits),
    hashes: String(hashes),
  };
}

function targetRows({ capacity, errorRate, overfill, ttl }: FilterInfo): Record<string, string> {
  return {
    ...(capacity && { capacity: `${formatCount(capacity)}${overfill ? ', and it may be overfilled' : ''}` }),
    ...(errorRate && { 'promised rate': formatRate(errorRate) }),
    ...(ttl && { ttl: `${formatCount(ttl)} ms` }),
  };
}

function summary({ fileBytes, estimatedErrorRate }: FilterStats): string {
  return `${formatBytes(fileBytes)}, error rate ${formatRate(estimatedErrorRate)}`;
}

function planStatic({ capacity, errorRate = DEFAULT_FILE_ERROR_RATE }: BloomTarget): BloomPlan & { fileBytes: number } {
  const plan = planFuse(checkInteger('capacity', capacity, 1, MAX_FUSE_KEYS), errorRate);
  const bytes = byteLengthOfFuse(plan);
  return {
    bits: 8 * bytes,
    bytes,
    hashes: SLOTS_PER_KEY,
    errorRate: expectedRate(plan),
    fileBytes: savedLengthOfFuse(plan),
  };
}

function planPlain(target: BloomTarget): BloomPlan & { fileBytes: number } {
  const planned = planBloom(target);
  return { ...planned, fileBytes: fileBytesOf(planned.bytes) };
}

function plan({ json, static: isStatic, ...target }: BloomTarget & Printing & { static?: boolean }): void {
  const { capacity } = target;
  const result = { capacity, ...(isStatic ? planStatic : planPlain)(target) };
  const rows = {
    capacity: formatCount(capacity),
    'error rate': formatRate(result.errorRate),
    ...sizeRows(result),
    'bits a key': (result.bits / capacity).toFixed(1),
  };
  print(json ? JSON.stringify(result, null, 2) : formatTable(rows));
}

async function build(files: string[], { output, ...options }: BuildOptions & Writing): Promise<void> {
  const result = await withProgress((job) => buildFilter(inputsOf(files), output, { ...options, ...job }));
  tell(`${output}: ${formatCount(result.keys)} keys, ${summary(result)}`);
}

async function add(filter: string, files: string[], options: AddOptions): Promise<void> {
  if (filter === '-') throw new Error('keys can be added only to a file, not to standard input');
  const { keys, added } = await withProgress((job) => addToFilter(filter, inputsOf(files), { ...options, ...job }));
  tell(`${filter}: ${formatCount(keys)} keys, ${formatCount(added)} of them new`);
}

async function check(
  filterPath: string,
  files: string[],
  { count, ...options }: CheckOptions & { count?: boolean }
): Promise<void> {
  const all = inputsOf([filterPath, ...orStandardInput(files)]);
  const [filter, ...inputs] = all;
  const output = count ? undefined : outputBeside(all);
  const { selected } = await withProgress((job) => checkLines(filter, inputs, { ...options, ...job, output }), !count);
  if (count) print(String(selected));
  process.exitCode = selected > 0 ? 0 : 1;
}

async function info(path = '-', { json, verify }: Printing & { verify?: boolean }): Promise<void> {
  const [input] = inputsOf([path]);
  const stats = verify ? await withProgress((job) => verifyFilter(input, job)) : undefined;
  const found = stats ?? (await filterInfo(input));
  const rows = {
    kind: found.kind,
    format: found.format,
    layout: found.layout,
    ...targetRows(found),
    ...sizeRows(found),
    seed: found.seed,
    ...(found.additions && { additions: `${formatCount(found.additions)} keys, kept after the pages` }),
    ...(stats && {
      'bits set': `${formatCount(stats.setBits)} (${((100 * stats.setBits) / stats.bits).toFixed(1)}%)`,
      keys: `about ${formatCount(stats.estimatedSize)}`,
      'error rate': formatRate(stats.estimatedErrorRate),
    }),
    pages: stats ? 'all intact' : 'not read (--verify checks them and counts the keys)',
  };
  print(json ? JSON.stringify({ ...found, verified: Boolean(stats) }, null, 2) : formatTable(rows));
}

async function merge(filters: string[], { output, ...options }: Writing): Promise<void> {
  const stats = await withProgress((job) => mergeFilters(inputsOf(filters), output, { ...options, ...job }));
  tell(`${output}: about ${formatCount(stats.estimatedSize)} keys, ${summary(stats)}`);
}

export function addFilterCommands(program: Command): void {
  program
    .command('plan')
    .description('show the size of a filter without building it')
    .addOption(capacity('how many keys, such as 50000, 10M or 1e10').makeOptionMandatory())
    .addOption(errorRate())
    .addOption(staticFilter())
    .addOption(json())
    .action(plan);
  withKeyOptions(program.command('build'))
    .description('build a filter file from lines of text')
    .argument('[files...]', TEXT_FILES)
    .addOption(output('filter', 'the filter file to write'))
    .addOption(force())
    .addOption(errorRate())
    .addOption(capacity('how many keys, such as 10M or 1e10 (default: those in the input)'))
    .addOption(staticFilter())
    .addOption(memory('4G, or half the RAM if less'))
    .addOption(threads())
    .addOption(seed())
    .addOption(noTrim())
    .addOption(tempDir("the output's folder"))
    .action(build);
  withKeyOptions(program.command('add'))
    .description('add lines of text to a Bloom filter file, in place')
    .argument('<filter>', 'a filter file')
    .argument('[files...]', TEXT_FILES)
    .addOption(memory('half the RAM'))
    .addOption(noTrim())
    .action(add);
  withKeyOptions(program.command('check'))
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
    .addOption(force())
    .action(merge);
}
