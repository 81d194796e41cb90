import { viewOf } from '../../format/header';
import { TRIM } from '../../kernel/abi/memory-map';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { keyEnd, keyStart } from '../../kernel/js/lines';
import { hashLines, LineRun } from '../../kernel/keys/lines';
import { hashSpans, splitText } from '../../kernel/keys/spans';
import { allocateBytes, wordsOf } from '../io/copy';
import { FieldFinder, startsWith } from './fields';
import { LENGTH_BYTES, MAX_FRAME_KEYS } from './frames';
import type { KeyRules } from './key-options';
import { LineFault, Scanned, scanning } from './line-counter';

export type Seed = readonly [low: number, high: number];

/** Where keys and their records lie in a text, and their hashes. The keys of one record follow each other. */
export interface KeyColumns {
  /** XXH64, as a low and a high word for each key. */
  readonly hashes: Int32Array;
  readonly keyStarts: Int32Array;
  readonly keyEnds: Int32Array;
  readonly recordStarts: Int32Array;
  readonly recordEnds: Int32Array;
}

/** The keys of one chunk. Only the first `count` entries of each column are in use. */
export interface Keys extends KeyColumns, Scanned {
  readonly text: Uint8Array;
  readonly count: number;
}

/** The most keys in a chunk or a batch of that size: a key and its ending take two bytes. */
export function maxKeysIn(bytes: number): number {
  return Math.max(Math.ceil(bytes / 2), MAX_FRAME_KEYS);
}

/** Columns for `keys` keys. They take memory only as far as they are filled. A whole line is its own record. */
export function keyColumns(keys: number, hasRecords: boolean, allocate = allocateBytes): KeyColumns {
  const words = (length = keys): Int32Array => wordsOf(allocate(4 * length));
  const [keyStarts, keyEnds] = [words(), words()];
  const [recordStarts, recordEnds] = hasRecords ? [words(), words()] : [keyStarts, keyEnds];
  return { hashes: words(2 * keys), keyStarts, keyEnds, recordStarts, recordEnds };
}

/** Finds and hashes the keys in the chunks that `readChunks` makes. */
export class KeyScanner {
  readonly columns: KeyColumns;
  private readonly hasher = xxh64Hasher();
  private readonly comment: Uint8Array | undefined;
  private readonly fields: FieldFinder | undefined;
  private count = 0;

  /** `room` is the most bytes in a chunk of several records, or else the columns to fill. */
  constructor(private readonly rules: KeyRules, private readonly seed: Seed, room: number | KeyColumns) {
    const { comment, field, delimiter } = rules;
    this.comment = comment === undefined ? undefined : Buffer.from(comment);
    this.fields = field === undefined ? undefined : new FieldFinder(field, delimiter);
    this.columns = typeof room === 'number' ? keyColumns(maxKeysIn(room), rules.form !== 'line') : room;
  }

  /** Refills the columns. The caller must pass the result to the chunk's counter, which throws at a fault. */
  scan(text: Uint8Array): Keys {
    this.count = 0;
    const scanned = scanning(this.rules.encoding, () => this.findAndHash(text));
    return { ...this.columns, ...scanned, text, count: scanned.fault ? 0 : this.count };
  }

  private findAndHash(text: Uint8Array): number {
    const { hasher, rules, columns } = this;
    const [low, high] = [this.seed[0] | 0, this.seed[1] | 0];
    if (rules.form === 'line' && !this.comment) {
      return hashLines(hasher, text, rules.mode, low, high, (count, _line, offset, run) =>
        this.addLines(count, offset, run)
      );
    }
    const view = viewOf(text);
    let lines = 0;
    if (rules.form === 'line' || rules.form === 'field') {
      // Trimming a line would shift its fields if tabs separate them.
      const mode = this.fields ? rules.mode & ~TRIM : rules.mode;
      lines = splitText(text, mode, (count, firstLine, offset, run) =>
        this.pickKeys(text, view, count, firstLine, offset, run)
      );
    } else {
      this.addFrames(view);
    }
    hashSpans(hasher, text, columns.keyStarts, columns.keyEnds, this.count, low, high, columns.hashes);
    return lines;
  }

  private addLines(count: number, offset: number, { hashes, starts, ends }: LineRun): void {
    const { keyStarts, keyEnds } = this.columns;
    const first = this.count;
    this.columns.hashes.set(hashes.subarray(0, 2 * count), 2 * first);
    for (let i = 0; i < count; i++) {
      keyStarts[first + i] = offset + starts[i];
      keyEnds[first + i] = offset + ends[i];
    }
    this.count += count;
  }

  private pickKeys(
    text: Uint8Array,
    view: DataView,
    count: number,
    firstLine: number,
    offset: number,
    run: LineRun
  ): void {
    const { comment, fields, rules } = this;
    const { starts, ends } = run;
    for (let i = 0; i < count; i++) {
      const start = offset + starts[i];
      const end = offset + ends[i];
      const firstWord = keyStart(text, start, end, TRIM);
      if (comment && startsWith(text, firstWord, end, comment)) continue;
      if (!fields) {
        this.addKey(start, end, start, end);
      } else if (fields.find(view, text, start, end)) {
        const last = rules.mode & TRIM ? keyEnd(text, fields.start, fields.end, TRIM) : fields.end;
        const first = keyStart(text, fields.start, last, rules.mode);
        if (first < last) this.addKey(first, last, start, end);
      } else if (firstWord < end) {
        throw new LineFault(firstLine + run.lineNumbers[i] + 1, `has no field ${rules.field}`);
      }
    }
  }

  private addFrames(frames: DataView): void {
    for (let at = 0, recordStart = 0, recordEnd = 0; at < frames.byteLength; ) {
      const length = frames.getInt32(at, true);
      at += LENGTH_BYTES;
      if (length < 0) {
        recordStart = at;
        recordEnd = at += ~length;
      } else {
        this.addKey(at, at + length, recordStart, recordEnd);
        at += length;
      }
    }
  }

  private addKey(start: number, end: number, recordStart: number, recordEnd: number): void {
    const { columns } = this;
    const key = this.count++;
    columns.keyStarts[key] = start;
    columns.keyEnds[key] = end;
    columns.recordStarts[key] = recordStart;
    columns.recordEnds[key] = recordEnd;
  }
}
