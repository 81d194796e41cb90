// Parsers pass keys on in *frames*, since a key need not be a substring of its record. A frame is the record and then
// its keys, each preceded by its length. The record's length is stored as `~length`, to tell it from a key's.
import { isBlank } from '../../kernel/js/lines';
import { KIB, MIB } from '../io/job';
import { MAX_LINE_BYTES } from './text';

export const LENGTH_BYTES = 4;
export const MAX_FRAME_KEYS = 4096;
/** No chunk, of lines or of frames, is longer. */
export const MAX_CHUNK_BYTES = 2 * MAX_LINE_BYTES + 64 * KIB;
export const DEFAULT_CHUNK_BYTES = MIB;

/** Gathers frames into chunks. All of its strings have one character for each byte. */
export class FrameWriter {
  private readonly chunks: Buffer[] = [];
  private parts: string[] = [];
  private length = 0;

  /** Without `keepsRecords` every record is written as empty. */
  constructor(private readonly chunkBytes: number, private readonly keepsRecords: boolean) {}

  /** Adds a record with its keys. Empty keys are skipped. */
  add(record: string, keys: readonly string[]): void {
    let frame = '';
    for (const key of keys) if (key !== '') frame += lengthText(key.length) + key;
    if (frame === '') return;
    frame = (this.keepsRecords ? lengthText(~record.length) + record : lengthText(~0)) + frame;
    if (this.length + frame.length > this.chunkBytes) this.finishChunk();
    this.parts.push(frame);
    this.length += frame.length;
  }

  /** All the frames that were added since the last call. */
  take(): Buffer[] {
    this.finishChunk();
    return this.chunks.splice(0);
  }

  private finishChunk(): void {
    if (this.length > 0) this.chunks.push(Buffer.from(this.parts.join(''), 'latin1'));
    this.parts = [];
    this.length = 0;
  }
}

function lengthText(length: number): string {
  return String.fromCharCode(length & 255, (length >> 8) & 255, (length >> 16) & 255, length >>> 24);
}

/** The UTF-8 of a string, with one character for each byte. */
export function toByteString(text: string): string {
  return /[\x80-\uffff]/.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function fromByteString(bytes: string): string {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

/** Drops spaces and tabs only. `trim` would also take the bytes A0 and 85, which are parts of UTF-8 characters. */
export function trimBlanks(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && isBlank(text.charCodeAt(start))) start++;
  while (start < end && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Finds the keys in one input. */
export interface RecordParser {
  /** Takes the next whole lines, which end in LF and have one character for each byte. */
  parse(text: string, frames: FrameWriter): void;
  /** Comes after the last lines. */
  finish?(frames: FrameWriter): void;
}
