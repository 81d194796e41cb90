// The bytes of a job's inputs: files and streams, compressed or not.
import { fstatSync, promises, Stats, statSync } from 'fs';
import { pipeline, Readable } from 'stream';
import { createGunzip } from 'zlib';
import { checkBytes, rangeError, typeError } from '../../check';
import { checkPath, onFile } from './files';
import { inBackground, Job, MIB } from './job';

/** A path, or a stream such as `process.stdin`. A generator may refill one buffer for every piece. */
export type Input = string | AsyncIterable<Uint8Array | string>;

/** Pieces are at most this long. Each is valid only until the next is asked for. */
export const PIECE_BYTES = MIB;

export const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);

export interface Source {
  readonly input: Input;
  /** What errors call it. */
  readonly name: string;
  /** Known for a path and for standard input. */
  readonly stats: Stats | undefined;
}

function sourceOf(input: Input): Source {
  if (typeof input === 'string') {
    return { input, name: checkPath('input', input), stats: onFile(input, () => statSync(input)) };
  }
  if (!(Symbol.asyncIterator in Object(input))) throw typeError('input', 'a path or a stream', input);
  const { fd, path } = input as { fd?: number; path?: unknown };
  if (fd === 0) return { input, name: 'standard input', stats: fstatSync(fd) };
  if (typeof path !== 'string') return { input, name: 'the input', stats: undefined };
  return { input, name: path, stats: statSync(path, { throwIfNoEntry: false }) };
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
  const total = sources.reduce((sum, { stats }) => sum + (stats?.isFile() ? stats.size : NaN), 0);
  return Number.isNaN(total) ? undefined : total;
}

/** Refuses an output that is one of the sources, under whatever name. */
export function checkNotInput(name: string, output: Stats | undefined, sources: readonly Source[]): void {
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

/** The bytes of a source as they are stored. */
export async function* storedPieces({ input, stats }: Source, job: Job): AsyncGenerator<Buffer> {
  const stream = typeof input === 'string' ? filePieces(input, stats?.isFile() ?? false) : input;
  const pieces = stream[Symbol.asyncIterator]();
  try {
    for (let next; !(next = await job.waitFor(pieces.next())).done; ) {
      const { value } = next;
      const bytes = typeof value === 'string' ? Buffer.from(value) : checkBytes('a piece of the input', value);
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        const piece = Buffer.from(bytes.buffer, bytes.byteOffset + at, Math.min(PIECE_BYTES, bytes.length - at));
        yield piece;
        await job.advance(piece.length);
      }
    }
  } finally {
    // A stream that is still waiting for data closes only when some comes.
    const closed = inBackground(Promise.resolve(pieces.return?.()));
    if (typeof input === 'string' && stats?.isFile()) await closed;
  }
}

function isGzip(start: Uint8Array): boolean {
  return GZIP_MAGIC.equals(start.subarray(0, GZIP_MAGIC.length));
}

async function* copies(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield first;
  for await (const piece of rest) yield Buffer.from(piece);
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
      const compressed = Readable.from(copies(start, pieces), { objectMode: false });
      // The last stream of a pipeline throws the error of any.
      yield* pipeline(compressed, createGunzip({ chunkSize: PIECE_BYTES / 4 }), () => undefined);
    } else {
      yield start;
      yield* pieces;
    }
  } finally {
    inBackground(pieces.return(undefined));
  }
}
