// What one thread of a build does. It hashes text for all the threads, and sets the bits of its own parts.
import { pageOf } from '../../kernel/js/layout';
import { CACHE_LINE_BITS, PAGE_BYTES } from '../../kernel/abi/memory-map';
import { Buckets } from '../io/buckets';
import { HASH_BYTES, Parts, SpoolPlan } from './build-plan';
import { HashSpool } from './hash-spool';
import { ShardTask, ShardWriter } from './shard-writer';
import { Block, Pile, readBlock } from '../io/piles';
import { countsToStarts } from '../io/counting-sort';
import { storePlanOf } from '../../filters/filter-store';
import { bytesOf } from '../../format/pages';
import { ADD } from '../../kernel/abi/probing';
import { PAGED } from '../../kernel/probing/layouts';
import { probeAll } from '../../kernel/probing/prober';
import { OpenFile, readAt } from '../io/files';
import { FilterOutput, writePages } from '../filter-file/filter-writer';
import { PageWindow } from '../filter-file/page-window';
import type { Extent } from '../io/spill';
import type { Role, ThreadPosition } from '../io/threads';
import { batchBuffers, batchOf, ScannedBatch } from '../text/batches';
import type { KeyRules } from '../text/key-options';
import { KeyScanner } from '../text/key-scanner';

export interface BuilderSetup {
  readonly seed: number;
  readonly rules: KeyRules;
  readonly batchBytes: number;
  /** Given if the text is read before the filter's size is known. */
  readonly spool: SpoolPlan | undefined;
  /** Each carries the hashes of one batch between threads. */
  readonly hashBuffers: readonly Int32Array[];
}

export type Task =
  /** From now on hashes are sorted by zone. In hash buffer `t`, those of zone `z` end before key `ends[t][z]`. */
  | { kind: 'plan'; parts: Parts; ends: readonly Int32Array[] }
  /** Hashes text into the spool if there is one, or else into a hash buffer. */
  | { kind: 'hash'; hashBuffer: number; text: Uint8Array }
  /** Answers with the piles of this thread's spool. */
  | { kind: 'piles' }
  /** Answers with the number of distinct hashes in a pile. */
  | { kind: 'distinct'; pile: Pile }
  /** Fills a hash buffer from the spools, and answers with the number of keys. */
  | { kind: 'load'; hashBuffer: number; blocks: Block[] }
  /** Frees the spool's space on disk. */
  | { kind: 'unspool' }
  /** Adds the contents of a hash buffer to this thread's resident parts. */
  | { kind: 'add'; hashBuffer: number }
  /** Comes after the last 'add'. */
  | { kind: 'flush' }
  /** Adds the hashes that waited for a part. */
  | { kind: 'replay'; part: number; file: OpenFile; extents: Extent[] }
  | { kind: 'write'; part: number; output: FilterOutput; firstPage: number; pages: number }
  /** Answers with the number of bits that are set in a part. */
  | { kind: 'count'; part: number }
  /** A step in building a static filter from the spools. */
  | { kind: 'shards'; step: ShardTask };

export interface TaskResult {
  value: number;
  /** The outcome of a 'hash' task. */
  batch?: ScannedBatch;
  piles?: Pile[];
}

/** A counting sort. Leaves in `ends` where each zone's hashes end. */
function sortByZone(hashes: Int32Array, zoneOf: Int32Array, parts: Parts, sorted: Int32Array, ends: Int32Array): void {
  const lines = parts.shape.bits / CACHE_LINE_BITS;
  const zonePages = parts.pagesEach / parts.zonesEach;
  ends.fill(0);
  for (let i = 0; i < zoneOf.length; i++) ends[(zoneOf[i] = (pageOf(hashes[2 * i + 1], lines) / zonePages) | 0)]++;
  countsToStarts(ends);
  for (let i = 0; i < zoneOf.length; i++) {
    const at = 2 * ends[zoneOf[i]]++;
    sorted[at] = hashes[2 * i];
    sorted[at + 1] = hashes[2 * i + 1];
  }
}

/** The hashes of one zone in a sorted hash buffer. */
export function hashesOfZone(hashBuffer: Int32Array, ends: Int32Array, zone: number): Uint8Array {
  const start = zone && ends[zone - 1];
  return new Uint8Array(hashBuffer.buffer, start * HASH_BYTES, (ends[zone] - start) * HASH_BYTES);
}

class Builder {
  private readonly scanner: KeyScanner;
  private readonly spool: HashSpool | undefined;
  private readonly hashes: Int32Array;
  private readonly zoneOf: Int32Array;
  private readonly windows: PageWindow[] = [];
  // Known from the task 'plan' on, before which only text is hashed.
  private parts!: Parts;
  private gathered!: Buckets;
  private ends: readonly Int32Array[] = [];
  private block = new Int32Array(0);
  private shardWriter: ShardWriter | undefined;

