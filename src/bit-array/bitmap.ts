// Bare bits, as other systems store them.
import { checkChoice } from '../check';
import type { BackendOptions } from '../kernel/backend';
import { copyReversed } from '../kernel/memory/bits';
import type { Block } from '../kernel/memory/block';

/** Which bit of a byte comes first. */
export type BitOrder = 'lsb' | 'msb';

/** The options of `BitArray#toBitmap`. */
export interface BitmapOptions {
  /**
   * Which bit of a byte comes first: the least significant, as in Arrow and Java's `BitSet`, or the most significant,
   * as in Redis. It has no default, since the wrong order gives wrong bits and no error.
   */
  bitOrder: BitOrder;
}

/** The options of `BitArray.fromBitmap`. */
export interface FromBitmapOptions extends BitmapOptions, BackendOptions {
  /** The number of bits. The default is eight a byte. Bits past it are ignored, and bits past the bytes are clear. */
  length?: number;
}

/** @internal Copies bits to or from a block, whose own order is `'lsb'`. */
export function copyBitmap(block: Block, bitOrder: BitOrder, source: Uint8Array, target: Uint8Array): void {
  if (bitOrder === 'lsb') target.set(source);
  else copyReversed(block, source, target);
}

/** @internal */
export function checkBitOrder(bitOrder: unknown): BitOrder {
  return checkChoice('bitOrder', ['lsb', 'msb'], bitOrder);
}
