// Makes the jobs of this thread use each path in the order of their calls. A job that writes a path waits for
// all earlier jobs on it, and one that reads it waits for the earlier writers. A job joins the queues of all
// its paths in one step and waits only for earlier jobs, so no two can wait for each other.
import { AsyncLocalStorage } from 'async_hooks';
import { basename, dirname, join } from 'path';
import { Readable } from 'stream';
import { orUndefined, realPath } from './files';
import { Input, Source, sourcesOf } from './input';
import type { Job } from './job';
import { isShardName, shardName } from './shard-names';

/** What a job reads and writes. Only paths have queues. */
export interface Uses {
  readonly reads?: Input | readonly Input[];
  readonly writes?: string;
}

export interface Turn {
  /** The inputs that the job reads, as they are now that its turn has come. */
  readonly sources: Source[];
  /** Lets later writers go ahead, once the job has opened an input. A replaced file stays readable while open. */
  release(input: Input): void;
}

interface Queue {
  /** `writersDone` settles when every writer so far has left, and `allDone` when every job so far has. */
  writersDone: Promise<void>;
  allDone: Promise<void>;
  length: number;
}

type Queues = Map<string, Queue>;

/** A job's place in one queue. */
interface Ticket {
  readonly ready: Promise<void> | undefined;
  leave(): void;
}

const queues: Queues = new Map();

/**
 * A generator that feeds a job may itself start a job on that job's output, say to load the old filter. The two would
 * deadlock. So jobs that are started inside a writer get separate queues for its output.
 */
const enclosingWriter = new AsyncLocalStorage<{ readonly key: string; queues: Queues }>();
let enclosingWriters = 0;

/** The key of a path's queue. It is the same for every spelling of the path, even where file names ignore case. */
function keyOf(name: string): string {
  const path = orUndefined(() => realPath(name)) ?? name;
  // The shards of a folder are replaced together, so they share a queue.
  return (isShardName(basename(path)) ? join(dirname(path), shardName(0)) : path).toLowerCase();
}

function takeTicket(key: string, writes: boolean): Ticket {
  const writer = enclosingWriter.getStore();
  const table = writer?.key === key ? writer.queues : queues;
  const queue = table.get(key) ?? { writersDone: Promise.resolve(), allDone: Promise.resolve(), length: 0 };
  const ready = queue.length++ === 0 ? undefined : writes ? queue.allDone : queue.writersDone;
  table.set(key, queue);
  let leave!: () => void;
  const left = new Promise<void>((resolve) => (leave = resolve));
  left.then(() => --queue.length === 0 && table.delete(key));
  queue.allDone = queue.allDone.then(() => left);
  if (writes) queue.writersDone = queue.allDone;
  return { ready, leave };
}

async function asEnclosingWriter<T>(key: string, work: () => Promise<T>): Promise<T> {
  const writer = { key, queues: new Map() };
  enclosingWriters++;
  try {
    return await enclosingWriter.run(writer, work);
  } finally {
    writer.queues = queues;
    // AsyncLocalStorage slows every promise in the process, so turn it off when it is not needed.
    if (--enclosingWriters === 0) enclosingWriter.disable();
  }
}

/** Whether it is standard input or the stream of a file. */
function isOnDescriptor(input: unknown): boolean {
  return 'fd' in Object(input);
}

/**
 * Keeps a stream intact until the job reads it. Without listeners, Node discards the output of a child process that has
 * exited, and an error on the stream ends this process.
 */
function holdStream(stream: Readable, job: Job): void {
  const listener = (): void => undefined;
  stream.on('error', listener);
  // Listening starts the reading, and standard input would then keep the process from ending.
  if (isOnDescriptor(stream)) return;
  stream.on('readable', listener);
  job.atEnd(() => stream.off('readable', listener));
}

/**
 * Does a job's work when its turn comes on all of its paths, and then ends the job. Call it before the job's
 * first `await`, and look at the files only inside `work`, since an earlier job may still have to write them.
 */
export async function inTurn<T>(job: Job, uses: Uses, work: (turn: Turn) => Promise<T>): Promise<T> {
  // A copy, as the caller may reuse its array before the turn comes.
  const inputs = ('reads' in uses ? [uses.reads].flat() : []) as Input[];
  const { writes } = uses;
  const output = writes === undefined ? undefined : keyOf(writes);
  const tickets = new Map<unknown, Ticket>(output === undefined ? [] : [[job, takeTicket(output, true)]]);
  for (const input of new Set(inputs)) {
    if (input instanceof Readable) holdStream(input, job);
    const key = typeof input === 'string' ? keyOf(input) : undefined;
    if (key !== undefined && key !== output) tickets.set(input, takeTicket(key, false));
  }
  try {
    const earlier = Array.from(tickets.values()).flatMap(({ ready }) => ready ?? []);
    if (earlier.length > 0) await job.waitFor(Promise.all(earlier));
    const sources = 'reads' in uses ? sourcesOf(inputs) : [];
    const start = (): Promise<T> => work({ sources, release: (input) => tickets.get(input)?.leave() });
    const runsCallersCode = inputs.some((input) => typeof input !== 'string' && !isOnDescriptor(input));
    return await (output !== undefined && runsCallersCode ? asEnclosingWriter(output, start) : start());
  } finally {
    for (const ticket of tickets.values()) ticket.leave();
    job.end();
  }
}
