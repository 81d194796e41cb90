// The jobs that compare keys byte for byte. All are one engine with different goals.
import { tmpdir } from 'os';
import { checkBoolean, checkInteger, typeError } from '../../check';
import { viewOf } from '../../format/header';
import { SELECT_NEW, SELECT_NONE, SELECT_SHARED } from '../../kernel/abi/tally';
import { checkPath } from '../io/files';
import { Input, totalBytes } from '../io/input';
import { checkMemory, halfOfMemory, Job, JobOptions, MemoryOptions, MIB, workingMemory } from '../io/job';
import { inTurn } from '../io/queue';
import type { TempOptions } from '../io/spill';
import { countThreads } from '../io/threads';
import { fromByteString } from '../text/frames';
import { exactKeyRules, KEY_OPTIONS, KeyOptions } from '../text/key-options';
import { LineWriter, OutputOptions } from '../text/line-writer';
import { memoryBesideReader } from '../text/records';
import { budgetFor, Goal } from './exact-plan';
import { ExactTeam } from './exact-team';
import { mostFrequent, RankedKey } from './top-keys';

export const DEFAULT_TOP = 10;
export const MAX_TOP = 1_000_000;

const EXACT_OPTIONS = ['memory', 'threads', 'tempDir', ...KEY_OPTIONS];

/** What every exact job takes. The default `memory` is 256 MiB, and the default `tempDir` is the system's. */
export interface ExactOptions extends JobOptions, KeyOptions, MemoryOptions, TempOptions {
  /** From 1 to 64. With 1, no worker is started. The default suits the cores, the memory and the input. */
  threads?: number;
}

/** The options of `findDuplicates` and `uniqueLines`. */
export interface DuplicatesOptions extends ExactOptions, OutputOptions {
  /** Writes `count<TAB>line` in place of each line. */
  count?: boolean;
}

/** The options of `topLines`. */
export interface TopOptions extends ExactOptions, OutputOptions {
  /** How many keys to give, up to a million. The default is 10. */
  n?: number;
}

/** The options of `intersectLines` and `subtractLines`. */
export interface CompareOptions extends ExactOptions, OutputOptions {}

/** What `findDuplicates` and `uniqueLines` counted. */
export interface DuplicatesResult {
  /** How many keys were read. Empty ones do not count. */
  lines: number;
  /** How many different keys there are. */
  distinct: number;
  /** How many of those come more than once. */
  repeated: number;
}

/** What `topLines` found. */
export interface TopResult extends DuplicatesResult {
  /** The most frequent first. The keys are decoded as UTF-8 here, while `output` gets their bytes. */
  top: { key: string; count: number }[];
}

/** What `intersectLines` and `subtractLines` counted. */
export interface CompareResult {
  /** How many keys were read from the first input. */
  lines: number;
  /** How many different ones were selected. */
  selected: number;
}

type Inputs = Input | readonly Input[];

interface Outcome extends DuplicatesResult, CompareResult {
  top: RankedKey[];
}

export function defaultLineMemory(): number {
  return Math.min(256 * MIB, halfOfMemory());
}

async function writeRanked(top: readonly RankedKey[], writer: LineWriter): Promise<void> {
  for (const { key, count } of top) {
    const line = Buffer.from(`${count}\t${key}`, 'latin1');
    writer.addLine(viewOf(line), 0, line.length);
    if (writer.full) await writer.flush();
  }
}

/** Call it before the job's first `await`. `reference` is what `intersect` and `subtract` compare with. */
function runExact(job: Job, goal: Goal, options: CompareOptions, inputs: Inputs, reference?: Inputs): Promise<Outcome> {
  const { output, threads: wanted, memory = defaultLineMemory(), tempDir = tmpdir() } = options;
  const setup = { goal, rules: exactKeyRules(options), tempDir: checkPath('tempDir', tempDir) };
  const writer = output === undefined ? undefined : new LineWriter(output, job);
  const own = [inputs].flat();
  checkMemory(memory);
  return inTurn(
    job,
    { reads: reference === undefined ? own : [...own, ...[reference].flat()] },
    async ({ sources }) => {
      const inputBytes = totalBytes(sources);
      const threads = countThreads(wanted, memory, inputBytes);
      const working = memoryBesideReader(workingMemory(memory, threads > 1 ? threads : 0), setup.rules);
      const budget = budgetFor(working / threads, inputBytes && inputBytes / threads);
      const recordWriter = goal.top ? undefined : writer;
      const team = new ExactTeam({ ...setup, budget }, threads, recordWriter, job);
      try {
        const { rules } = setup;
        if (reference !== undefined) await team.read({ sources: sources.slice(own.length), rules, job }, true);
        await team.read({ sources: sources.slice(0, own.length), rules, job, ...recordWriter?.reading }, false);
        const totals = await team.finish();
        const top = mostFrequent(
          totals.flatMap((each) => each.top),
          goal.top ?? 0
        );
        if (writer) await writeRanked(top, writer);
        await writer?.flush();
        const sum = (name: 'distinct' | 'repeated' | 'selected'): number =>
          totals.reduce((total, each) => total + each[name], 0);
        return {
          lines: team.keys,
          distinct: sum('distinct'),
          repeated: sum('repeated'),
          selected: sum('selected'),
          top,
        };
      } finally {
        await team.stop();
      }
    }
  );
}

