import { Command } from 'commander';
import { readFileSync } from 'fs';
import { addFilterCommands } from './filter-commands';
import { addLineCommands } from './line-commands';

const EXAMPLES = `
Examples:
  bitloom plan --capacity 1e10 --error-rate 1e-4
  bitloom build urls.txt.gz -o blocklist.bloom --memory 4G
  bitloom check blocklist.bloom visited.txt
  bitloom build hosts.txt --hosts -o ads.bloom
  bitloom uniq big.txt --memory 256M
  bitloom top access.log --field 1
  bitloom subtract users.csv unsubscribed.csv --csv email`;

/** Builds the command line parser. It throws where commander would print an error or exit. */
export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  const program = new Command('bitloom')
    .description('Bloom filters and exact jobs on lines, for files of any size.')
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
