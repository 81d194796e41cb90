import { byteLengthOf, pageCountOfShape, Shape } from '../filters/shape';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import { FilterAddress, VACANT } from './address';
import type { Argument } from './connection';
import { Descriptor, parseDescriptor, stringCount } from './descriptor';
import { pipeline } from './pipeline';
import { addScript, COUNTER_BYTES, SCRIPTS, testScript, writeBackScript, WriteOutcome } from './scripts';

/** Pages travel in chunks of at most this many, since Redis answers nobody else while it copies one. */
export const CHUNK_PAGES = 64;
/** Chunks in flight count towards the server's `maxmemory`, so only a few are sent or requested at once. */
export const CHUNKS_IN_FLIGHT = 4;

/** What Redis needs for a batch besides the chunks: for scripts, statistics and the buffers of a connection. */
const OVERHEAD_BYTES = 768 * 1024;
/** Strings fall on a cluster's nodes at random, so this many reach most nodes of a small cluster. */
const SAMPLED_STRINGS = 16;

/** Pages from `first` up to but not including `end`, all in one string. */
export interface Pages {
  readonly first: number;
  readonly end: number;
}

/** One filter as Redis stores it: the strings that hold its pages, and the commands that work on them. */
export class StoredFilter {
  readonly shape: Shape;
  readonly stringCount: number;
  private readonly hasCounters: boolean;
  private readonly scripts: Record<'test' | 'add' | 'writeBack', string>;

  constructor(readonly address: FilterAddress, readonly descriptor: Descriptor) {
    const { shape, version } = descriptor;
    this.shape = shape;
    this.stringCount = stringCount(descriptor);
    this.hasCounters = version > 1;
    this.scripts = {
      test: testScript(shape),
      add: addScript(shape, this.hasCounters),
      writeBack: writeBackScript(this.hasCounters),
    };
  }

  /** The index of the string that holds a page. */
  stringOf(page: number): number {
    return Math.floor(page / this.descriptor.stringPages);
  }

  /** Where a page starts in its string. */
  offsetOf(page: number): number {
    return (page % this.descriptor.stringPages) * PAGE_BYTES;
  }

  pagesOf(index: number): Pages {
    const { stringPages } = this.descriptor;
    return { first: index * stringPages, end: Math.min((index + 1) * stringPages, pageCountOfShape(this.shape)) };
  }

  /** The chunk that starts at page `first`. */
  chunkAt(first: number): Pages {
    return { first, end: Math.min(first + CHUNK_PAGES, this.pagesOf(this.stringOf(first)).end) };
  }

  byteLengthOf({ first, end }: Pages): number {
    return Math.min(end * PAGE_BYTES, byteLengthOf(this.shape)) - first * PAGE_BYTES;
  }

  /** Makes a string of zeros. Rejects if something else has its Redis key. */
  async allocate(index: number): Promise<void> {
    if (await this.send(SCRIPTS.allocate, index, [])) return;
    const { address } = this;
    const problem = `has lost ${address.descriptorKey} but not ${address.stringKey(index)}`;
    throw address.error('DATA_LOST', `${problem}: destroy it and build it again`);
  }

  /** Rejects unless every string is there. */
  checkAll(): Promise<void> {
    return pipeline(this.stringCount, (index) => this.run(SCRIPTS.check, index));
  }

  /**
   * Rejects with the server's OOM error unless it has the memory that adding a batch takes. Redis counts a
   * command's arguments as used memory, so this sends a write that changes nothing, padded to that size.
   */
  async checkSpareMemory(): Promise<void> {
    const chunkBytes = Math.min(byteLengthOf(this.shape), CHUNKS_IN_FLIGHT * CHUNK_PAGES * PAGE_BYTES);
    // Redis allocates twice the size of a long argument: once for it, and once for a next one like it.
    const padding = Buffer.alloc((chunkBytes + OVERHEAD_BYTES) / 2);
    const sampled = Math.min(this.stringCount, this.address.connection.isCluster ? SAMPLED_STRINGS : 1);
    for (let index = 0; index < sampled; index++) await this.run(SCRIPTS.write, index, 0, '', padding);
  }

