// The stages of a scalable filter: how large each is, and how they are saved. Saved filters depend on these numbers.
import { BloomFilter } from '../bloom/bloom-filter';
import { pagedErrorRate } from '../error-model';
import { FormatError } from '../../format/format-error';
import { HEADER_BYTES, impossibleHeader, readHeader, writeHeader } from '../../format/header';
import { allocateSaved, savedLength } from '../../format/pages';
import type { Hasher } from '../../kernel/hashing/hasher';
import { Stage } from './stage';

export const KIND = 'ScalableBloomFilter';
/** Leaves the first stages a share of the rate that 64-bit hashes can meet. */
export const MIN_ERROR_RATE = 1e-12;

/** Each stage gets this much of the rate of the one before, so that all of them together stay under the target. */
const TIGHTENING = 0.85;
/** Few stages make lookups fast, so small ones triple. From here on memory matters more, and they double. */
const DOUBLING_FROM = 2 ** 22;

/** All that a scalable filter is. Every stage but the last is full. */
export interface Growth {
  readonly errorRate: number;
  readonly initialCapacity: number;
  readonly stages: Stage[];
  /** How many more keys the last stage takes. */
  room: number;
}

export function capacityOf({ initialCapacity }: Growth, stage: number): number {
  let capacity = initialCapacity;
  for (let i = 0; i < stage; i++) capacity *= capacity < DOUBLING_FROM ? 3 : 2;
  return capacity;
}

function rateOf({ errorRate }: Growth, stage: number): number {
  return errorRate * (1 - TIGHTENING) * TIGHTENING ** stage;
}

/** Appends an empty stage. If that fails, nothing has changed. */
export function grow(growth: Growth, seed: number, { scratch: { backend } }: Hasher): void {
  const stage = growth.stages.length;
  const room = capacityOf(growth, stage);
  const errorRate = rateOf(growth, stage);
  try {
    // Only new keys are counted, so a full stage has also met those that it took for present.
    const capacity = Math.ceil(room / (1 - errorRate));
    growth.stages.push(new Stage(new BloomFilter({ capacity, errorRate, seed, backend })));
  } catch (error) {
    const need = stage ? `${room} more keys` : `initialCapacity ${room}`;
    throw new RangeError(
      `no room for ${need} at errorRate ${growth.errorRate}: for that stage, ${(error as Error).message}`
    );
  }
  growth.room = room;
}

export function saveStages(xxh64: Hasher, { errorRate, initialCapacity, stages, room }: Growth): Uint8Array {
  const length = stages.reduce((sum, stage) => sum + HEADER_BYTES + savedLength(stage.filter.byteLength), HEADER_BYTES);
  const parameters = [errorRate, initialCapacity, stages.length, room];
  const header = writeHeader(xxh64, { kind: KIND, seed: stages[0].filter.seed, parameters, payloadBytes: 0 });
  const saved = allocateSaved(header, length);
  let at = HEADER_BYTES;
  for (const stage of stages) {
    const bytes = stage.filter.toBytes();
    saved.set(bytes, at);
    at += bytes.length;
  }
  return saved;
}

/** Whether a loaded stage can hold its keys at its rate. That also bounds the next stage by the size of the data. */
function fitsPlace(growth: Growth, stage: number): boolean {
  const { shape } = growth.stages[stage].store;
  const capacity = capacityOf(growth, stage);
  if (shape.layout !== 'paged' || capacity >= shape.bits) return false;
  // Lenient, so that a stage sized by another release or a port still loads.
  return pagedErrorRate(shape, capacity) <= 2 * rateOf(growth, stage);
}

function loadStage(xxh64: Hasher, rest: Uint8Array, stage: number): BloomFilter {
  try {
    if (rest.length < HEADER_BYTES) throw new FormatError('the data is cut short');
    const length = HEADER_BYTES + savedLength(readHeader(xxh64, rest, 'BloomFilter').payloadBytes);
    return BloomFilter.fromBytes(rest.subarray(0, length), { backend: xxh64.scratch.backend });
  } catch (error) {
    throw error instanceof FormatError ? new FormatError(`stage ${stage}: ${error.message}`) : error;
  }
}

export function loadStages(xxh64: Hasher, saved: Uint8Array): Growth {
  const header = readHeader(xxh64, saved, KIND);
  const [errorRate, initialCapacity, stageCount, room, unused] = header.parameters;
  const validCounts = [initialCapacity - 1, stageCount - 1, room].every((n) => Number.isSafeInteger(n) && n >= 0);
  const validRate = errorRate >= MIN_ERROR_RATE && errorRate < 1;
  if (!validCounts || !validRate || unused !== 0 || header.payloadBytes !== 0) throw impossibleHeader(header);

  const growth: Growth = { errorRate, initialCapacity, stages: [], room };
  let at = HEADER_BYTES;
  for (let stage = 0; stage < stageCount; stage++) {
    const filter = loadStage(xxh64, saved.subarray(at), stage);
    growth.stages.push(new Stage(filter));
    if (filter.seed !== header.seed || !fitsPlace(growth, stage)) {
      throw new FormatError(`stage ${stage} does not belong to this filter`);
    }
    at += HEADER_BYTES + savedLength(filter.byteLength);
  }
  if (room > capacityOf(growth, stageCount - 1)) throw impossibleHeader(header);
  if (at < saved.length)
    throw new FormatError(`the data is too long: ${saved.length} bytes where its stages take ${at}`);
  return growth;
}
