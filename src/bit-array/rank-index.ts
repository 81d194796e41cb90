import { popcount32 } from '../kernel/js/words';
import { countCacheLines } from '../kernel/memory/bits';
import type { Block } from '../kernel/memory/block';
import { below, selectInWord } from './ranges';

/** A cache line has 16 words. */
const LINE_SHIFT = 4;
const LINE_WORDS = 1 << LINE_SHIFT;
/** A group has 128 cache lines, so that a count within one fits in 16 bits. */
const GROUP_SHIFT = 7;
const GROUP_LINES = 1 << GROUP_SHIFT;
export const GROUP_WORDS = GROUP_LINES * LINE_WORDS;
/** One 32-bit sample for this many cache lines takes 0.63% of the array's size. */
const LINES_PER_SAMPLE = 10;
/** Building the samples costs about one `select` without samples for every this many cache lines. */
const LINES_PER_SELECT = 64;

/**
 * Knows how many bits are set before each cache line of a block, which leaves one line for `rank` or `select` to read.
 * The counts take 3.24% of the block's size. After `markStale`, call `refresh` before the next query.
 */
export class RankIndex {
  /** How many groups must be counted again. */
  staleGroups: number;
  /** How many bits are set. */
  total = 0;
  private readonly words: Int32Array;
  private readonly stale: Uint8Array;
  /** The set bits before each group. The last entry is the total. */
  private readonly beforeGroup: Float64Array;
  /** The set bits before each cache line within its group. There is an entry for the line after the last. */
  private readonly beforeLine: Uint16Array;

  /** The cache line of every `sampleStep`th set bit, and then the last line. They narrow the search of `select`. */
  private samples: Int32Array | undefined = undefined;
  private sampleStep = 1;
  private selectsWithoutSamples = 0;

  constructor(private readonly block: Block, private readonly lines: number) {
    this.words = block.words;
    this.staleGroups = Math.ceil(lines / GROUP_LINES);
    this.stale = new Uint8Array(this.staleGroups).fill(1);
    this.beforeGroup = new Float64Array(this.staleGroups + 1);
    this.beforeLine = new Uint16Array(lines + 1);
  }

  /** Notes that a word has changed. */
  markStale(word: number): void {
    const group = (word / GROUP_WORDS) | 0;
    this.staleGroups += 1 - this.stale[group];
    this.stale[group] = 1;
  }

  /** Counts the stale groups again. */
  refresh(): void {
    const { block, lines, stale, beforeGroup, beforeLine } = this;
    let total = 0;
    for (let group = 0; group < stale.length; group++) {
      let count = beforeGroup[group + 1] - beforeGroup[group];
      if (stale[group]) {
        const end = Math.min(lines, (group + 1) * GROUP_LINES);
        count = countCacheLines(block, group * GROUP_LINES, end, beforeLine);
        if (end % GROUP_LINES !== 0) beforeLine[end] = count;
        stale[group] = 0;
      }
      beforeGroup[group] = total;
      total += count;
    }
    this.total = beforeGroup[stale.length] = total;
    this.staleGroups = this.selectsWithoutSamples = 0;
    this.samples = undefined;
  }

  /** The rank of a bit, given with its word. It counts from the nearer edge of the cache line: eight words at most. */
  rank(word: number, index: number): number {
    const { words } = this;
    const line = (word + LINE_WORDS / 2) >>> LINE_SHIFT;
    const edge = line << LINE_SHIFT;
    let count = popcount32(words[word] & below(index));
    for (let at = edge; at < word; at++) count = (count + popcount32(words[at])) | 0;
    for (let at = word; at < edge; at++) count = (count - popcount32(words[at])) | 0;
    return this.before(line) + count;
  }

  select(n: number): number {
    if (n >= this.total) return -1;
    const { words } = this;
    const line = this.lineOf(n);
    let rank = (n - this.before(line)) | 0;
    let at = line << LINE_SHIFT;
    for (let count; (count = popcount32(words[at])) <= rank; at++) rank = (rank - count) | 0;
    return at * 32 + selectInWord(words[at], rank);
  }

  private before(line: number): number {
    return this.beforeGroup[line >>> GROUP_SHIFT] + this.beforeLine[line];
  }

  /** The cache line that holds set bit number `n`. */
  private lineOf(n: number): number {
    const { samples } = this;
    if (samples === undefined) {
      if (++this.selectsWithoutSamples * LINES_PER_SELECT >= this.lines) this.takeSamples();
      return this.search(n, 0, this.lines - 1);
    }
    const sample = (n / this.sampleStep) | 0;
    return this.search(n, samples[sample], samples[sample + 1]);
  }

  /** The last cache line from `low` to `high` that has at most `n` set bits before it. */
  private search(n: number, low: number, high: number): number {
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.before(middle) <= n) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  private takeSamples(): void {
    const { lines, total } = this;
    const step = (this.sampleStep = Math.ceil(total / Math.floor(lines / LINES_PER_SAMPLE - 1)));
    const samples = new Int32Array(Math.ceil(total / step) + 1);
    for (let sample = 0, line = 0; sample < samples.length; sample++) {
      while (line < lines - 1 && this.before(line + 1) <= sample * step) line++;
      samples[sample] = line;
    }
    this.samples = samples;
  }
}
