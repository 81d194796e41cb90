// Times one contender and prints the figure. It has the process to itself, since V8 slows down
// call sites that have seen several libraries.
import Benchmark from 'benchmark';
import { loadSuite, Work } from './case';

const WARM_UP_MS = 250;
const SAMPLING_SECONDS = 0.4;

function medianSeconds(work: Work): number {
  let last: unknown;
  const warm = Date.now() + WARM_UP_MS;
  do last = work();
  while (Date.now() < warm);
  const benchmark = new Benchmark({ fn: () => void (last = work()), minSamples: 5, maxTime: SAMPLING_SECONDS }).run();
  if (benchmark.error) throw benchmark.error;
  if (last === undefined) throw new Error('the work returned nothing');
  const samples = [...benchmark.stats.sample].sort((a, b) => a - b);
  return samples[samples.length >> 1];
}

async function measure([suite, index, contender]: string[]): Promise<number> {
  const { contenders, operations } = loadSuite(suite)[Number(index)];
  const work = await contenders[contender]();
  return typeof work === 'function' ? (medianSeconds(work) * 1e9) / operations : work.measure();
}

measure(process.argv.slice(2)).then((figure) => console.log(figure));