  constructor(private readonly setup: BuilderSetup & ThreadPosition) {
    this.scanner = new KeyScanner(setup.rules, [setup.seed, 0], setup.batchBytes);
    this.spool = setup.spool && new HashSpool(setup.spool);
    this.hashes = this.scanner.columns.hashes;
    this.zoneOf = new Int32Array(this.hashes.length / 2);
  }

  perform(task: Task): TaskResult {
    if (task.kind === 'piles') return { value: 0, piles: this.spool?.piles() };
    if (task.kind !== 'hash') return { value: this.carryOut(task) };
    const keys = this.scanner.scan(task.text);
    if (this.spool) this.spool.add(this.hashes, keys.count);
    else this.fillHashBuffer(task.hashBuffer, keys.count);
    return { value: keys.count, batch: batchOf(keys) };
  }

  close(): void {
    this.spool?.close();
    this.shardWriter?.close();
  }

  private carryOut(task: Exclude<Task, { kind: 'hash' | 'piles' }>): number {
    switch (task.kind) {
      case 'plan':
        return this.plan(task.parts, task.ends);
      case 'distinct':
        return (this.spool as HashSpool).countDistinct(task.pile);
      case 'load':
        return this.fillHashBuffer(task.hashBuffer, this.load(task.blocks));
      case 'unspool':
        this.close();
        return 0;
      case 'add':
        return this.add(task.hashBuffer);
      case 'flush':
        this.gathered.flushAll();
        return 0;
      case 'replay':
        return this.replay(this.windowOn(task.part), task.file, task.extents);
      case 'write':
        return this.write(this.windowOn(task.part), task.output, task.firstPage, task.pages);
      case 'count':
        return this.windowOn(task.part).count();
      case 'shards':
        return (this.shardWriter ??= new ShardWriter(this.setup.spool as SpoolPlan, task.step.plan)).perform(task.step);
    }
  }

  private plan(parts: Parts, ends: readonly Int32Array[]): number {
    this.parts = parts;
    this.ends = ends;
    this.block = new Int32Array(parts.blockBytes / 4);
    for (let part = this.setup.thread; part < parts.resident; part += this.setup.threads) {
      const window = new PageWindow(storePlanOf(PAGED, parts.shape), parts.pagesEach);
      window.moveTo(part * parts.pagesEach);
      this.windows.push(window);
    }
    this.gathered = new Buckets(this.windows.length * parts.zonesEach, parts.blockBytes, (zone, block) =>
      probeAll(
        this.windows[Math.floor(zone / parts.zonesEach)],
        ADD,
        new Int32Array(block.buffer, block.byteOffset, block.length / 4)
      )
    );
    return 0;
  }

  private load(blocks: readonly Block[]): number {
    let bytes = 0;
    for (const block of blocks) {
      readBlock(block, bytesOf(this.hashes).subarray(bytes));
      bytes += block.length;
    }
    return bytes / HASH_BYTES;
  }

  private fillHashBuffer(index: number, keys: number): number {
    const hashBuffer = this.setup.hashBuffers[index];
    const ends = this.ends[index];
    if (ends?.length > 1) {
      sortByZone(this.hashes, this.zoneOf.subarray(0, keys), this.parts, hashBuffer, ends);
    } else {
      hashBuffer.set(this.hashes.subarray(0, 2 * keys));
      ends?.fill(keys);
    }
    return keys;
  }

  private add(index: number): number {
    const { thread, threads, hashBuffers } = this.setup;
    const { zonesEach } = this.parts;
    for (let bucket = 0; bucket < this.gathered.count; bucket++) {
      const part = thread + Math.floor(bucket / zonesEach) * threads;
      const zone = part * zonesEach + (bucket % zonesEach);
      this.gathered.addRecords(bucket, hashesOfZone(hashBuffers[index], this.ends[index], zone));
    }
    return 0;
  }

  /**
   * The window that holds a part. A part that was not resident reuses the first window, whose own part is written by
   * then.
   */
  private windowOn(part: number): PageWindow {
    const { resident, pagesEach } = this.parts;
    const window = this.windows[part < resident ? Math.floor(part / this.setup.threads) : 0];
    if (window.firstPage !== part * pagesEach) {
      window.moveTo(part * pagesEach);
      window.bytes.fill(0);
    }
    return window;
  }

  private replay(window: PageWindow, file: OpenFile, extents: readonly Extent[]): number {
    for (const { position, length } of extents) {
      readAt(file, bytesOf(this.block).subarray(0, length), position);
      probeAll(window, ADD, this.block.subarray(0, length / 4));
    }
    return 0;
  }

  private write(window: PageWindow, output: FilterOutput, firstPage: number, pages: number): number {
    const start = (firstPage - window.firstPage) * PAGE_BYTES;
    const payload = window.bytes.subarray(start, start + pages * PAGE_BYTES);
    writePages(output, firstPage, payload);
    return payload.length;
  }
}

export const BUILDER: Role<BuilderSetup, Task, TaskResult> = {
  name: 'builder',
  start: (setup) => new Builder(setup),
  buffersToMove: batchBuffers,
};
