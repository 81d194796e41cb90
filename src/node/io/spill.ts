import { closeSync } from 'fs';
import { OpenFile, openNameless, writeAt } from './files';

export interface TempOptions {
  /** The folder for temporary data. */
  tempDir?: string;
}

/** Where a block lies in a spill. */
export interface Extent {
  readonly position: number;
  readonly length: number;
}

/**
 * Temporary storage for any number of buckets, in one nameless file that is made when first needed.
 * It takes one descriptor, and not even a kill leaves it behind.
 */
export class Spill {
  bytes = 0;
  private opened: OpenFile | undefined;
  /** For each bucket, the position and length of each block. Plain numbers take a third of the room. */
  private readonly blocks: number[][] = [];

  constructor(private readonly folder: string) {}

  get file(): OpenFile {
    return (this.opened ??= openNameless(this.folder));
  }

  append(bucket: number, block: Uint8Array): void {
    writeAt(this.file, block, this.bytes);
    (this.blocks[bucket] ??= []).push(this.bytes, block.length);
    this.bytes += block.length;
  }

  /** The position and the length of each of a bucket's blocks. */
  listOf(bucket: number): readonly number[] {
    return this.blocks[bucket] ?? [];
  }

  *extentsOf(bucket: number): Generator<Extent> {
    const blocks = this.listOf(bucket);
    for (let i = 0; i < blocks.length; i += 2) yield { position: blocks[i], length: blocks[i + 1] };
  }

  close(): void {
    if (this.opened) closeSync(this.opened.fd);
    this.opened = undefined;
  }
}
