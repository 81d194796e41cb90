// The commands that compare lines exactly. Each calls bitloom/node and prints the result.
import type { Command } from 'commander';
import { DuplicatesOptions, findDuplicates, splitLines, SplitOptions } from '../node';
import { MAX_SHARDS } from '../node/lines/split';
import { memory, output, seed, tempDir, withKeyOptions, Writing } from './options';
import { withProgress } from './progress';
import { inputsOf, outputBeside, tell } from './streams';
import { formatCount, integerParser } from './values';

const LINE_FILES = 'text or gzip files; "-" or none means standard input';

async function dups(files: string[], options: DuplicatesOptions): Promise<void> {
  const inputs = inputsOf(files);
  const output = outputBeside(inputs);
  await withProgress((job) => findDuplicates(inputs, { ...options, ...job, output }), true);
}

async function split(files: string[], { output, ...options }: SplitOptions & Writing): Promise<void> {
  const { lines } = await withProgress((job) => splitLines(inputsOf(files), output, { ...options, ...job }));
  tell(`${output}: ${formatCount(lines)} lines in ${formatCount(options.shards)} files`);
}

export function addLineCommands(program: Command): void {
  program
    .command('dups')
    .description('print each repeated line once, exactly')
    .argument('[files...]', LINE_FILES)
    .option('-c, --count', 'print count<TAB>line')
    .addOption(memory('256M'))
    .addOption(tempDir("the system's"))
    .action(dups);
  withKeyOptions(program.command('split'))
    .description('deal lines into files so that equal ones meet')
    .argument('[files...]', LINE_FILES)
    .requiredOption('-s, --shards <count>', 'how many files', integerParser(1, MAX_SHARDS))
    .addOption(output('folder', 'the folder for shard-00000.txt and the rest'))
    .addOption(memory('256M'))
    .addOption(seed())
    .option('--force', 'replace earlier shards even if the input has no lines')
    .action(split);
}
