// The one reader of every job that takes text. This half runs in the main thread, and makes chunks.
// The other half, `KeyScanner`, finds and hashes the keys of a chunk in any thread.
import { UTF8_ONLY } from '../../kernel/abi/memory-map';
import { splitText } from '../../kernel/keys/spans';
import { Source, totalBytes } from '../io/input';
import { Job, KIB, MIB } from '../io/job';
import { CsvHeader, CsvParser } from './csv';
import { loadRowReader } from './csv-rows';
import { DEFAULT_CHUNK_BYTES, FrameWriter, RecordParser, toByteString } from './frames';
import type { KeyRules } from './key-options';
import { Keys, KeyScanner, Seed } from './key-scanner';
import { LineCounter, scanning } from './line-counter';
import { hostsKeys, jsonKeys, LineParser } from './line-records';
import { checkIsPlainList } from './plain-list';
import { readText } from './text';

/** Parsing makes strings. With small chunks they are short-lived, which costs the garbage collector little. */
const PARSED_CHUNK_BYTES = 48 * KIB;

/** How much parsing still makes the heap grow, even with such small chunks. */
const PARSER_BYTES = 64 * MIB;

function isParsed({ form }: KeyRules): boolean {
  return form !== 'line' && form !== 'field';
}

/** What is left of a job's working memory after the reader's share. */
export function memoryBesideReader(memory: number, rules: KeyRules): number {
  return isParsed(rules) ? Math.max(memory - PARSER_BYTES, Math.floor(memory / 2)) : memory;
}

/** Whole records of one input. The bytes are valid only until the next chunk is asked for. */
export interface Chunk {
  readonly bytes: Uint8Array;
  /** Must be given the result of scanning the bytes. All the chunks of one input have the same counter. */
  readonly counter: LineCounter;
}

export interface Reading {
  readonly sources: readonly Source[];
  readonly rules: KeyRules;
  readonly job: Job;
  /** Whether the caller prints records. If not, only the keys of CSV, JSON and hosts files are passed on. */
  readonly keepsRecords?: boolean;
  /** Called with the first CSV header, before any record. */
  readonly onHeader?: (header: Uint8Array) => void;
}

async function parserFor(name: string, rules: KeyRules, onHeader: (header: CsvHeader) => void): Promise<RecordParser> {
  const comment = rules.comment && toByteString(rules.comment);
  if (rules.form === 'csv') return new CsvParser(name, rules, await loadRowReader(comment), onHeader);
  return new LineParser(name, comment, rules.form === 'json' ? jsonKeys(rules.json as string) : hostsKeys);
}

async function* parsed(
  text: AsyncIterable<Buffer>,
  parser: RecordParser,
  frames: FrameWriter,
  check: (lines: Buffer) => void
): AsyncGenerator<Buffer, void, undefined> {
  for await (const lines of text) {
    check(lines);
    parser.parse(lines.toString('latin1').replace(/\r\n?/g, '\n'), frames);
    yield* frames.take();
  }
  parser.finish?.(frames);
  yield* frames.take();
}

/** The records of the sources in chunks, each of one record or of at most `chunkBytes`. */
export async function* readChunks(reading: Reading, chunkBytes = DEFAULT_CHUNK_BYTES): AsyncGenerator<Chunk> {
  const { sources, rules, job, keepsRecords = false, onHeader } = reading;
  let first: { name: string; columns: string } | undefined;
  const passHeader = (name: string, { text, columns }: CsvHeader): void => {
    if (!first) onHeader?.(Buffer.from(text, 'latin1'));
    first ??= { name, columns };
    if (keepsRecords && columns !== first.columns) {
      throw new RangeError(
        `${name}: its columns or its delimiter differ from those of ${first.name}, so their records cannot be written under one header`
      );
    }
  };
  job.begin('reading', totalBytes(sources));
  for (const source of sources) {
    const { name } = source;
    const counter = new LineCounter(name);
    let chunks = readText(source, rules, job, isParsed(rules) ? PARSED_CHUNK_BYTES : chunkBytes);
    if (isParsed(rules)) {
      const check = (lines: Buffer): void => {
        if (rules.mode & UTF8_ONLY) counter.pass(scanning(rules.encoding, () => splitText(lines, rules.mode)));
      };
      chunks = parsed(
        chunks,
        await parserFor(name, rules, (header) => passHeader(name, header)),
        new FrameWriter(chunkBytes, keepsRecords),
        check
      );
    }
    let isChecked = !rules.refusesRecords;
    for await (const bytes of chunks) {
      if (!isChecked) isChecked = checkIsPlainList(name, bytes, rules.comment);
      yield { bytes, counter };
    }
  }
}

/**
 * The keys of the sources, read and hashed in this thread, a chunk at a time. Each is valid only until the next is
 * asked for. A filter's keys are hashed with `[seed, 0]`.
 */
export async function* readKeys(reading: Reading, seed: Seed): AsyncGenerator<Keys> {
  const scanner = new KeyScanner(reading.rules, seed, DEFAULT_CHUNK_BYTES);
  for await (const { bytes, counter } of readChunks(reading)) {
    const keys = scanner.scan(bytes);
    counter.pass(keys);
    yield keys;
  }
}
