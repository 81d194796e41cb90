// Decompresses gzip to its last byte. Node's own stream treats a zero after a member as the end of the data, and
// silently drops the rest. But tapes and block devices pad each member with zeros.
import { createGunzip } from 'zlib';
import { KIB } from './job';

export const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);

const OUTPUT_PIECE_BYTES = 256 * KIB;

export function isGzip(start: Uint8Array): boolean {
  return GZIP_MAGIC.equals(start.subarray(0, GZIP_MAGIC.length));
}

/** Yields the members that follow each other without padding. Returns the rest of the piece in which they end. */
async function* adjoiningMembers(
  first: Buffer,
  pieces: AsyncIterator<Buffer>
): AsyncGenerator<Buffer, Buffer, undefined> {
  const gunzip = createGunzip({ chunkSize: OUTPUT_PIECE_BYTES });
  let piece = first;
  let bytesBeforePiece = 0;
  const unread = (): Buffer => piece.subarray(gunzip.bytesWritten - bytesBeforePiece);
  const feed = async (): Promise<void> => {
    for (;;) {
      // A piece is valid only until the next is asked for, so wait until zlib is done with it.
      await new Promise((resolve) => gunzip.write(piece, resolve));
      if (gunzip.destroyed || unread().length > 0) return;
      const next = await pieces.next();
      if (next.done) return void gunzip.end();
      bytesBeforePiece += piece.length;
      piece = next.value;
    }
  };
  feed().catch((error) => gunzip.destroy(error));
  yield* gunzip;
  return unread();
}

/** `first` is the first piece of the compressed data, and `pieces` gives the others. */
export async function* gunzipped(
  first: Buffer,
  pieces: AsyncIterator<Buffer>
): AsyncGenerator<Buffer, void, undefined> {
  for (let piece = first; ; ) {
    const start = piece.findIndex((byte) => byte !== 0);
    if (start >= 0) {
      piece = yield* adjoiningMembers(piece.subarray(start), pieces);
    } else {
      const next = await pieces.next();
      if (next.done) return;
      piece = next.value;
    }
  }
}
