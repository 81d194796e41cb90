import { SingleBar } from 'cli-progress';
import type { JobOptions, Progress } from '../node';
import { formatBytes, formatSeconds } from './values';

const BAR_WIDTH = 24;
/** A job that ends sooner shows no bar. */
const DELAY_MILLISECONDS = 300;

function describeProgress({ stage, done, total }: Progress, seconds: number): string {
  const rate = done / Math.max(seconds, 0.001);
  const speed = `${formatBytes(rate)}/s`;
  if (!total) return `${stage}  ${formatBytes(done)}  ${speed}`;
  const share = Math.min(1, done / total);
  const bar = '█'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '░');
  const left = done > 0 ? `  ${formatSeconds(Math.max(0, total - done) / rate)} left` : '';
  return `${stage}  ${bar} ${Math.floor(100 * share)}%  ${speed}${left}`;
}

let bar: SingleBar | undefined;

export function clearProgress(): void {
  bar?.stop();
  bar = undefined;
}

/**
 * Runs a job with a progress bar on standard error, if that is a terminal. `printsLines` says that the
 * job writes as it goes, in which case there is no bar on the terminal that its lines go to.
 */
export async function withProgress<T>(run: (options: JobOptions) => Promise<T>, printsLines = false): Promise<T> {
  if (!process.stderr.isTTY || (printsLines && process.stdout.isTTY)) return run({});
  const started = Date.now();
  let stage: string | undefined;
  let stageStarted = started;
  let text = '';
  const onProgress = (progress: Progress): void => {
    const now = Date.now();
    if (progress.stage !== stage) [stage, stageStarted] = [progress.stage, now];
    if (now - started < DELAY_MILLISECONDS) return;
    text = describeProgress(progress, (now - stageStarted) / 1000);
    if (!bar) {
      // With `linewrap` the bar is cut to fit. Without it, a terminal setting is changed, and a kill would leave it
      // changed.
      bar = new SingleBar({ format: () => text, clearOnComplete: true, linewrap: true, gracefulExit: false });
      bar.start(1, 0);
    }
  };
  try {
    return await run({ onProgress });
  } finally {
    clearProgress();
  }
}
