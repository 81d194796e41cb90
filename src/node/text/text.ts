// Cuts inputs at their line ends, and refuses text that would be misread.
import { MAGIC } from '../../format/header';
import { keyEnd, LF } from '../../kernel/js/lines';
import { withoutBom } from '../../kernel/keys/lines';
import { bytesOf, fileError } from '../io/files';
import { GZIP_MAGIC, PIECE_BYTES, plainPieces, Source, totalBytes } from '../io/input';
import { Job, MIB } from '../io/job';

export const CR = 0x0d;
export const MAX_LINE_BYTES = 4 * MIB;
/** The longest chunk is one such line with its CRLF. */
export const MAX_CHUNK_BYTES = MAX_LINE_BYTES + 2;
/** A key takes two bytes or more, and a chunk of several lines is about a piece at most. */
export const MAX_CHUNK_KEYS = PIECE_BYTES / 2 + 2;

const LINE_FEED = Buffer.from([LF]);

const BOM = Buffer.from('\ufeff');

const latin1 = (bytes: string): Buffer => Buffer.from(bytes, 'latin1');

/** Files that are easily given by mistake, and whose lines would be nonsense: where each has its signature, and advice. */
const NOT_TEXT: [at: number, signature: Uint8Array, advice: string][] = [
  [0, latin1('PK\x03\x04'), 'a zip archive; pipe it through unzip -p'],
  [0, latin1('\xfd7zXZ\0'), 'xz data; pipe it through xzcat'],
  [4, latin1('1AY&SY'), 'bzip2 data; pipe it through bzcat'],
  [0, latin1('\x28\xb5\x2f\xfd'), 'zstd data; pipe it through zstdcat'],
  [0, latin1('7z\xbc\xaf'), 'a 7z archive; pipe it through 7z x -so'],
  [0, GZIP_MAGIC, 'gzip inside gzip; pipe it through zcat'],
  [256, latin1('\0ustar'), 'a tar archive; pipe it through tar -xO'],
  [0, bytesOf(Int32Array.of(MAGIC)), 'a saved filter; filters are combined by merge'],
];

function adviceIfNotText(start: Uint8Array): string | undefined {
  return NOT_TEXT.find(([at, signature]) => signature.every((byte, i) => start[at + i] === byte))?.[2];
}

/** By its byte order mark, or by two Latin letters that each come with a zero byte. */
function isUtf16([a, b, c, d]: Uint8Array): boolean {
  if ((a === 0xff && b === 0xfe) || (a === 0xfe && b === 0xff)) return true;
  return (a > 0 && b === 0 && c > 0 && d === 0) || (a === 0 && b > 0 && c === 0 && d > 0);
}

/** Whether the text is one line with a CR inside it, as is any whose lines end in CR alone. */
function isOneLineWithCR(text: Uint8Array): boolean {
  const end = text.indexOf(LF);
  if (end < 0) return text.includes(CR);
  return end === text.length - 1 && text.subarray(0, keyEnd(text, 0, end, false)).includes(CR);
}

/** Whether a file that began with these lines would be read as anything but them. */
export function isAmbiguousStart(lines: Uint8Array): boolean {
  return (
    adviceIfNotText(lines) !== undefined ||
    isUtf16(lines) ||
    withoutBom(lines).length < lines.length ||
    isOneLineWithCR(lines)
  );
}

function loneCRError(name: string): Error {
  return new RangeError(`${name}: its lines end in CR alone; convert them to LF or CRLF (tr '\\r' '\\n')`);
}

function checkIsText(name: string, start: Uint8Array): void {
  const advice = adviceIfNotText(start);
  if (advice) throw new RangeError(`${name}: this is not text but ${advice}`);
  if (isUtf16(start)) throw new RangeError(`${name}: the text is UTF-16; convert it to UTF-8 (iconv -f UTF-16)`);
}

/** Passes on the whole lines of each piece where they lie, and joins only a line that spans pieces. */
async function* wholeLines(name: string, pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const spanning = Buffer.allocUnsafe(MAX_CHUNK_BYTES + PIECE_BYTES);
  let length = 0;
  let position = 0;
  const append = (bytes: Buffer): Buffer => {
    length += bytes.copy(spanning, length);
    const line = spanning.subarray(0, length);
    if (keyEnd(line, 0, line[length - 1] === LF ? length - 1 : length, false) <= MAX_LINE_BYTES) return line;
    if (position === 0 && isOneLineWithCR(line)) throw loneCRError(name);
    throw new RangeError(`${name}: the line at byte ${position} is longer than the limit of 4 MiB`);
  };

  for await (const piece of pieces) {
    const end = piece.lastIndexOf(LF) + 1;
    const start = length > 0 ? piece.indexOf(LF) + 1 : 0;
    if (start > 0) {
      yield append(piece.subarray(0, start));
      position += length;
      length = 0;
    }
    if (start < end) yield piece.subarray(start, end);
    position += end - start;
    append(piece.subarray(end));
  }
  if (length > 0) yield append(LINE_FEED);
}

/** Files joined by `cat` bring a byte order mark each. Made into blanks, these go when the line is trimmed. */
function withInnerBomsBlanked(lines: Uint8Array): Uint8Array {
  const text = Buffer.from(lines.buffer, lines.byteOffset, lines.length);
  let blanked: Buffer | undefined;
  for (let at = text.indexOf(BOM); at >= 0; at = text.indexOf(BOM, at + 1)) {
    if (at === 0 || text[at - 1] === LF) (blanked ??= Buffer.from(text)).fill(' ', at, at + BOM.length);
  }
  return blanked ?? lines;
}

async function* chunksOf(source: Source, job: Job): AsyncGenerator<Uint8Array> {
  const { name } = source;
  let first = true;
  // A first line with a CR inside is an ordinary line if another follows.
  let doubtful: Uint8Array | undefined;
  for await (const chunk of wholeLines(name, plainPieces(source, job))) {
    if (doubtful) yield doubtful;
    if (first) checkIsText(name, chunk);
    const lines = first ? withoutBom(chunk) : chunk;
    doubtful = first && isOneLineWithCR(lines) ? Buffer.from(lines) : undefined;
    first = false;
    if (!doubtful) yield lines;
  }
  if (doubtful) throw loneCRError(name);
}

/**
 * The text of the sources in chunks of whole lines, without byte order marks. Each chunk ends with a
 * line feed, and is valid only until the next is asked for. `trimmed` says that the caller trims each line.
 */
export async function* readText(sources: readonly Source[], job: Job, trimmed = false): AsyncGenerator<Uint8Array> {
  job.begin('reading', totalBytes(sources));
  for (const source of sources) {
    try {
      for await (const lines of chunksOf(source, job)) yield trimmed ? withInnerBomsBlanked(lines) : lines;
    } catch (error) {
      throw fileError(source.name, error);
    }
  }
}
