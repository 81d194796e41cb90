import { dirname } from 'path';
import { checkFuseRate, planFuse } from '../../filters/fuse/sizing';
import { planGeometry } from '../../filters/plan';
import { headerFieldsOf } from '../../filters/saved-shape';
import { byteLengthOf, estimateErrorRate, estimateSize, Shape, shapeOf } from '../../filters/shape';
import { checkBoolean, checkSeed } from '../../check';
import type { LineOptions } from '../../kernel/keys/lines';
import { batchBytes, planParts, planSpool } from './build-plan';
import { writeStatic } from './build-static';
import { BuildTeam } from './build-team';
import { checkPath } from '../io/files';
import { FilterStats, statsOf } from '../filter-file/filter-info';
import { beginFilter, finishFilter } from '../filter-file/filter-writer';
import { isEmptyFilter } from '../filter-file/inspecting';
import { Input, Source, totalBytes } from '../io/input';
import {
  checkMemory,
  GIB,
  halfOfMemory,
  Job,
  JobOptions,
  MemoryOptions,
  ReplaceOptions,
  workingMemory,
} from '../io/job';
import { Destination, replaceFile, withOutput } from '../io/output';
import { notReplaced } from '../io/replaceable';
import type { TempOptions } from '../io/spill';
import { countThreads } from '../io/threads';
import { FILTER_KEY_OPTIONS, filterKeyRules, KeyOptions } from '../text/key-options';
import { memoryBesideReader } from '../text/records';

/** Lower than the default in memory: files hold long lists, where 1% would be a great many false positives. */
export const DEFAULT_FILE_ERROR_RATE = 1e-4;

/** The options of `buildFilter`. */
export interface BuildOptions extends JobOptions, MemoryOptions, KeyOptions, LineOptions, ReplaceOptions, TempOptions {
  /** How many distinct keys the filter is to hold. The default is the number of those in the input. */
  capacity?: number;
  /** The highest allowed rate of false positives when it holds that many. The default is 0.0001. */
  errorRate?: number;
  /** An integer from 0 to 2^32 − 1. The default is 0. */
  seed?: number;
  /** From 1 to 64. With 1, no worker is started. The default suits the cores, the memory and the input. */
  threads?: number;
  /** Writes a `BinaryFuseFilter`, which is smaller but can never be added to. It takes no `capacity`. */
  static?: boolean;
}

/** The filter that `buildFilter` wrote. */
export interface BuildResult extends FilterStats {
  /** How many keys were read, repeats included. */
  keys: number;
  /** How many keys it was sized for. */
  capacity: number;
}

/**
 * More lines than the capacity are fine if they are repeats. So the set bits decide whether the filter is overfilled.
 */
function checkNotOverfilled(shape: Shape, setBits: number, keys: number, capacity: number, errorRate: number): void {
  if (keys <= capacity || estimateErrorRate(shape, setBits) <= errorRate) return;
  const distinct = estimateSize(shape, setBits);
  const repeats = setBits < 0.99 * shape.bits && distinct < 0.9 * keys ? ` (about ${distinct} distinct)` : '';
  throw new RangeError(
    `the input has ${keys} keys${repeats}, too many for capacity ${capacity}: ` +
      `a capacity of ${keys} would do, or leave it out to have them counted`
  );
}

/** Checks what a static filter needs of the options, before any input is read. */
function isStatic({ static: wanted = false, capacity }: BuildOptions, errorRate: number): boolean {
  if (!checkBoolean('static', wanted)) return false;
  if (capacity !== undefined) throw new TypeError('a static filter is sized for its keys, and takes no capacity');
  checkFuseRate(errorRate);
  return true;
}

/** An empty input is usually a download that failed, and must not wipe out the last good list. */
function checkNothingToLose({ name, path, stats }: Destination): void {
  if (stats?.size && !isEmptyFilter(path)) throw notReplaced(name, 'the input has no keys');
}

/**
 * Builds a filter from the inputs' lines and writes it to a file. The file is byte for byte what `toBytes` gives for
 * those keys.
 *
 * @param inputs Paths or streams of text, which may be gzipped.
 * @param output The path of the filter file. It is replaced only on success.
 * @param options `memory` defaults to 4 GiB or half of what the process may use, whichever is less. `tempDir` defaults
 * to the output's folder.
 * @throws RangeError if the input has too many distinct keys for `capacity`.
 * @example
 * const { keys } = await buildFilter('urls.txt.gz', 'blocklist.bloom', { errorRate: 1e-6 });
 */
export async function buildFilter(
  inputs: Input | readonly Input[],
  output: string,
  options: BuildOptions = {}
): Promise<BuildResult> {
  const job = new Job(options, [
    'capacity',
    'errorRate',
    'seed',
    'memory',
    'threads',
    'static',
    'tempDir',
    'force',
    ...FILTER_KEY_OPTIONS,
  ]);
  // Copy the options: the job may start later, after the caller has changed them.
  const settings = { ...options };
  return withOutput(job, { reads: inputs, writes: output }, (destination, sources) =>
    build(sources, destination, settings, job)
  );
}

async function build(
  sources: Source[],
  destination: Destination,
  options: BuildOptions,
  job: Job
): Promise<BuildResult> {
  const { errorRate = DEFAULT_FILE_ERROR_RATE, seed = 0, memory = Math.min(4 * GIB, halfOfMemory()) } = options;
  const counting = options.capacity === undefined;
  const fused = isStatic(options, errorRate);
  planGeometry(counting ? 1 : (options.capacity as number), errorRate);
  checkMemory(memory);
  const threads = countThreads(options.threads, memory, totalBytes(sources));
  const { tempDir = dirname(destination.path) } = options;
  const rules = filterKeyRules(options);
  const working = memoryBesideReader(workingMemory(memory, threads > 1 ? threads : 0), rules);
  const spool = counting ? planSpool(working, threads, tempDir, !fused, totalBytes(sources)) : undefined;
  const setup = { threads, seed: checkSeed(seed), rules, spool };

  const team = new BuildTeam(setup, batchBytes(working, threads), checkPath('tempDir', tempDir), job);
  try {
    const text = { sources, rules, job };
    if (fused) {
      const plan = planFuse(await team.spoolText(text), errorRate);
      if (plan.size === 0 && !job.force) checkNothingToLose(destination);
      return await replaceFile(destination, job, (file) => writeStatic(team, { ...plan, seed }, working, file, job));
    }
    const capacity = options.capacity ?? Math.max(1, await team.spoolText(text));
    const shape = shapeOf(planGeometry(capacity, errorRate), seed);
    const parts = planParts(shape, working, threads);
    const keys = await team.add(parts, counting ? undefined : text);
    if (keys === 0 && !job.force) checkNothingToLose(destination);
    return await replaceFile(destination, job, async (file) => {
      const output = beginFilter(
        file,
        headerFieldsOf('BloomFilter', shape, { capacity, errorRate }),
        byteLengthOf(shape)
      );
      const setBits = await team.write(parts, output);
      checkNotOverfilled(shape, setBits, keys, capacity, errorRate);
      return { ...statsOf(finishFilter(output), [setBits]), keys, capacity };
    });
  } finally {
    await team.stop();
  }
}
