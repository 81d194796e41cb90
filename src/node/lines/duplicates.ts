// Finds repeated lines exactly. A pass counts the lines that its table has room for, and deals the
// others into pieces by their hash, so that equal lines meet. Each piece then gets a pass of
// its own, which hashes with a new seed whatever it has to deal out again.
import { tmpdir } from 'os';
import { checkBoolean } from '../../check';
import { viewOf } from '../../format/header';
import { xxh64Hasher } from '../../kernel/hashing/hashers';
import { hashLines } from '../../kernel/keys/lines';
import { RUN } from '../../kernel/abi/memory-map';
import { Buckets, LINE_HEADER_BYTES } from '../io/buckets';
import { checkPath, readAt } from '../io/files';
import { Input, totalBytes } from '../io/input';
import { inTurn } from '../io/queue';
import { checkMemory, clamp, halfOfMemory, Job, JobOptions, KIB, MemoryOptions, MIB, workingMemory } from '../io/job';
import { LineTable, MAX_TABLE_BYTES } from './line-table';
import { LineWriter, OutputOptions } from '../text/line-writer';
import { Spill, TempOptions } from '../io/spill';
import { exactKeyRules } from '../text/key-options';
import { readChunks } from '../text/records';
import { MAX_LINE_BYTES } from '../text/text';

export const DEFAULT_LINE_MEMORY = 256 * MIB;

/** "DUPS". With the seed of `split`, all the lines of a shard would fall into a few pieces. */
const SEED_HIGH = 0x44555053;
const MAX_PIECES = 512;
const FIRST_LINES = 4096;
/** A table that stays in the cache, and still soaks up the lines that make most of a skewed input. */
const SMALL_TABLE_BYTES = 512 * KIB;

/** The options of `findDuplicates`. */
export interface DuplicatesOptions extends JobOptions, MemoryOptions, OutputOptions, TempOptions {
  /** Writes `count<TAB>line` in place of each line. */
  count?: boolean;
}

/** What `findDuplicates` counted. */
export interface DuplicatesResult {
  /** How many lines were read. Empty ones do not count. */
  lines: number;
  /** How many different lines there are. */
  distinct: number;
  /** How many of those come more than once. */
  repeated: number;
}

type Chunks = AsyncIterable<Uint8Array>;

class DuplicateFinder {
  readonly result: DuplicatesResult = { lines: 0, distinct: 0, repeated: 0 };
  readonly table: LineTable;
  private readonly hasher = xxh64Hasher();
  private readonly buckets: Buckets;
  private readonly block = new Uint8Array(LINE_HEADER_BYTES + MAX_LINE_BYTES);
  private readonly blockView = viewOf(this.block);
  private readonly blockHashes = new Int32Array(2 * RUN);
  /** One for each pass that is under way. The last is the one that is being written. */
  private readonly spills: Spill[] = [];

  constructor(
    memory: number,
    private readonly folder: string,
    private readonly job: Job,
    private readonly report: (table: LineTable) => Promise<void> | undefined
  ) {
    const pieces = clamp(memory / 4 / (16 * KIB), 16, MAX_PIECES);
    const blockBytes = clamp(memory / 4 / pieces, 4 * KIB, 64 * KIB);
    this.buckets = new Buckets(pieces, blockBytes, (piece, block) =>
      this.spills[this.spills.length - 1].append(piece, block)
    );
    this.table = new LineTable(clamp(memory - pieces * blockBytes, 16 * KIB, MAX_TABLE_BYTES));
  }

  async pass(chunks: Chunks, tableBytes: number): Promise<void> {
    const { table, buckets, result } = this;
    const spill = new Spill(this.folder);
    const depth = this.spills.push(spill) - 1;
    try {
      // Pieces are much alike, so the last one tells how large an index the next will need.
      table.reset(tableBytes, depth === 0 ? FIRST_LINES : table.size);
      for await (const chunk of chunks) {
        if (depth === 0) this.countText(chunk);
        else this.countBlock(chunk.length, depth);
      }
      buckets.flushAll();
      result.distinct += table.size;
      result.repeated += table.repeated;
      await this.report(table);
      if (spill.bytes === 0) return;
      if (depth === 0) this.job.begin('comparing', spill.bytes);
      for (let piece = 0; piece < buckets.count; piece++) {
        await this.pass(this.readPiece(spill, piece, depth), table.maxBytes);
      }
    } finally {
      this.spills.pop();
      spill.close();
    }
  }

