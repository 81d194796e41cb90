// Puts a set of shards into a folder, replacing all earlier ones. Text has no signature, so shards are recognised by
// their names. No other file is touched.
import { BigIntStats, createReadStream, mkdirSync, openSync, readdirSync, renameSync, rmSync } from 'fs';
import { basename, dirname, join } from 'path';
import { checkPath, systemError, writeAt } from './files';
import { checkNotInput, Input, Source } from './input';
import { Job } from './job';
import { Destination, destinationOf, fileDestination, inheritAccess, replaceFile } from './output';
import { syncFolder, withSyncedFile } from './output';
import { inTurn } from './queue';
import { notReplaced } from './replaceable';
import { isShardName, shardName } from './shard-names';
import { sweep, withTemporaryPath } from './temporary';

/** This many files are synced together, which the disk can commit in one go. */
const SYNCS_AT_ONCE = 16;

/** What a folder holds under the names of shards. */
type Shards = Map<string, Destination>;

/** Writes every shard into `temporary`, and returns the number of lines. */
type WriteShards = (sources: Source[], temporary: string) => Promise<number>;

function earlierShards(folder: Destination, sources: readonly Source[], job: Job): Shards {
  const names = folder.stats ? readdirSync(folder.path).filter(isShardName) : [];
  return new Map(
    names.map((name) => {
      const shard = fileDestination(join(folder.name, name));
      checkNotInput(shard.name, shard.stats, sources);
      if (basename(shard.path) !== name && !job.force) {
        throw notReplaced(shard.name, 'it is a link to a file of another name');
      }
      return [name, shard];
    })
  );
}

/** Makes a folder and those above it, and waits until the disk has them. */
async function makeFolders(path: string): Promise<void> {
  const first = mkdirSync(path, { recursive: true });
  for (let made = path; first && made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

async function syncShards(temporary: string, names: readonly string[], earlier: Shards, job: Job): Promise<void> {
  const sync = async (name: string, stats: BigIntStats | undefined): Promise<void> =>
    withSyncedFile(openSync(join(temporary, name), 'r+'), (fd) => stats && inheritAccess(fd, stats));
  for (let first = 0; first < names.length; first += SYNCS_AT_ONCE) {
    await Promise.all(names.slice(first, first + SYNCS_AT_ONCE).map((name) => sync(name, earlier.get(name)?.stats)));
    await job.advance(0);
  }
}

/** A link may lead to another disk, where a rename cannot reach. */
function copyThroughLink(from: string, link: Destination): Promise<void> {
  return replaceFile(link, new Job({ force: true }, ['force']), async (file) => {
    let position = 0;
    for await (const piece of createReadStream(from)) {
      writeAt(file, piece, position);
      position += piece.length;
    }
  });
}

async function replaceShards(from: string, to: string, names: readonly string[], earlier: Shards): Promise<void> {
  const moved: string[] = [];
  for (const name of names) {
    const shard = earlier.get(name);
    if (shard && shard.path !== join(to, name)) await copyThroughLink(join(from, name), shard);
    else moved.push(name);
  }
  // There is no `await` in these steps, so no signal handler can end the process while old and new shards are mixed.
  for (const name of moved) renameSync(join(from, name), join(to, name));
  // A shard that stayed from an earlier, larger split would repeat lines.
  const written = new Set(names);
  for (const name of earlier.keys()) if (!written.has(name)) rmSync(join(to, name), { force: true });
}

async function fillFolder(
  folder: Destination,
  sources: Source[],
  shards: number,
  job: Job,
  write: WriteShards
): Promise<number> {
  const { name, path, stats } = folder;
  const earlier = earlierShards(folder, sources, job);
  const names = Array.from({ length: shards }, (_, shard) => shardName(shard));
  // A new folder appears whole, by one rename in the folder above it.
  const home = stats ? path : dirname(path);
  await makeFolders(home);
  for (const each of [path, dirname(path)]) await sweep(each);
  const lines = await withTemporaryPath(home, async (temporary) => {
    // The earlier shards may be private, and the new ones get their permissions only at the end.
    mkdirSync(temporary, stats ? 0o700 : 0o777);
    const count = await write(sources, temporary);
    if (count === 0 && !job.force && Array.from(earlier.values()).some((shard) => shard.stats?.size)) {
      throw notReplaced(name, 'the input has no lines');
    }
    await syncShards(temporary, names, earlier, job);
    if (!stats) await syncFolder(temporary);
    job.checkAborted();
    if (stats) await replaceShards(temporary, path, names, earlier);
    else renameSync(temporary, path);
    return count;
  });
  await syncFolder(home);
  return lines;
}

/** Does a job that writes shards, in its turn, and returns the number of lines. See `inTurn` for when to call this. */
export function withShardFolder(
  job: Job,
  { inputs, folder, shards }: { inputs: Input | readonly Input[]; folder: string; shards: number },
  write: WriteShards
): Promise<number> {
  return inTurn(
    job,
    { reads: inputs, writes: join(checkPath('output', folder), shardName(0)) },
    async ({ sources }) => {
      const destination = destinationOf(folder);
      if (destination.stats && !destination.stats.isDirectory()) throw new Error(`${folder}: is not a directory`);
      return fillFolder(destination, sources, shards, job, write).catch((error) => {
        throw systemError(folder, error);
      });
    }
  );
}