async function runCounting(inputs: Inputs, options: DuplicatesOptions, minCount: number): Promise<DuplicatesResult> {
  const job = new Job(options, ['output', 'count', ...EXACT_OPTIONS]);
  const { count = false } = options;
  const withCounts = checkBoolean('count', count);
  const goal: Goal =
    minCount === 1 && !withCounts ? { selection: SELECT_NEW } : { selection: SELECT_NONE, minCount, withCounts };
  const { lines, distinct, repeated } = await runExact(job, goal, options, inputs);
  return { lines, distinct, repeated };
}

async function runComparing(a: Inputs, b: Inputs, options: CompareOptions, goal: Goal): Promise<CompareResult> {
  const job = new Job(options, ['output', ...EXACT_OPTIONS]);
  for (const side of [a, b])
    if (side === undefined || [side].flat().length === 0)
      throw typeError('each of the two inputs', 'a path, a stream or a list of them', side);
  const { lines, selected } = await runExact(job, goal, options, a, b);
  return { lines, selected };
}

/**
 * Writes one copy of each repeated line, in order of first appearance.
 *
 * @example
 * const { repeated } = await findDuplicates('big.txt', { output: process.stdout, count: true });
 */
export function findDuplicates(inputs: Inputs, options: DuplicatesOptions = {}): Promise<DuplicatesResult> {
  return runCounting(inputs, options, 2);
}

/**
 * Writes one copy of each line, in order of first appearance. Lines are written as they arrive, unless `count` is set
 * or the distinct lines outgrow `memory`.
 *
 * @example
 * await uniqueLines('users.csv', { csv: 'email', output: process.stdout });
 */
export function uniqueLines(inputs: Inputs, options: DuplicatesOptions = {}): Promise<DuplicatesResult> {
  return runCounting(inputs, options, 1);
}

/**
 * Finds the most frequent keys, with ties in byte order, and writes each as `count<TAB>key`.
 * @example
 * const { top } = await topLines('access.log', { field: 1, n: 3 });
 */
export async function topLines(inputs: Inputs, options: TopOptions = {}): Promise<TopResult> {
  const job = new Job(options, ['output', 'n', ...EXACT_OPTIONS]);
  const { n = DEFAULT_TOP } = options;
  const goal: Goal = { selection: SELECT_NONE, top: checkInteger('n', n, 1, MAX_TOP) };
  const { lines, distinct, repeated, top } = await runExact(job, goal, options, inputs);
  return { lines, distinct, repeated, top: top.map(({ key, count }) => ({ key: fromByteString(key), count })) };
}

/**
 * The exact number of different keys.
 * @example
 * const users = await countDistinct('events.jsonl.gz', { json: 'user.id' });
 */
export async function countDistinct(inputs: Inputs, options: ExactOptions = {}): Promise<number> {
  return (await runExact(new Job(options, EXACT_OPTIONS), { selection: SELECT_NONE }, options, inputs)).distinct;
}

/**
 * Writes the lines of `a` whose keys are in `b`: each key once, in the order of `a`. It reads `b` first.
 *
 * @example
 * await intersectLines('signups.txt', 'customers.txt', { output: process.stdout });
 */
export function intersectLines(a: Inputs, b: Inputs, options: CompareOptions = {}): Promise<CompareResult> {
  return runComparing(a, b, options, { selection: SELECT_SHARED });
}

/**
 * Writes the lines of `a` whose keys are not in `b`: each key once, in the order of `a`. It reads `b` first.
 *
 * @example
 * await subtractLines('users.csv', 'unsubscribed.csv', { csv: 'email', output: process.stdout });
 */
export function subtractLines(a: Inputs, b: Inputs, options: CompareOptions = {}): Promise<CompareResult> {
  return runComparing(a, b, options, { selection: SELECT_NEW });
}