  /** Deletes the strings that have this filter's stamp, and no others. */
  removeAll(): Promise<void> {
    const { address } = this;
    return pipeline(this.stringCount, (index) =>
      address.connection.run(SCRIPTS.remove, address.stringKey(index), this.stamp(index))
    );
  }

  /** Tests or adds encoded keys. See `testScript` and `addScript` for the reply. */
  probe(index: number, keys: Buffer, adding: boolean): Promise<Buffer> {
    return this.run(adding ? this.scripts.add : this.scripts.test, index, keys);
  }

  read(pages: Pages): Promise<Buffer> {
    return this.run(SCRIPTS.read, this.stringOf(pages.first), ...this.boundsOf(pages));
  }

  /** Writes the pages of a filter that is being uploaded. Call `recount` once their string is complete. */
  async fill(pages: Pages, bytes: Uint8Array): Promise<void> {
    // Only empty pages are written, so a command that ioredis sent twice cannot undo a later add.
    await this.run(SCRIPTS.fill, this.stringOf(pages.first), ...this.boundsOf(pages), asBuffer(bytes), 0, 0);
  }

  async recount(index: number): Promise<void> {
    await this.run(SCRIPTS.recount, index, this.endOfPages(index) - 1);
  }

  /** Stores pages that had `bitsRead` bits set when they were read, and now have `bitsGained` more. */
  async writeBack(pages: Pages, bytes: Uint8Array, bitsRead: number, bitsGained: number): Promise<WriteOutcome> {
    const args = [...this.boundsOf(pages), asBuffer(bytes), bitsRead, bitsGained];
    return String(await this.run(this.scripts.writeBack, this.stringOf(pages.first), ...args)) as WriteOutcome;
  }

  /** How many bits are set in each string. */
  async countSetBits(): Promise<number[]> {
    const counts = new Array<number>(this.stringCount).fill(0);
    const count = async (index: number): Promise<void> => {
      const end = this.endOfPages(index);
      const reply = this.hasCounters
        ? await this.run(SCRIPTS.read, index, end, end + 3)
        : await this.run(SCRIPTS.countBits, index, end - 1);
      counts[index] = reply.readUInt32LE();
    };
    // Without counters the server reads whole strings. One at a time lets it answer other clients in between.
    await pipeline(this.stringCount, count, this.hasCounters ? undefined : 1);
    return counts;
  }

  /** Lets a string take new keys until it has `quota` bits set. Only for a layout with counters. */
  async setQuota(index: number, quota: number): Promise<void> {
    const bytes = Buffer.alloc(4);
    bytes.writeUInt32LE(quota);
    await this.run(SCRIPTS.write, index, this.endOfPages(index) + 4, bytes);
  }

  private endOfPages(index: number): number {
    return this.byteLengthOf(this.pagesOf(index));
  }

  /** The offsets of the first byte and the last, which is how Redis takes a range. */
  private boundsOf(pages: Pages): [number, number] {
    const start = this.offsetOf(pages.first);
    return [start, start + this.byteLengthOf(pages) - 1];
  }

  private stamp(index: number): string {
    return this.descriptor.id + index.toString(16).padStart(8, '0');
  }

  /** Runs a script on a string. Rejects if the string is missing or belongs to another filter. */
  private async run(script: string, index: number, ...args: Argument[]): Promise<Buffer> {
    const reply = await this.send(script, index, args);
    if (reply) return reply;
    throw await this.explainLoss(index);
  }

  private send(script: string, index: number, args: Argument[]): Promise<Buffer | null> {
    const { address } = this;
    const stampOffset = this.endOfPages(index) + (this.hasCounters ? COUNTER_BYTES : 0);
    return address.connection.run(script, address.stringKey(index), this.stamp(index), stampOffset, ...args);
  }

  private async explainLoss(index: number): Promise<Error> {
    const { address } = this;
    const text = await address.readDescriptor();
    if (text === VACANT) return address.error('NOT_FOUND', 'is gone: it was destroyed, flushed or evicted');
    const { id, state } = parseDescriptor(text);
    if (id !== this.descriptor.id) return address.error('NOT_FOUND', 'was destroyed and made anew: open it again');
    if (state === 'destroying' || state === 'abandoned') return address.error('NOT_FOUND', 'is being destroyed');
    return address.error('DATA_LOST', `has lost ${address.stringKey(index)}: it was evicted, deleted or overwritten`);
  }
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
