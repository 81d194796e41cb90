// The bytes of a job's inputs: files and streams, compressed or not.
import { BigIntStats, constants, fstatSync, openSync, promises, statSync } from 'fs';
import { Socket } from 'net';
import { checkBytes, rangeError, typeError } from '../../check';
import { checkPath, onFile, statIfAny } from './files';
import { GZIP_MAGIC, gunzipped, isGzip } from './gzip';
import { inBackground, Job, KIB, MIB } from './job';

/** A path, or a stream such as `process.stdin`. A generator may refill one buffer for every piece. */
export type Input = string | AsyncIterable<Uint8Array | string>;

/** Pieces are at most this long. Each is valid only until the next is asked for. */
export const PIECE_BYTES = MIB;

/** Shorter pieces are joined, up to `JOINED_BYTES`. */
const SMALL_PIECE_BYTES = 4 * KIB;
const JOINED_BYTES = 64 * KIB;

export interface Source {
  readonly input: Input;
  /** What errors call it. */
  readonly name: string;
  /** Known for a path and for standard input. */
  readonly stats: BigIntStats | undefined;
}

function sourceOf(input: Input): Source {
  if (typeof input === 'string') {
    return { input, name: checkPath('input', input), stats: onFile(input, () => statSync(input, { bigint: true })) };
  }
  if (!(Symbol.asyncIterator in Object(input))) throw typeError('input', 'a path or a stream', input);
  const { fd, path } = input as { fd?: number; path?: unknown };
  if (fd === 0) return { input, name: 'standard input', stats: fstatSync(fd, { bigint: true }) };
  if (typeof path !== 'string') return { input, name: 'the input', stats: undefined };
  return { input, name: path, stats: statIfAny(path) };
}

/** Finds every input before any is read, so that a misspelt last one fails at once. */
export function sourcesOf(inputs: Input | readonly Input[]): Source[] {
  const sources = (Array.isArray(inputs) ? inputs : [inputs]).map(sourceOf);
  if (sources.length === 0) throw rangeError('the number of inputs', 'at least 1', 0);
  const folder = sources.find(({ stats }) => stats?.isDirectory());
  if (folder) throw Object.assign(new Error(`${folder.name}: is a directory`), { code: 'EISDIR' });
  return sources;
}

/** The size of the sources as stored, if all are files. */
export function totalBytes(sources: readonly Source[]): number | undefined {
  const total = sources.reduce((sum, { stats }) => sum + (stats?.isFile() ? Number(stats.size) : NaN), 0);
  return Number.isNaN(total) ? undefined : total;
}

/** Refuses an output that is one of the sources, under whatever name. */
export function checkNotInput(name: string, output: BigIntStats | undefined, sources: readonly Source[]): void {
  const same = output?.isFile() && sources.find(({ stats }) => stats?.ino === output.ino && stats.dev === output.dev);
  if (same) throw new Error(`${name}: the output would overwrite the input (${same.name})`);
}

/** Fills one buffer while the caller works on the other. A pipe is not read ahead, as that could wait for ever. */
async function* filePieces(path: string, readAhead: boolean): AsyncGenerator<Uint8Array> {
  const file = await promises.open(path, 'r');
  const buffers = [Buffer.allocUnsafe(PIECE_BYTES), Buffer.allocUnsafe(PIECE_BYTES)];
  const read = async (buffer: Buffer): Promise<Buffer> =>
    buffer.subarray(0, (await file.read(buffer, 0, buffer.length, null)).bytesRead);
  try {
    for (let turn = 0, ahead: Promise<Buffer> | undefined; ; turn ^= 1) {
      const piece: Buffer = await (ahead ?? read(buffers[turn]));
      if (piece.length === 0) return;
      if (readAhead) ahead = inBackground(read(buffers[turn ^ 1]));
      yield piece;
    }
  } finally {
    await file.close();
  }
}

/**
 * A pipe that is read as a file blocks one of Node's threads until data comes, and even `process.exit` waits for that.
 * So a named pipe is read as a socket, which blocks nothing. Only Linux reliably reports its end that way.
 */
function pathPieces(path: string, stats: BigIntStats | undefined, job: Job): AsyncIterable<Uint8Array> {
  if (!stats?.isFIFO() || process.platform !== 'linux') return filePieces(path, stats?.isFile() ?? false);
  const pipe = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  job.atEnd(() => pipe.destroy());
  return pipe;
}

function bytesOfPiece(piece: Uint8Array | string): Uint8Array {
  return typeof piece === 'string' ? Buffer.from(piece) : checkBytes('a piece of the input', piece);
}

/**
 * Joins small pieces. Each piece costs a job dozens of promises, and a generator may yield one for every line. When the
 * input pauses, what is joined so far is passed on, since somebody may be waiting for its answer.
 */
async function* withSmallJoined(pieces: AsyncIterator<Uint8Array | string>, job: Job): AsyncGenerator<Uint8Array> {
  const joined = Buffer.allocUnsafe(JOINED_BYTES);
  let length = 0;
  let pause: Promise<void> | undefined;
  const take = (): Uint8Array => {
    const bytes = joined.subarray(0, length);
    length = 0;
    return bytes;
  };
  for (;;) {
    const coming = pieces.next();
    const prompt = length > 0 && (await Promise.race([coming, pause]));
    if (length > 0 && (!prompt || prompt.done)) yield take();
    const next = prompt || (await job.waitFor(coming));
    if (next.done) return;
    const bytes = bytesOfPiece(next.value);
    const small = bytes.length < SMALL_PIECE_BYTES;
    if (length > 0 && (!small || length + bytes.length > JOINED_BYTES)) yield take();
    if (small) {
      if (length === 0) pause = new Promise((resolve) => setImmediate(resolve));
      joined.set(bytes, length);
      length += bytes.length;
    } else {
      yield bytes;
    }
  }
}

/** The bytes of a source as they are stored. */
export async function* storedPieces({ input, stats }: Source, job: Job): AsyncGenerator<Buffer> {
  const stream = typeof input === 'string' ? pathPieces(input, stats, job) : input;
  const pieces = stream[Symbol.asyncIterator]();
  try {
    for await (const bytes of withSmallJoined(pieces, job)) {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        const piece = Buffer.from(bytes.buffer, bytes.byteOffset + at, Math.min(PIECE_BYTES, bytes.length - at));
        yield piece;
        await job.advance(piece.length);
      }
    }
  } finally {
    // Wait only for a regular file to close. A stream that is waiting for data closes only when some comes.
    const closed = inBackground(Promise.resolve(pieces.return?.()));
    if (typeof input === 'string' && stats?.isFile()) await closed;
  }
}

/** The bytes of a source, decompressed if they are gzip. */
export async function* plainPieces(source: Source, job: Job): AsyncGenerator<Buffer, void, undefined> {
  const pieces = storedPieces(source, job);
  try {
    let start = Buffer.alloc(0);
    for (let next; start.length < GZIP_MAGIC.length && !start.includes('\n') && !(next = await pieces.next()).done; ) {
      start = Buffer.concat([start, next.value]);
    }
    if (isGzip(start)) {
      yield* gunzipped(start, pieces);
    } else {
      yield start;
      yield* pieces;
    }
  } finally {
    inBackground(pieces.return(undefined));
  }
}
