// What each command does: it calls bitloom/node and prints the result.
import { fstatSync } from 'fs';
import { BloomTarget, planBloom } from '../filters/plan';
import { buildFilter, checkLines, filterInfo, findDuplicates, mergeFilters, splitLines, verifyFilter } from '../node';
import type { BuildOptions, CheckOptions, DuplicatesOptions, FilterInfo, FilterStats, Input } from '../node';
import type { SplitOptions } from '../node';
import { fileBytesOf } from '../node/filter-file/filter-info';
import { checkNotInput, sourcesOf } from '../node/io/input';
import { withProgress } from './progress';
import { formatBytes, formatCount, formatRate, formatTable } from './values';

interface Printing {
  json?: boolean;
}

interface Writing {
  output: string;
}

function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** What was done, for a person who is watching. A script gets nothing that it did not ask for. */
function tell(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`${text}\n`);
}

function inputsOf(paths: readonly string[]): Input[] {
  if (paths.indexOf('-') !== paths.lastIndexOf('-')) throw new Error('standard input can be read only once');
  return orStandardInput(paths).map((path) => (path === '-' ? process.stdin : path));
}

function orStandardInput(paths: readonly string[]): readonly string[] {
  return paths.length > 0 ? paths : ['-'];
}

/** Standard output, unless it is one of the inputs, which would then grow as it was read. */
function outputBeside(inputs: readonly Input[]): NodeJS.WritableStream {
  checkNotInput('standard output', fstatSync(1), sourcesOf(inputs));
  return process.stdout;
}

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

function summary({ fileBytes, estimatedErrorRate }: FilterStats): string {
  return `${formatBytes(fileBytes)}, error rate ${formatRate(estimatedErrorRate)}`;
}

export function plan({ json, ...target }: BloomTarget & Printing): void {
  const { capacity } = target;
  const planned = planBloom(target);
  const result = { capacity, ...planned, fileBytes: fileBytesOf(planned.bytes) };
  const rows = {
    capacity: formatCount(capacity),
    'error rate': formatRate(result.errorRate),
    ...sizeRows(result),
    'bits a key': (result.bits / capacity).toFixed(1),
  };
  print(json ? JSON.stringify(result, null, 2) : formatTable(rows));
}

export async function build(files: string[], { output, ...options }: BuildOptions & Writing): Promise<void> {
  const result = await withProgress((job) => buildFilter(inputsOf(files), output, { ...options, ...job }));
  tell(`${output}: ${formatCount(result.keys)} keys, ${summary(result)}`);
}

export async function check(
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

export async function info(path = '-', { json, verify }: Printing & { verify?: boolean }): Promise<void> {
  const [input] = inputsOf([path]);
  const stats = verify ? await withProgress((job) => verifyFilter(input, job)) : undefined;
  const found = stats ?? (await filterInfo(input));
  const rows = {
    layout: found.layout,
    ...sizeRows(found),
    seed: found.seed,
    ...(stats && {
      'bits set': `${formatCount(stats.setBits)} (${((100 * stats.setBits) / stats.bits).toFixed(1)}%)`,
      keys: `about ${formatCount(stats.estimatedSize)}`,
      'error rate': formatRate(stats.estimatedErrorRate),
    }),
    pages: stats ? 'all intact' : 'not read (--verify checks them and counts the keys)',
  };
  print(json ? JSON.stringify({ ...found, verified: Boolean(stats) }, null, 2) : formatTable(rows));
}

export async function merge(filters: string[], { output }: Writing): Promise<void> {
  const stats = await withProgress((job) => mergeFilters(inputsOf(filters), output, job));
  tell(`${output}: about ${formatCount(stats.estimatedSize)} keys, ${summary(stats)}`);
}

export async function dups(files: string[], options: DuplicatesOptions): Promise<void> {
  const inputs = inputsOf(files);
  const output = outputBeside(inputs);
  await withProgress((job) => findDuplicates(inputs, { ...options, ...job, output }), true);
}

export async function split(files: string[], { output, ...options }: SplitOptions & Writing): Promise<void> {
  const { lines } = await withProgress((job) => splitLines(inputsOf(files), output, { ...options, ...job }));
  tell(`${output}: ${formatCount(lines)} lines in ${formatCount(options.shards)} files`);
}
