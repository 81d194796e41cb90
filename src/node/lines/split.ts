import { appendFileSync } from 'fs';
import { join } from 'path';
import { checkInteger, checkSeed } from '../../check';
import { viewOf } from '../../format/header';
import { SHARD_SEED_HIGH, shardOfHash } from '../../hashes/shard';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { hashLines } from '../../kernel/keys/lines';
import { Buckets } from '../io/buckets';
import { DEFAULT_LINE_MEMORY } from './duplicates';
import type { Input } from '../io/input';
import { checkMemory, clamp, GIB, halfOfMemory, Job, JobOptions, KIB, MemoryOptions, workingMemory } from '../io/job';
import { withShardFolder } from '../io/shard-folder';
import { shardName } from '../io/shard-names';
import { isAmbiguousStart, readText } from '../text/text';

export const MAX_SHARDS = 100_000;

/** The options of `splitLines`. */
export interface SplitOptions extends JobOptions, MemoryOptions {
  /** How many files to write, up to 100,000. */
  shards: number;
  /** The seed of `shardOf`. The default is 0. */
  seed?: number;
  /** Lets an input without lines replace shards that have some. */
  force?: boolean;
}

/** What `splitLines` wrote. */
export interface SplitResult {
  /** How many lines were written. Empty ones are not. */
  lines: number;
  /** The path of each shard, in order. */
  files: string[];
}

/** Buckets that each append to a file. None is kept open, so there may be more than a process may open. */
function shardBuckets(folder: string, shards: number, memory: number, begun: Uint8Array): Buckets {
  return new Buckets(shards, clamp(Math.min(memory, GIB) / shards, 64, 256 * KIB), (shard, block) => {
    const path = join(folder, shardName(shard));
    // An empty line is no line, and keeps the first real one from passing for a byte order mark or the like.
    if (!begun[shard] && isAmbiguousStart(block)) appendFileSync(path, '\n');
    appendFileSync(path, block);
    begun[shard] = 1;
  });
}

function dealLines(chunk: Uint8Array, seed: number, buckets: Buckets): number {
  const hasher = xxh64Hasher();
  const { hashes, starts, ends } = hasher.scratch;
  const text = viewOf(chunk);
  let lines = 0;
  hashLines(hasher, chunk, false, seed | 0, SHARD_SEED_HIGH, (count, _line, offset) => {
    for (let i = 0; i < count; i++) {
      const shard = shardOfHash(hashes[2 * i], hashes[2 * i + 1], buckets.count);
      buckets.addLine(shard, text, offset + starts[i], ends[i] - starts[i]);
    }
    lines += count;
  });
  return lines;
}

/**
 * Deals lines into the files `shard-00000.txt`, `shard-00001.txt`… of a folder, each into number
 * `shardOf(line, shards, seed)`. They replace the shards that the folder has, and nothing else in it.
 */
export async function splitLines(
  inputs: Input | readonly Input[],
  folder: string,
  options: SplitOptions
): Promise<SplitResult> {
  const job = new Job(options, ['shards', 'seed', 'memory', 'force']);
  const { shards, seed = 0, memory = Math.min(DEFAULT_LINE_MEMORY, halfOfMemory()) } = options;
  checkInteger('shards', shards, 1, MAX_SHARDS);
  checkSeed(seed);
  checkMemory(memory);
  const lines = await withShardFolder(job, { inputs, folder, shards }, async (sources, temporary) => {
    const begun = new Uint8Array(shards);
    const buckets = shardBuckets(temporary, shards, workingMemory(memory), begun);
    let count = 0;
    for await (const chunk of readText(sources, job)) count += dealLines(chunk, seed, buckets);
    for (let shard = 0; shard < shards; shard++) {
      buckets.flush(shard);
      if (!begun[shard]) appendFileSync(join(temporary, shardName(shard)), '');
      await job.advance(0);
    }
    return count;
  });
  return { lines, files: Array.from({ length: shards }, (_, shard) => join(folder, shardName(shard))) };
}
