import { Chunk, recordWords, SERIAL_WORDS } from './chunk';

/** A reference has a chunk's id in its high bits, and a record's offset, in pairs of words, in these low bits. */
const OFFSET_BITS = 15;
const MAX_CHUNKS = 2 ** (32 - OFFSET_BITS) - 1;
/** 256 KiB, which bounds the work of one compaction. A longer record has a chunk to itself. */
const CHUNK_WORDS = 2 << OFFSET_BITS;
const MIN_CHUNK_WORDS = 64;
/** Ids held back for compaction, so that a full table can still delete. */
const SPARE_CHUNKS = 2;
/** A record with a short key may still cross into a second cache line. */
const PREFETCH_WORDS = 8;

export function offsetOf(reference: number): number {
  return (reference & ((1 << OFFSET_BITS) - 1)) << 1;
}

function referenceTo(chunk: Chunk<unknown>, at: number): number {
  return (chunk.id << OFFSET_BITS) | (at >> 1);
}

/** Called when compaction gives the record with this tag and check word a new reference. */
export type MoveListener = (tag: number, check: number, from: number, to: number) => void;

/**
 * A table's records in the order of their insertion. It grows by adding chunks, so growth copies nothing.
 * A chunk that is mostly waste is replaced, along with any small neighbours, by one that fits the live records.
 */
export class RecordLog<V> {
  /** Stored so that the optimiser keeps the reads of `prefetch`. */
  touched = 0;
  /** Oldest first. */
  private chunks: Chunk<V>[] = [];
  /** Id 0 is not used, so that no reference is 0. */
  private byId: (Chunk<V> | undefined)[] = [undefined];
  private freeIds: number[] = [];
  /** The last chunk, while it takes new records. */
  private open: Chunk<V> | undefined = undefined;
  /** The serial number of the next record is this plus the end of the open chunk. */
  private closedWords = 0;

  constructor(private readonly onMove: MoveListener) {}

  /** How many words can be appended without allocating. */
  get room(): number {
    return this.open ? this.open.words.length - this.open.end : 0;
  }

  /** The bytes that the keys other than numbers take, with their padding. */
  get keyBytes(): number {
    return this.chunks.reduce((total, chunk) => total + 4 * chunk.keyWords, 0);
  }

  chunkOf(reference: number): Chunk<V> {
    return this.byId[reference >>> OFFSET_BITS] as Chunk<V>;
  }

  /** Brings records into the cache. A reference of 0 is skipped. */
  prefetch(references: Int32Array, start: number, end: number): void {
    const { byId } = this;
    let touched = 0;
    // The shorter this loop is, the more of its reads the processor has in flight at once.
    for (let i = start; i < end; i++) {
      const reference = references[i];
      if (reference === 0) continue;
      const { words } = byId[reference >>> OFFSET_BITS] as Chunk<V>;
      const at = offsetOf(reference);
      const last = at + PREFETCH_WORDS - 1;
      if (last < words.length) touched |= words[at] | words[last];
    }
    this.touched = touched;
  }

  append(tag: number, check: number, key: Int32Array, keyAt: number, value: V): number {
    const length = recordWords(tag);
    let chunk = this.open;
    if (chunk === undefined || chunk.end + length > chunk.words.length) chunk = this.extend(length);
    return referenceTo(chunk, chunk.append(tag, check, key, keyAt, value));
  }

  delete(reference: number): void {
    const chunk = this.chunkOf(reference);
    chunk.delete(offsetOf(reference));
    this.compactIfWasteful(chunk);
  }

  clear(): void {
    this.close();
    for (const chunk of this.chunks) chunk.retired = true;
    this.chunks = [];
    this.byId = [undefined];
    this.freeIds = [];
  }

  /**
   * The oldest live record whose serial number is above `serial`, with its chunk.
   * `exhausted` says that the chunk which holds `serial` has none.
   */
  seek(serial: number, exhausted: boolean): [Chunk<V>, number] | undefined {
    for (let place = this.placeOf(serial) + +exhausted; place < this.chunks.length; place++) {
      const chunk = this.chunks[place];
      for (let at = chunk.start; at < chunk.end; at = chunk.liveFrom(chunk.after(at))) {
        if (chunk.serialAt(at) > serial) return [chunk, at];
      }
    }
    return undefined;
  }

  /** The place in `chunks` of the last one that starts at or before a serial number, or else 0. */
  private placeOf(serial: number): number {
    let low = 0;
    for (let high = this.chunks.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (this.chunks[middle].firstSerial <= serial) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  private close(): void {
    this.closedWords += this.open?.end ?? 0;
    this.open = undefined;
  }

  private extend(length: number): Chunk<V> {
    const last = this.open;
    this.close();
    if (last) this.compactIfWasteful(last);
    if (this.chunks.length >= MAX_CHUNKS - SPARE_CHUNKS) {
      throw new RangeError(`the table is full: its keys fill ${this.chunks.length} blocks of memory`);
    }
    // The new chunk doubles the room, up to CHUNK_WORDS, so that a small table stays small.
    let stored = 0;
    for (let i = 0; i < this.chunks.length && stored < CHUNK_WORDS; i++) stored += this.chunks[i].liveWords;
    const capacity = Math.max(Math.min(stored, CHUNK_WORDS), MIN_CHUNK_WORDS, length);
    this.open = this.allocate(capacity, this.closedWords, 0);
    this.chunks.push(this.open);
    return this.open;
  }

  private allocate(capacity: number, firstSerial: number, trailer: number): Chunk<V> {
    const chunk = new Chunk<V>(this.freeIds.pop() ?? this.byId.length, capacity, firstSerial, trailer);
    return (this.byId[chunk.id] = chunk);
  }

  private compactIfWasteful(chunk: Chunk<V>): void {
    const capacity = chunk.words.length;
    const waste = (chunk === this.open ? chunk.end : capacity) - chunk.liveWords;
    if (2 * waste > capacity) this.compact(chunk);
  }

  private compact(wasteful: Chunk<V>): void {
    const { chunks } = this;
    if (wasteful === this.open) this.close();
    let from = this.placeOf(wasteful.firstSerial);
    let to = from + 1;
    let words = wasteful.movedWords;
    const joins = (chunk: Chunk<V> | undefined): boolean =>
      chunk !== undefined && chunk !== this.open && words + chunk.movedWords <= CHUNK_WORDS / 2;
    while (from > 0 && joins(chunks[from - 1])) words += chunks[--from].movedWords;
    while (joins(chunks[to])) words += chunks[to++].movedWords;

    const merged = words > 0 ? [this.allocate(words, chunks[from].firstSerial, SERIAL_WORDS)] : [];
    for (const chunk of chunks.splice(from, to - from, ...merged)) this.retire(chunk, merged[0]);
  }

  private retire(chunk: Chunk<V>, heir: Chunk<V>): void {
    for (let at = chunk.start; at < chunk.end; at = chunk.liveFrom(chunk.after(at))) {
      const moved = referenceTo(heir, heir.adopt(chunk, at));
      this.onMove(chunk.tagAt(at), chunk.checkAt(at), referenceTo(chunk, at), moved);
    }
    chunk.retired = true;
    this.byId[chunk.id] = undefined;
    this.freeIds.push(chunk.id);
  }
}
