// Saved data as a stream of pieces, for structures too large for one array.
import { checkBytes, isBytes, typeError } from '../check';
import { xxh64Hasher } from '../kernel/hashing/hashers';
import { ByteReader, checkReaches } from './byte-reader';
import { CONTENTS, Saveable } from './codec';
import { PIECE_BYTES } from './pages';
import { PieceCopier, savedPieces } from './save';

/** A header can claim any size, so nothing large is allocated until this share of it has arrived. */
const SHARE_BEFORE_ALLOCATING = 1 / 16;

interface WebStream {
  getReader(): { read(): Promise<{ done: boolean; value?: Uint8Array }>; cancel(): Promise<void> };
}

/** Bytes in pieces of any size: a Node stream, a web stream such as `response.body`, or any iterable. */
export type ByteStream = AsyncIterable<Uint8Array> | Iterable<Uint8Array> | WebStream;

/** A save that is under way. It holds every key that the structure had when it began. */
export interface Saving {
  readonly pieces: Generator<Uint8Array>;
  /** Call this when done. Otherwise the structure will needlessly copy itself the next time keys are removed. */
  release(): void;
}

export function beginSaving(structure: Saveable, copy: PieceCopier): Saving {
  const contents = structure[CONTENTS]();
  const snapshots = contents.sections.map((section) => section.snapshot());
  return {
    pieces: savedPieces(xxh64Hasher(structure.backend), contents, snapshots, copy),
    release: () => snapshots.forEach((snapshot) => snapshot.release()),
  };
}

async function* iterate(stream: ByteStream): AsyncGenerator<unknown, void, undefined> {
  const object = typeof stream === 'object' && !isBytes(stream) ? Object(stream) : {};
  if (Symbol.asyncIterator in object || Symbol.iterator in object) return yield* stream as AsyncIterable<unknown>;
  if (!object.getReader) throw typeError('stream', 'a stream or an iterable of Uint8Array', stream);
  // Browsers cannot iterate their own streams.
  const reader = (stream as WebStream).getReader();
  try {
    for (let next; !(next = await reader.read()).done; ) yield next.value;
  } finally {
    await reader.cancel();
  }
}

/** Cuts a stream's pieces to the lengths asked for. */
export class StreamReader implements ByteReader {
  position = 0;
  private readonly pieces: AsyncGenerator<unknown, void, undefined>;
  /** What is left of the stream's latest piece. The stream may refill it once the next is asked for. */
  private rest = new Uint8Array(0);
  /** Copies of what `expect` read ahead, which come before `rest`. */
  private readonly early: Uint8Array[] = [];

  constructor(stream: ByteStream) {
    this.pieces = iterate(stream);
  }

  async read(bytes: Uint8Array): Promise<void> {
    const { early } = this;
    let filled = 0;
    while (filled < bytes.length && early.length > 0) {
      const taken = early[0].subarray(0, bytes.length - filled);
      bytes.set(taken, filled);
      filled += taken.length;
      if ((early[0] = early[0].subarray(taken.length)).length === 0) early.shift();
    }
    this.position += filled + (await this.fillFromStream(bytes.subarray(filled)));
  }

  async expect(end: number): Promise<void> {
    const enough = this.position + (end - this.position) * SHARE_BEFORE_ALLOCATING;
    let arrived = this.early.reduce((sum, piece) => sum + piece.length, this.position);
    while (arrived + PIECE_BYTES < enough) {
      const piece = new Uint8Array(PIECE_BYTES);
      const filled = await this.fillFromStream(piece);
      arrived += filled;
      if (filled < PIECE_BYTES) checkReaches(arrived, end);
      this.early.push(piece);
    }
  }

  /** Tells the stream that no more is wanted. */
  async close(): Promise<void> {
    await this.pieces.return(undefined);
  }

  /** Returns how much of `bytes` it filled: all of it, unless the stream has ended. */
  private async fillFromStream(bytes: Uint8Array): Promise<number> {
    let filled = 0;
    while (filled < bytes.length) {
      if (this.rest.length === 0) {
        const { done, value } = await this.pieces.next();
        if (done) break;
        this.rest = checkBytes('a piece of the stream', value);
      }
      const taken = this.rest.subarray(0, bytes.length - filled);
      bytes.set(taken, filled);
      filled += taken.length;
      this.rest = this.rest.subarray(taken.length);
    }
    return filled;
  }
}
