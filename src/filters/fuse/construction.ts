// Builds a binary fuse filter from hashes that are all in memory.
import { ShardSolver } from '../../kernel/fuse/solver';
import { HashSet } from '../../kernel/hashing/hash-set';
import { HashSplitter } from '../../kernel/hashing/hash-splitter';
import type { Backend } from '../../kernel/interfaces';
import { Store } from '../../kernel/probing/store';
import { FuseShape, splitterOf, storePlanOfFuse } from './shape';
import { countShards, planFuse, shardCapacity } from './sizing';

/** Repeats are looked for among about this many hashes at a time, so that the table stays in the cache. */
const GROUP_HASHES = 16_000;
/** The bytes of table for each hash in a group. A fuller table would have longer searches. */
const TABLE_BYTES_PER_HASH = 64;
const MAX_TABLE_BYTES = 2 ** 26;

/** A counting sort of `hashes` into `sorted`. Returns a view of each part. */
function sortByPart(hashes: Int32Array, splitter: HashSplitter, sorted: Int32Array): Int32Array[] {
  const next = new Int32Array(splitter.parts);
  for (let i = 0; i < hashes.length; i += 2) next[splitter.partOf(hashes[i], hashes[i + 1])] += 2;
  let end = 0;
  const parts = Array.from(next, (length, part) => sorted.subarray((next[part] = end), (end += length)));
  for (let i = 0; i < hashes.length; i += 2) {
    const low = hashes[i];
    const high = hashes[i + 1];
    const at = (next[splitter.partOf(low, high)] += 2);
    sorted[at - 2] = low;
    sorted[at - 1] = high;
  }
  return parts;
}

/**
 * Moves one copy of each hash to the front, and returns them divided into `shards` shards, as for the salt 0.
 * `spare` is as long as `hashes`, and is overwritten.
 */
function dropRepeats(hashes: Int32Array, shards: number, spare: Int32Array): Int32Array[] {
  const groupsEach = Math.ceil(hashes.length / 2 / shards / GROUP_HASHES) || 1;
  const groups = sortByPart(hashes, HashSplitter.salted(shards * groupsEach, 0), spare);
  const largest = groups.reduce((most, { length }) => Math.max(most, length / 2), 0);
  const set = new HashSet(Math.min(TABLE_BYTES_PER_HASH * largest, MAX_TABLE_BYTES));
  let end = 0;
  return Array.from({ length: shards }, (_, shard) => {
    const start = end;
    for (const group of groups.slice(shard * groupsEach, (shard + 1) * groupsEach)) {
      // Hashes that did not fit differ from all that the set holds, so they are handled in another round.
      for (let left = group.length / 2; left > 0; end += 2 * set.size) {
        set.reset(left);
        left = set.addAll(group, left);
        if (2 * set.size === group.length) hashes.set(group, end);
        else set.list(hashes.subarray(end));
      }
    }
    return hashes.subarray(start, end);
  });
}

function solveShards(shards: Int32Array[], shape: FuseShape, backend: Backend): Store | undefined {
  const capacity = shardCapacity(shape);
  if (shards.some(({ length }) => length > 2 * capacity)) return undefined;
  const solver = new ShardSolver(shape, capacity, backend);
  const store = new Store(storePlanOfFuse(shape), backend);
  const { length } = solver.shard;
  for (const [index, hashes] of shards.entries()) {
    solver.hashes.set(hashes);
    if (!solver.solve(hashes.length / 2, shape.salt)) return undefined;
    store.bytesAt(index * length, length).set(solver.shard);
  }
  return store;
}

/** `hashes` has a low and a high word for each key, and is overwritten. */
export function construct(hashes: Int32Array, errorRate: number, seed: number, backend: Backend): [FuseShape, Store] {
  const spare = new Int32Array(hashes.length);
  // Unless there are many repeats, the filter has this many shards, and the hashes need no second sorting.
  const guessed = dropRepeats(hashes, countShards(hashes.length / 2), spare);
  const distinct = hashes.subarray(
    0,
    guessed.reduce((sum, { length }) => sum + length, 0)
  );
  const plan = planFuse(distinct.length / 2, errorRate);
  for (let salt = 0; ; salt++) {
    const shape = { ...plan, seed, salt };
    const shards =
      salt === 0 && plan.shards === guessed.length ? guessed : sortByPart(distinct, splitterOf(shape), spare);
    const store = solveShards(shards, shape, backend);
    if (store) return [shape, store];
  }
}