  private countText(chunk: Uint8Array): void {
    const text = viewOf(chunk);
    hashLines(this.hasher, chunk, 0, 0, SEED_HIGH, (count, _line, offset) => this.countRun(text, offset, count));
  }

  private countRun(text: DataView, offset: number, count: number): void {
    const { table } = this;
    const { hashes, starts, ends } = this.hasher.scratch;
    table.prefetch(hashes, count);
    for (let i = 0; i < count; i++) {
      const start = offset + starts[i];
      const length = ends[i] - starts[i];
      if (!table.count(hashes[2 * i], text, start, length))
        this.deal(hashes[2 * i], hashes[2 * i + 1], text, start, length);
    }
    this.result.lines += count;
  }

  /** Counts the hashed lines in the first `end` bytes of the block. */
  private countBlock(end: number, depth: number): void {
    const { table, blockView, blockHashes } = this;
    for (let at = 0; at < end; ) {
      let count = 0;
      for (
        let ahead = at;
        ahead < end && count < RUN;
        ahead += LINE_HEADER_BYTES + blockView.getInt32(ahead + 4, true)
      ) {
        blockHashes[2 * count++] = blockView.getInt32(ahead, true);
      }
      table.prefetch(blockHashes, count);
      for (let i = 0; i < count; i++) {
        const length = blockView.getInt32(at + 4, true);
        at += LINE_HEADER_BYTES;
        if (!table.count(blockHashes[2 * i], blockView, at, length)) this.dealAgain(at, length, depth);
        at += length;
      }
    }
  }

  /** The high half of a line's hash picks its piece, and the low half later its slot. */
  private deal(low: number, high: number, text: DataView, start: number, length: number): void {
    this.buckets.addHashedLine(((high >>> 16) * this.buckets.count) >>> 16, low, text, start, length);
  }

  private dealAgain(start: number, length: number, seed: number): void {
    const low = this.hasher.hash(this.block.subarray(start, start + length), seed, SEED_HIGH);
    this.deal(low, this.hasher.scratch.hashes[1], this.blockView, start, length);
  }

  private async *readPiece(spill: Spill, piece: number, depth: number): Chunks {
    for (const { position, length } of spill.extentsOf(piece)) {
      const chunk = this.block.subarray(0, length);
      readAt(spill.file, chunk, position);
      yield chunk;
      await this.job.advance(depth === 0 ? length : 0);
    }
  }
}

/**
 * Writes each line that comes more than once, once, in no promised order. Lines are compared byte for
 * byte without their endings. `memory` is 256 MiB and `tempDir` the system's unless given.
 */
export async function findDuplicates(
  inputs: Input | readonly Input[],
  options: DuplicatesOptions = {}
): Promise<DuplicatesResult> {
  const job = new Job(options, ['output', 'count', 'memory', 'tempDir']);
  const { output, count = false, memory = Math.min(DEFAULT_LINE_MEMORY, halfOfMemory()), tempDir = tmpdir() } = options;
  checkBoolean('count', count);
  const writer = output === undefined ? undefined : new LineWriter(output, job);
  return inTurn(job, { reads: inputs }, async ({ sources }) => {
    const finder = new DuplicateFinder(
      workingMemory(checkMemory(memory)),
      checkPath('tempDir', tempDir),
      job,
      (table) => writer && table.writeRepeated(writer, count)
    );
    // Where most lines are bound for the disk anyway, looking each up in a large table only slows it down.
    const { maxBytes } = finder.table;
    const overflows = (totalBytes(sources) ?? 0) > maxBytes;
    async function* chunks(): Chunks {
      for await (const { bytes } of readChunks({ sources, rules: exactKeyRules({}), job })) yield bytes;
    }
    await finder.pass(chunks(), overflows ? Math.min(maxBytes, SMALL_TABLE_BYTES) : maxBytes);
    await writer?.flush();
    return finder.result;
  });
}
