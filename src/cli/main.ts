// The `bitloom` command: how it starts, and each way in which it can end.
import { CommanderError } from 'commander';
import { constants } from 'os';
import { codeOf, systemError } from '../node/io/files';
import { removeUnfinished } from '../node/io/temporary';
import { createProgram } from './program';
import { clearProgress } from './progress';

const FAILURE = 2;
/** A shell reports death by a signal as this plus the signal's number. */
const SIGNAL_STATUS = 128;

/** Exits at once, because a failed job may still be waiting for input that never comes. */
function fail(error: unknown): never {
  clearProgress();
  // The reader of the output, such as `head`, has closed its pipe. That is not an error.
  if (codeOf(error) === 'EPIPE') process.exit(0);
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
    // Raise the signal again, so that a shell loop sees it and stops too.
    process.kill(process.pid, signal);
    // A container's first process survives that, because the system drops signals that it does not handle.
    process.exit(SIGNAL_STATUS + constants.signals[signal]);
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
