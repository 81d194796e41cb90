// Loads saved data of whichever kind it turns out to be, for streams and files.
import { checkBoolean } from '../check';
import { SHARED_CODEC, SharingOptions } from '../filters/bloom/bloom-filter';
import { checkClock, ClockOptions } from '../filters/rolling/clock';
import type { ByteReader, Steps } from '../format/byte-reader';
import { load } from '../format/load';
import type { BackendOptions } from '../kernel/backend';
import { allCodecs } from './table';

/** The options of `filterFromStream` and `loadFilter`. */
export interface LoadOptions extends BackendOptions, SharingOptions, ClockOptions {}

/** @internal */
export const LOAD_OPTIONS = ['backend', 'shared', 'now'];

/** @internal */
export function loadAny(reader: ByteReader, { backend, shared = false, now }: LoadOptions): Steps<unknown> {
  if (checkBoolean('shared', shared)) return load(reader, [SHARED_CODEC], 'BloomFilter, as sharing needs', backend);
  return load(reader, allCodecs(checkClock(now)), 'filter', backend);
}
