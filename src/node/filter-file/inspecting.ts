// The jobs that tell what a file holds.
import { PIECE_PAGES } from '../../format/pages';
import { PAGE_BYTES } from '../../kernel/abi/memory-map';
import { Block } from '../../kernel/memory/block';
import { BITS } from '../../kernel/probing/layouts';
import { filterKindOf } from '../../kinds/table';
import { orUndefined } from '../io/files';
import type { Input } from '../io/input';
import { Job, JobOptions } from '../io/job';
import { FilterInfo, FilterStats, infoOf, statsOf } from './filter-info';
import { FilterReader } from './filter-reader';
import { withReader } from './opening';

interface CountedPiece {
  readonly section: number;
  readonly bytes: number;
  readonly cellsInUse: number;
}

/** Reads and verifies the whole file, a piece at a time. */
function* countPieces({ header, sections }: FilterReader): Generator<CountedPiece> {
  const lookups = filterKindOf(header)?.lookupsOf(header);
  const block = new Block(PIECE_PAGES * PAGE_BYTES);
  for (const [section, { byteLength, pageCount, read }] of sections.entries()) {
    const cells = lookups?.[section].plan.layout.cells ?? BITS;
    for (let page = 0; page < pageCount; page += PIECE_PAGES) {
      const piece = block.bytes.subarray(0, byteLength - page * PAGE_BYTES);
      read(page, piece);
      block.bytes.fill(0, piece.length);
      yield { section, bytes: piece.length, cellsInUse: cells.countInBlock(block) };
    }
  }
}

/**
 * Whether the file is an intact filter that has no keys.
 * @internal
 */
export function isEmptyFilter(path: string): boolean {
  const reader = orUndefined(() => FilterReader.open(path));
  if (!reader) return false;
  try {
    for (const { cellsInUse } of countPieces(reader)) if (cellsInUse > 0) return false;
    return true;
  } catch {
    return false;
  } finally {
    reader.close();
  }
}

/**
 * Describes a saved filter or `BitArray` from its header, and checks its length. No page is read.
 * @example const { kind, capacity, errorRate } = await filterInfo('blocklist.bloom');
 */
export async function filterInfo(input: Input): Promise<FilterInfo> {
  return withReader(input, new Job({}, []), infoOf);
}

/**
 * Checks every page of a saved filter or `BitArray`, and counts its bits.
 * @throws FormatError if a page is damaged, or comes from another file.
 */
export async function verifyFilter(input: Input, options: JobOptions = {}): Promise<FilterStats> {
  const job = new Job(options, []);
  return withReader(input, job, async (reader) => {
    job.begin('verifying', reader.byteLength);
    const counts = reader.sections.map(() => 0);
    for (const { section, bytes, cellsInUse } of countPieces(reader)) {
      counts[section] += cellsInUse;
      await job.advance(bytes);
    }
    return statsOf(reader, counts);
  });
}
