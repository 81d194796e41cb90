// Turns the bytes of an input into chunks of whole lines.
import { TextDecoder } from 'util';
import { CR_ENDS, TRIM } from '../../kernel/abi/memory-map';
import { CR, endsLine, keyEnd, LF } from '../../kernel/js/lines';
import { withoutBom } from '../../kernel/keys/lines';
import { fileError } from '../io/files';
import { plainPieces, Source } from '../io/input';
import { Job, MIB } from '../io/job';
import type { KeyRules } from './key-options';
import { checkIsText, isOneLineWithCR, loneCRError } from './not-text';

export const MAX_LINE_BYTES = 4 * MIB;

const BOM = Buffer.from('\ufeff');

type Pieces = AsyncIterable<Buffer>;

async function* decoded(name: string, pieces: Pieces, encoding: string): Pieces {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (piece?: Buffer): Buffer => {
    try {
      return Buffer.from(decoder.decode(piece, { stream: piece !== undefined }));
    } catch {
      throw new RangeError(`${name}: the text is not valid ${encoding}; check --encoding`);
    }
  };
  for await (const piece of pieces) yield decode(piece);
  yield decode();
}

/** The offset after the last line ending. A CR as the last byte does not count, as an LF may follow. */
function afterLastLine(piece: Buffer, mode: number): number {
  const end = piece.lastIndexOf(LF) + 1;
  return mode & CR_ENDS ? end + piece.subarray(end, -1).lastIndexOf(CR) + 1 : end;
}

/** Passes on the whole lines of each piece where they lie, and joins only a line that spans pieces. */
async function* wholeLines(name: string, pieces: Pieces, mode: number, chunkBytes: number): Pieces {
  const spanning = Buffer.allocUnsafe(MAX_LINE_BYTES + 2 + chunkBytes);
  let length = 0;
  let position = 0;
  const append = (bytes: Buffer): Buffer => {
    length += bytes.copy(spanning, length);
    const line = spanning.subarray(0, length);
    if (keyEnd(line, 0, line[length - 1] === LF ? length - 1 : length, 0) <= MAX_LINE_BYTES) return line;
    if (position === 0 && !(mode & CR_ENDS) && isOneLineWithCR(line)) throw loneCRError(name);
    throw new RangeError(`${name}: the line at byte ${position} is longer than the limit of 4 MiB`);
  };

  for await (const whole of pieces) {
    for (let at = 0; at < whole.length; at += chunkBytes) {
      const piece = whole.subarray(at, at + chunkBytes);
      const end = afterLastLine(piece, mode);
      const endedByCR = mode & CR_ENDS && spanning[length - 1] === CR && piece[0] !== LF;
      let start = 0;
      if (endedByCR || (length > 0 && end > 0)) {
        while (!endedByCR && !endsLine(piece, start++, mode));
        yield append(piece.subarray(0, start));
        position += length;
        length = 0;
      }
      if (start < end) yield piece.subarray(start, end);
      position += end - start;
      append(piece.subarray(end));
    }
  }
  if (length > 0) yield append(Buffer.of(LF));
}

/** Files joined by `cat` bring a byte order mark each. */
function withoutInnerBoms(lines: Buffer): Buffer {
  const parts = [];
  let from = 0;
  for (let at = lines.indexOf(BOM); at >= 0; at = lines.indexOf(BOM, at + 1)) {
    if (at > 0 && lines[at - 1] !== LF && lines[at - 1] !== CR) continue;
    parts.push(lines.subarray(from, at));
    from = at + BOM.length;
  }
  return from === 0 ? lines : Buffer.concat([...parts, lines.subarray(from)]);
}

/**
 * The text of a source in chunks, each of one line or of at most `chunkBytes`, and valid only until the next is asked
 * for. Whoever splits a chunk checks that it is UTF-8, so that the threads of a job share that work.
 */
export async function* readText(source: Source, rules: KeyRules, job: Job, chunkBytes: number): Pieces {
  const { name } = source;
  const { encoding, decodes, mode } = rules;
  const stored = plainPieces(source, job);
  const pieces = decodes ? decoded(name, stored, encoding as string) : stored;
  let chunks = 0;
  let onlyCRs = false;
  try {
    for await (let lines of wholeLines(name, pieces, mode, chunkBytes)) {
      const isFirst = chunks++ === 0;
      if (isFirst && encoding === undefined) checkIsText(name, lines);
      if (isFirst) lines = lines.subarray(lines.length - withoutBom(lines).length);
      onlyCRs = isFirst && !(mode & CR_ENDS) && isOneLineWithCR(lines);
      yield mode & TRIM || rules.form !== 'line' ? withoutInnerBoms(lines) : lines;
    }
  } catch (error) {
    throw fileError(name, error);
  }
  if (onlyCRs) throw loneCRError(name);
}
