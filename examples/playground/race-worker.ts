// Times one heat on one backend. Each gets a new worker, so that neither inherits code tuned for the other.
import { backendInfo, xxhash64 } from 'bitloom';
import { HeatRequest, HeatResult, HEATS, Job } from './heats';

const ROUNDS = 5;
/** Long enough for the coarse clocks that browsers give to pages. */
const ROUND_MS = 70;

function millisecondsPerRun(job: Job): number {
  const start = performance.now();
  let runs = 0;
  for (; performance.now() - start < ROUND_MS; runs++) job.run();
  return (performance.now() - start) / runs;
}

onmessage = ({ data }: MessageEvent<HeatRequest>) => {
  // A worker has a content security policy of its own, which may be stricter than the page's.
  if (data.backend === 'wasm' && backendInfo().backend !== 'wasm') return postMessage(null);
  const { prepare, operations } = HEATS[data.heat];
  const job = prepare(data.backend);
  // The best round, since the first ones wait for the compiler.
  const best = Math.min(...Array.from({ length: ROUNDS }, () => millisecondsPerRun(job)));
  const result: HeatResult = { nanoseconds: (best * 1e6) / operations, fingerprint: String(xxhash64(job.outcome())) };
  postMessage(result);
};
