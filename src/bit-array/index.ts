export { BitArray } from './bit-array';
export type { Bit } from './bit-array';
export type { BitmapOptions, BitOrder, FromBitmapOptions } from './bitmap';
