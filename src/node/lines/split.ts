import { appendFileSync } from 'fs';
import { join } from 'path';
import { checkInteger, checkSeed } from '../../check';
import { viewOf } from '../../format/header';
import { SHARD_SEED_HIGH, shardOfHash } from '../../hashes/shard';
import { Buckets } from '../io/buckets';
import { defaultLineMemory } from './exact-jobs';
import type { Input } from '../io/input';
import { checkMemory, clamp, GIB, Job, JobOptions, KIB, MemoryOptions, workingMemory } from '../io/job';
import { withShardFolder } from '../io/shard-folder';
import { shardName } from '../io/shard-names';
import { exactKeyRules, KEY_OPTIONS, KeyOptions } from '../text/key-options';
import type { Keys } from '../text/key-scanner';
import { isAmbiguousStart } from '../text/not-text';
import { readKeys } from '../text/records';

export const MAX_SHARDS = 100_000;

/** The options of `splitLines`. */
export interface SplitOptions extends JobOptions, KeyOptions, MemoryOptions {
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

/** Appends lines to the shards. No file is kept open, so there may be more than a process may open. */
class ShardWriter {
  lines = 0;
  /** A CSV header with its ending, which begins every shard. */
  header = Buffer.alloc(0);
  private readonly buckets: Buckets;
  private readonly begun: Uint8Array;

  constructor(private readonly folder: string, shards: number, memory: number) {
    const blockBytes = clamp(Math.min(memory, GIB) / shards, 64, 256 * KIB);
    this.buckets = new Buckets(shards, blockBytes, (shard, block) => this.append(shard, block));
    this.begun = new Uint8Array(shards);
  }

  deal({ text, count, hashes, recordStarts, recordEnds }: Keys): void {
    const { buckets } = this;
    const view = viewOf(text);
    // A line of a hosts file goes to the shard of each of its names, but to none twice.
    const taken = new Set<number>();
    for (let i = 0; i < count; i++) {
      const shard = shardOfHash(hashes[2 * i], hashes[2 * i + 1], buckets.count);
      const start = recordStarts[i];
      if (taken.size === 0 || !taken.has(shard)) {
        buckets.addLine(shard, view, start, recordEnds[i] - start);
        this.lines++;
      }
      if (i + 1 < count && recordStarts[i + 1] === start) taken.add(shard);
      else if (taken.size > 0) taken.clear();
    }
  }

  finish(shard: number): void {
    this.buckets.flush(shard);
    if (!this.begun[shard]) this.append(shard, Buffer.alloc(0));
  }

  private append(shard: number, block: Uint8Array): void {
    const path = join(this.folder, shardName(shard));
    const bytes = this.begun[shard] ? block : Buffer.concat([this.header, block]);
    // Begin with an empty line if the first line could be mistaken for a byte order mark or the like. Readers skip it.
    if (!this.begun[shard] && isAmbiguousStart(bytes)) appendFileSync(path, '\n');
    appendFileSync(path, bytes);
    this.begun[shard] = 1;
  }
}

/**
 * Splits lines among the files `shard-00000.txt`, `shard-00001.txt`… of a folder. Each goes to number `shardOf(key,
 * shards, seed)`, so equal keys share a file. Earlier shards in the folder are replaced, and nothing else is.
 *
 * @example
 * const { files } = await splitLines('big.txt', 'shards', { shards: 16 });
 */
export async function splitLines(
  inputs: Input | readonly Input[],
  folder: string,
  options: SplitOptions
): Promise<SplitResult> {
  const job = new Job(options, ['shards', 'seed', 'memory', 'force', ...KEY_OPTIONS]);
  const { shards, seed = 0, memory = defaultLineMemory() } = options;
  checkInteger('shards', shards, 1, MAX_SHARDS);
  checkSeed(seed);
  checkMemory(memory);
  const rules = exactKeyRules(options);
  const lines = await withShardFolder(job, { inputs, folder, shards }, async (sources, temporary) => {
    const writer = new ShardWriter(temporary, shards, workingMemory(memory));
    const onHeader = (header: Uint8Array): void => void (writer.header = Buffer.concat([header, Buffer.from('\n')]));
    const reading = { sources, rules, job, keepsRecords: true, onHeader };
    for await (const keys of readKeys(reading, [seed, SHARD_SEED_HIGH])) writer.deal(keys);
    for (let shard = 0; shard < shards; shard++) {
      writer.finish(shard);
      await job.advance(0);
    }
    return writer.lines;
  });
  return { lines, files: Array.from({ length: shards }, (_, shard) => join(folder, shardName(shard))) };
}
