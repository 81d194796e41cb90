// What one thread does for a static filter. It takes a group of adjacent shards, deals their hashes from the spools
// into a pile for each, and then builds and writes one shard after another.
import { FuseShape, splitterOf } from '../../filters/fuse/shape';
import { FusePlan, shardCapacity } from '../../filters/fuse/sizing';
import { bytesOf, pageCountOf } from '../../format/pages';
import { ShardSolver, solverBytes } from '../../kernel/fuse/solver';
import { HashSet } from '../../kernel/hashing/hash-set';
import { FilterOutput, writePages } from '../filter-file/filter-writer';
import { Block, blocksOf, Pile, PileDealer, readBlock } from '../io/piles';
import { HASH_BYTES, SpoolPlan } from './build-plan';
import { deal } from './hash-spool';

/** The answer for a shard that cannot be built with the shape's salt. */
export const UNSOLVED = -1;

/** From one task of a build to the next, only the salt may change. */
export interface GroupPlan {
  readonly shape: FuseShape;
  /** How many shards a group has. The last may have fewer. */
  readonly groupShards: number;
}

export type ShardTask = { plan: GroupPlan } & (
  | { kind: 'deal'; firstShard: number; blocks: Block[] }
  /** A group's shards come in order, after its last 'deal'. The answer is the number of set bits, or UNSOLVED. */
  | { kind: 'write'; shard: number; output: FilterOutput }
);

/** The least power of two that gives a set room for a shard's hashes. */
function setBytes(shape: FusePlan): number {
  return 2 ** Math.ceil(Math.log2(2 * HASH_BYTES * shardCapacity(shape)));
}

/** About the memory that a writer takes, without its buffers. */
export function writerBytes(shape: FusePlan): number {
  return setBytes(shape) + solverBytes(shape, shardCapacity(shape));
}

export class ShardWriter {
  private readonly dealer: PileDealer;
  private readonly set: HashSet;
  private readonly solver: ShardSolver;
  private readonly block: Int32Array;
  /** One for each shard of the group that was last dealt. */
  private piles: Pile[] | undefined;

  constructor({ bufferBytes, tempDir }: SpoolPlan, { shape, groupShards }: GroupPlan) {
    this.dealer = new PileDealer(groupShards, bufferBytes, tempDir);
    this.set = new HashSet(setBytes(shape));
    this.solver = new ShardSolver(shape, shardCapacity(shape));
    this.block = new Int32Array(bufferBytes / 4);
  }

  perform(task: ShardTask): number {
    const { shape, groupShards } = task.plan;
    if (task.kind === 'deal') {
      for (const block of task.blocks)
        deal(this.block, this.read(block), this.dealer, splitterOf(shape), task.firstShard);
      return 0;
    }
    const { solver, set } = this;
    if (!this.gather(this.pileOf(task.shard % groupShards)) || !solver.solve(set.size, shape.salt)) return UNSOLVED;
    writePages(task.output, task.shard * pageCountOf(solver.shard.length), solver.shard);
    return solver.countSetBits();
  }

  close(): void {
    this.dealer.close();
  }

  /** Returns the number of hashes in the block. */
  private read(block: Block): number {
    readBlock(block, bytesOf(this.block));
    return block.length / HASH_BYTES;
  }

  private pileOf(indexInGroup: number): Pile {
    if (indexInGroup === 0) {
      if (this.piles) this.dealer.release();
      this.piles = this.dealer.take();
    }
    return (this.piles as Pile[])[indexInGroup];
  }

  /** Gives the solver the pile's distinct hashes. Returns false if there are more than a shard holds. */
  private gather(pile: Pile): boolean {
    const { set, solver } = this;
    set.reset(solver.capacity);
    for (const block of blocksOf(pile)) {
      if (set.addAll(this.block, this.read(block)) > 0 || set.size > solver.capacity) return false;
    }
    set.list(solver.hashes);
    return true;
  }
}
