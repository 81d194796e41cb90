// The `bitloom` command: how it starts, and each way in which it can end.
import { CommanderError } from 'commander';
import { systemError } from '../node/io/files';
import { removeUnfinished } from '../node/io/output';
import { createProgram } from './program';
import { clearProgress } from './progress';

const FAILURE = 2;

/** Ends at once: a job that has failed may still be waiting for input that never comes. */
function fail(error: unknown): never {
  clearProgress();
  // Whoever was reading has had enough.
  if ((error as NodeJS.ErrnoException).code === 'EPIPE') process.exit(0);
  const message = error instanceof Error ? error.message : String(error);
  process.stderr.write(`bitloom: ${message.replace(/^error: /, '').replace(/[\r\n]+/g, ' ')}\n`);
  process.exit(FAILURE);
}

function failToPrint(error: unknown): never {
  fail(systemError('standard output', error));
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.once(signal, () => {
    clearProgress();
    removeUnfinished();
    // Dying of the signal itself tells a shell loop to stop too.
    process.kill(process.pid, signal);
  });
}
process.stdout.on('error', failToPrint);

createProgram()
  .parseAsync(process.argv.length > 2 ? process.argv : [...process.argv, '--help'])
  .catch((error) => {
    if (!(error instanceof CommanderError)) fail(error);
    else if (error.code === 'commander.help' && error.exitCode !== 0) process.exitCode = FAILURE;
    else if (error.exitCode !== 0) fail(error);
  });
