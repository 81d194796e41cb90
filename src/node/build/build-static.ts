// Turns the spooled hashes of a build into the file of a binary fuse filter. Shards do not depend on each other or on
// the order of their hashes, so the bytes are the same whichever thread builds each.
import { headerOfFuse, FuseShape } from '../../filters/fuse/shape';
import { byteLengthOfFuse } from '../../filters/fuse/sizing';
import { shardBytesOf } from '../../kernel/fuse/shard';
import { statsOf } from '../filter-file/filter-info';
import { beginFilter, FilterOutput, finishFilter } from '../filter-file/filter-writer';
import type { OpenFile } from '../io/files';
import { clamp, Job, MIB } from '../io/job';
import { blocksOf, Pile, pileBytes, stepsOf } from '../io/piles';
import type { BuildResult } from './build';
import { HASH_BYTES } from './build-plan';
import type { BuildTeam, BuildThread } from './build-team';
import { SPOOL_SALT } from './hash-spool';
import { GroupPlan, ShardTask, UNSOLVED, writerBytes } from './shard-writer';

/**
 * A group of shards should span this many piles. The piles at its two ends are also read for the neighbouring groups,
 * and this keeps that waste small.
 */
const PILES_PER_GROUP = 8;
/** More would leave each shard too small a share of the dealer's buffer. */
const MAX_GROUP_SHARDS = 256;
/** Between steps of this size the job reports progress and can be stopped. */
const DEAL_STEP_BYTES = 4 * MIB;
/** Of the working memory. The rest is for the spools and the buffers. */
const WRITERS_SHARE = 0.7;

/** One try at writing every shard, with one salt. */
class Attempt {
  setBits = 0;
  failed = false;
  private nextShard = 0;

  constructor(
    private readonly plan: GroupPlan,
    private readonly spooled: Pile[],
    private readonly output: FilterOutput,
    private readonly job: Job
  ) {}

  /** Has the thread build one group of shards after another, until none is left. */
  async employ(thread: BuildThread): Promise<void> {
    const { plan, output, job } = this;
    const perform = async (step: ShardTask): Promise<number> => (await thread.perform({ kind: 'shards', step })).value;
    while (this.nextShard < plan.shape.shards && !this.failed) {
      const firstShard = this.nextShard;
      const end = (this.nextShard = Math.min(plan.shape.shards, firstShard + plan.groupShards));
      for (const [blocks] of stepsOf(blocksOf(this.hashesOf(firstShard, end)), DEAL_STEP_BYTES)) {
        await perform({ kind: 'deal', plan, firstShard, blocks });
        await job.advance(0);
      }
      // Write the first shard even after a failure, because that step empties the thread's dealer.
      for (let shard = firstShard; shard < end && (shard === firstShard || !this.failed); shard++) {
        const answer = await perform({ kind: 'write', plan, shard, output });
        if (answer === UNSOLVED) this.failed = true;
        else this.setBits += answer;
        await job.advance(shardBytesOf(plan.shape));
      }
    }
  }

  /** The piles of the spool that may have hashes of these shards, as one. */
  private hashesOf(firstShard: number, end: number): Pile {
    const { spooled } = this;
    const { shards, salt } = this.plan.shape;
    if (salt !== SPOOL_SALT) return spooled.flat();
    const pileAt = (shard: number): number => (shard * spooled.length) / shards;
    return spooled.slice(Math.floor(pileAt(firstShard)), Math.ceil(pileAt(end))).flat();
  }
}

/** Call this after `team.spoolText`. It stops the team. `memory` is the working memory of all its threads. */
export async function writeStatic(
  team: BuildTeam,
  unsalted: Omit<FuseShape, 'salt'>,
  memory: number,
  file: OpenFile,
  job: Job
): Promise<BuildResult> {
  const { spooled } = team;
  const { shards, size } = unsalted;
  const bytes = byteLengthOfFuse(unsalted);
  const threads = team.threads.slice(0, clamp((WRITERS_SHARE * memory) / writerBytes(unsalted), 1, shards));
  const wanted = Math.ceil((PILES_PER_GROUP * shards) / spooled.length);
  const groupShards = clamp(Math.min(wanted, shards / threads.length), 1, MAX_GROUP_SHARDS);
  try {
    for (let salt = 0; ; salt++) {
      const shape = { ...unsalted, salt };
      const output = beginFilter(file, headerOfFuse(shape), bytes);
      const attempt = new Attempt({ shape, groupShards }, spooled, output, job);
      job.begin('writing', bytes);
      await Promise.all(threads.map((thread) => attempt.employ(thread)));
      if (attempt.failed) continue;
      const keys = pileBytes(spooled.flat()) / HASH_BYTES;
      return { ...statsOf(finishFilter(output), [attempt.setBits]), keys, capacity: size };
    }
  } finally {
    // The caller closes the file next, and the system may reuse its descriptor, so no thread may still be writing.
    await team.stop();
  }
}
