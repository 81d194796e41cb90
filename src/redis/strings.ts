import { allPages, PageRange } from '../filters/filter-bits';
import { byteLengthOf, Shape } from '../filters/shape';
import { PAGE_BYTES } from '../kernel/abi/memory-map';
import type { Argument } from './connection';
import { Descriptor, parseDescriptor, shapeInDescriptor, stringCount } from './descriptor';
import { pipeline } from './pipeline';
import { Place, VACANT } from './place';
import { addScript, SCRIPTS, testScript } from './scripts';

/** The Redis strings that hold one filter's pages. A range of pages given to a method lies in one of them. */
export class Strings {
  readonly shape: Shape;
  readonly count: number;
  private readonly testScript: string;
  private readonly addScript: string;

  constructor(readonly place: Place, readonly descriptor: Descriptor) {
    this.shape = shapeInDescriptor(descriptor);
    this.count = stringCount(descriptor);
    this.testScript = testScript(this.shape);
    this.addScript = addScript(this.shape);
  }

  indexOf(page: number): number {
    return Math.floor(page / this.descriptor.stringPages);
  }

  pagesOf(index: number): PageRange {
    const { stringPages } = this.descriptor;
    return { first: index * stringPages, end: Math.min((index + 1) * stringPages, allPages(this.shape).end) };
  }

  /** Where a page starts in its string. */
  offsetOf(page: number): number {
    return (page % this.descriptor.stringPages) * PAGE_BYTES;
  }

  /** Makes a string of zeros, unless something else has its key. */
  async allocate(index: number): Promise<void> {
    if (await this.send(SCRIPTS.allocate, index, [])) return;
    const { descriptorKey } = this.place;
    const problem = `has lost ${descriptorKey} but not ${this.place.stringKey(index)}: destroy it and build it again`;
    throw this.place.error('DATA_LOST', problem);
  }

  checkAll(): Promise<void> {
    return pipeline(this.count, (index) => this.run(SCRIPTS.check, index));
  }

  /** Deletes the strings that bear this filter's stamp, and no others. */
  removeAll(): Promise<void> {
    const { place } = this;
    return pipeline(this.count, (index) =>
      place.connection.run(SCRIPTS.remove, place.stringKey(index), this.stamp(index))
    );
  }

  probe(index: number, lines: Buffer, write: boolean): Promise<Buffer> {
    return this.run(write ? this.addScript : this.testScript, index, lines);
  }

  read(pages: PageRange): Promise<Buffer> {
    return this.run(SCRIPTS.read, this.indexOf(pages.first), ...this.boundsOf(pages));
  }

  /** Overwrites pages if they have `setBits` bits set, and returns whether it did. */
  async write(pages: PageRange, bytes: Uint8Array, setBits: number): Promise<boolean> {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    return (
      String(await this.run(SCRIPTS.write, this.indexOf(pages.first), ...this.boundsOf(pages), buffer, setBits)) === '1'
    );
  }

  byteLengthOf({ first, end }: PageRange): number {
    return Math.min(end * PAGE_BYTES, byteLengthOf(this.shape)) - first * PAGE_BYTES;
  }

  /** The offsets of the first byte and the last, as Redis takes a range. */
  private boundsOf(pages: PageRange): [number, number] {
    const start = this.offsetOf(pages.first);
    return [start, start + this.byteLengthOf(pages) - 1];
  }

  private stamp(index: number): string {
    return this.descriptor.id + index.toString(16).padStart(8, '0');
  }

  /** Runs a script on a string, and rejects if that is not this filter's. */
  private async run(script: string, index: number, ...args: Argument[]): Promise<Buffer> {
    const reply = await this.send(script, index, args);
    if (reply) return reply;
    throw await this.explainLoss(index);
  }

  private send(script: string, index: number, args: Argument[]): Promise<Buffer | null> {
    const { place } = this;
    const length = this.byteLengthOf(this.pagesOf(index));
    return place.connection.run(script, place.stringKey(index), this.stamp(index), length, ...args);
  }

  private async explainLoss(index: number): Promise<Error> {
    const { place } = this;
    const text = await place.read();
    if (text === VACANT) return place.error('NOT_FOUND', 'is gone: it was destroyed, flushed or evicted');
    const { id, state } = parseDescriptor(text);
    if (id !== this.descriptor.id) return place.error('NOT_FOUND', 'was destroyed and made anew: open it again');
    if (state === 'destroying' || state === 'abandoned') return place.error('NOT_FOUND', 'is being destroyed');
    return place.error('DATA_LOST', `has lost ${place.stringKey(index)}: it was evicted, deleted or overwritten`);
  }
}
