// Recognises inputs that are given by mistake, to say what to do with them. Jobs that take any bytes have no other guard.
import { MAGIC } from '../../format/header';
import { CR, keyEnd, LF } from '../../kernel/js/lines';
import { withoutBom } from '../../kernel/keys/lines';
import { bytesOf } from '../../format/pages';
import { GZIP_MAGIC } from '../io/gzip';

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

/** Tells by the byte order mark, or by two Latin letters that each come with a zero byte. */
function utf16Name([a, b, c, d]: Uint8Array): string | undefined {
  if ((a === 0xff && b === 0xfe) || (a > 0 && b === 0 && c > 0 && d === 0)) return 'utf-16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b > 0 && c === 0 && d > 0)) return 'utf-16be';
  return undefined;
}

/** Whether the text is one line with a CR inside it, as is any whose lines end in CR alone. */
export function isOneLineWithCR(text: Uint8Array): boolean {
  const end = text.indexOf(LF);
  if (end < 0) return text.includes(CR);
  return end === text.length - 1 && text.subarray(0, keyEnd(text, 0, end, 0)).includes(CR);
}

/** Whether a file that began with these lines would be read as anything but them. */
export function isAmbiguousStart(lines: Uint8Array): boolean {
  return (
    adviceIfNotText(lines) !== undefined ||
    utf16Name(lines) !== undefined ||
    withoutBom(lines).length < lines.length ||
    isOneLineWithCR(lines)
  );
}

export function loneCRError(name: string): Error {
  return new RangeError(`${name}: its lines end in CR alone; give --encoding utf-8 to have a CR end a line`);
}

export function checkIsText(name: string, start: Uint8Array): void {
  const advice = adviceIfNotText(start);
  if (advice) throw new RangeError(`${name}: this is not text but ${advice}`);
  const utf16 = utf16Name(start);
  if (utf16) throw new RangeError(`${name}: the text is UTF-16 from line 1 on; read it with --encoding ${utf16}`);
}
