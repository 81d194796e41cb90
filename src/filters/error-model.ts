// The error rate of the paged layout. Keys fall unevenly on pages and cache lines. The crowded ones add more errors
// than the sparse ones save, so the textbook formula would promise too low a rate.
import { CACHE_LINE_BITS, CACHE_LINES_PER_PAGE } from '../kernel/abi/memory-map';
import type { Geometry } from '../kernel/probing/layout';

/**
 * Two visits of a key may hit the same cache line. Each pair raises the rate by a share of at most this, divided by the
 * number of cache lines in the page.
 */
const SAME_LINE_PENALTY = 0.25;

/** The chance that one visit to a cache line leaves `bits` given bits of it untouched. */
function missChance(bits: number, probes: number): number {
  return (1 - bits / CACHE_LINE_BITS) ** probes;
}

/**
 * Inclusion–exclusion weights: a cache line accepts a query with the chance Σ weight[s] × P(s given bits are all
 * clear). They are built one probe at a time, since a probe either repeats one of the s bits or adds another.
 */
function exclusionWeights(probes: number): number[] {
  let weights = [1];
  for (let probe = 0; probe < probes; probe++) {
    const old = [...weights, 0];
    weights = old.map(
      (weight, s) => weight * (1 - s / CACHE_LINE_BITS) - (s && old[s - 1] * (1 - (s - 1) / CACHE_LINE_BITS))
    );
  }
  return weights;
}

function logFactorial(n: number): number {
  return n < 2 ? 0 : (n + 0.5) * Math.log(n) - n + 0.9189385332 + 1 / (12 * n);
}

/** The mean of `f` over a Poisson distribution. For a smooth `f`, one sample per standard deviation is enough. */
function poissonMean(mean: number, f: (value: number) => number): number {
  const deviation = Math.sqrt(mean);
  const step = Math.max(1, Math.floor(deviation));
  let sum = 0;
  let weights = 0;
  for (let n = Math.max(0, Math.floor(mean - 5 * deviation)); n < mean + 9 * deviation + 12; n += step) {
    const weight = Math.exp(n * Math.log(mean) - mean - logFactorial(n));
    sum += weight * f(n);
    weights += weight;
  }
  return sum / weights;
}

/** The expected error rate of a paged filter that holds `keys` keys, more than 0. */
export function pagedErrorRate({ bits, visitsPerKey, probesPerVisit }: Geometry, keys: number): number {
  const lines = bits / CACHE_LINE_BITS;
  const weights = exclusionWeights(probesPerVisit);

  const rateInPages = (pageLines: number): number => {
    const logClear = weights.map((_, s) => visitsPerKey * Math.log1p((missChance(s, probesPerVisit) - 1) / pageLines));
    const rateWith = (pageKeys: number): number =>
      Math.abs(weights.reduce((sum, weight, s) => sum + weight * Math.exp(pageKeys * logClear[s]), 0)) ** visitsPerKey;
    const rate = pageLines === lines ? rateWith(keys) : poissonMean((keys * pageLines) / lines, rateWith);
    return rate * (1 + SAME_LINE_PENALTY / pageLines) ** ((visitsPerKey * (visitsPerKey - 1)) / 2);
  };

  const lastLines = lines % CACHE_LINES_PER_PAGE;
  const wholeLines = lines - lastLines;
  const rate =
    ((wholeLines && wholeLines * rateInPages(CACHE_LINES_PER_PAGE)) +
      (lastLines && lastLines * rateInPages(lastLines))) /
    lines;
  // An absent key can also have exactly the same hash as a present one.
  return Math.min(1, rate + keys / 2 ** 64);
}

/** The chance that adding a key sets a given bit. */
export function chanceOfSetting({ layout, bits, visitsPerKey, probesPerVisit }: Geometry): number {
  if (layout === 'textbook') return 1 - (1 - 1 / bits) ** visitsPerKey;
  const pageLines = Math.min(CACHE_LINES_PER_PAGE, bits / CACHE_LINE_BITS);
  const inPage = 1 - (1 + (missChance(1, probesPerVisit) - 1) / pageLines) ** visitsPerKey;
  return (inPage * pageLines * CACHE_LINE_BITS) / bits;
}
