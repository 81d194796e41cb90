// The commands that compare lines exactly. Each calls bitloom/node and prints the result.
import type { Command } from 'commander';
import {
  countDistinct,
  findDuplicates,
  intersectLines,
  splitLines,
  subtractLines,
  topLines,
  uniqueLines,
} from '../node';
import type { CompareOptions, ExactOptions, Input, SplitOptions } from '../node';
import { DEFAULT_TOP, MAX_TOP } from '../node/lines/exact-jobs';
import { MAX_SHARDS } from '../node/lines/split';
import { memory, output, seed, tempDir, threads, withKeyOptions, Writing } from './options';
import { withProgress } from './progress';
import { inputsOf, outputBeside, print, tell } from './streams';
import { formatCount, integerParser } from './values';

const LINE_FILES = 'text or gzip files; "-" or none means standard input';

type Action<Operands extends unknown[]> = (...args: [...Operands, ExactOptions]) => Promise<void>;

async function printLines(inputs: Input[], run: (options: CompareOptions) => Promise<unknown>): Promise<void> {
  const output = outputBeside(inputs);
  await withProgress((job) => run({ ...job, output }), true);
}

function printing(run: (inputs: Input[], options: CompareOptions) => Promise<unknown>): Action<[string[]]> {
  return (files, options) => {
    const inputs = inputsOf(files);
    return printLines(inputs, (shared) => run(inputs, { ...options, ...shared }));
  };
}

function comparing(run: typeof intersectLines): Action<[string, string]> {
  return (first, second, options) => {
    const [a, b] = inputsOf([first, second]);
    return printLines([a, b], (shared) => run(a, b, { ...options, ...shared }));
  };
}

async function count(files: string[], options: ExactOptions): Promise<void> {
  print(String(await withProgress((job) => countDistinct(inputsOf(files), { ...options, ...job }))));
}

async function split(files: string[], { output, ...options }: SplitOptions & Writing): Promise<void> {
  const { lines } = await withProgress((job) => splitLines(inputsOf(files), output, { ...options, ...job }));
  tell(`${output}: ${formatCount(lines)} lines in ${formatCount(options.shards)} files`);
}

function withExactOptions(command: Command): Command {
  return withKeyOptions(command.addOption(memory('256M')).addOption(threads()).addOption(tempDir("the system's")));
}

export function addLineCommands(program: Command): void {
  const overFiles = (name: string, description: string): Command =>
    program.command(name).description(description).argument('[files...]', LINE_FILES);
  const overTwoFiles = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<A>', 'the file whose lines are printed; "-" means standard input')
      .argument('<B>', 'the file to compare with');
  const counts = ['-c, --count', 'print count<TAB>line'] as const;

  withExactOptions(overFiles('uniq', 'print each line once, in order').option(...counts)).action(printing(uniqueLines));
  withExactOptions(overFiles('dups', 'print each repeated line once').option(...counts)).action(
    printing(findDuplicates)
  );
  withExactOptions(overFiles('count', 'print the number of distinct lines')).action(count);
  const top = overFiles('top', 'print the most frequent lines, as count<TAB>key');
  withExactOptions(top.option('-n <keys>', 'how many', integerParser(1, MAX_TOP), DEFAULT_TOP)).action(
    printing(topLines)
  );
  withExactOptions(overTwoFiles('intersect', 'print the lines of A that are in B')).action(comparing(intersectLines));
  withExactOptions(overTwoFiles('subtract', 'print the lines of A that are not in B')).action(comparing(subtractLines));
  withKeyOptions(
    overFiles('split', 'deal lines into files so that equal ones meet')
      .requiredOption('-s, --shards <count>', 'how many files', integerParser(1, MAX_SHARDS))
      .addOption(output('folder', 'the folder for shard-00000.txt and the rest'))
      .option('--force', 'replace earlier shards even if the input has no lines')
      .addOption(memory('256M'))
      .addOption(seed())
  ).action(split);
}
