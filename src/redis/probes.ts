// The two ways to test or add keys that lie in one string. Each is atomic, and both give the answers
// that a local filter would. Here `keys` are positions in a round.
import { storePlanOf } from '../filters/filter-store';
import { CACHE_LINE_BITS, CACHE_LINE_BYTES, MAX_VISITS_PER_KEY, MAX_PROBES_PER_VISIT } from '../kernel/abi/memory-map';
import { ADD, TEST } from '../kernel/abi/probing';
import type { Hasher } from '../kernel/hashing/hasher';
import { listBits } from '../kernel/js/layout';
import { PAGED } from '../kernel/probing/layouts';
import { PageWindow } from '../node/filter-file/page-window';
import type { Quotas } from './quotas';
import type { WriteOutcome } from './scripts';
import type { Pages, StoredFilter } from './stored-filter';

/** Keeps a script to about a millisecond, during which Redis answers nobody else. */
const CACHE_LINES_PER_COMMAND = 512;
/** Two offsets in decimal, each ended by a zero byte, and then an index and a mask for each probe. */
const MAX_ENCODED_LINE_BYTES = 2 * 11 + 5 * MAX_PROBES_PER_VISIT;
const DIGIT_ZERO = 48;

const bitsOfKey = /* @__PURE__ */ new Int32Array(MAX_VISITS_PER_KEY * MAX_PROBES_PER_VISIT);

/** The keys of a batch that are sent to Redis together. */
export interface Round {
  readonly stored: StoredFilter;
  readonly quotas: Quotas;
  readonly hasher: Hasher;
  readonly adding: boolean;
  /** Two words a key, low then high. */
  readonly hashes: Int32Array;
  /** Starts as zeros. A key gets 1 if it is present or, when adding, once it has been stored as new. */
  readonly answers: Uint8Array;
  /** Set if a new key was left out because the filter is full. */
  refused: boolean;
}

/** Redis takes offsets as text, which Lua is slow to make. Returns where the next field starts. */
function writeDecimal(bytes: Uint8Array, at: number, value: number): number {
  let end = at + 1;
  for (let power = 10; power <= value; power *= 10) end++;
  for (let i = end - 1; i >= at; i--, value = (value / 10) | 0) bytes[i] = DIGIT_ZERO + (value % 10);
  bytes[end] = 0;
  return end + 1;
}

/** For each cache line of each key: its first and last offset, then the word (or, to test, the byte) and mask of each bit. */
function encodeKeys({ stored, hashes, adding }: Round, keys: Uint32Array): Buffer {
  const { shape } = stored;
  const { visitsPerKey, probesPerVisit } = shape;
  const bytes = Buffer.allocUnsafe(keys.length * visitsPerKey * MAX_ENCODED_LINE_BYTES);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = 0;
  for (let i = 0; i < keys.length; i++) {
    const pageOffset = stored.offsetOf(listBits(shape, hashes[2 * keys[i]], hashes[2 * keys[i] + 1], bitsOfKey));
    for (let line = 0, next = 0; line < visitsPerKey; line++) {
      const first = pageOffset + ((bitsOfKey[next] / CACHE_LINE_BITS) | 0) * CACHE_LINE_BYTES;
      at = writeDecimal(bytes, writeDecimal(bytes, at, first), first + CACHE_LINE_BYTES - 1);
      for (let probe = 0; probe < probesPerVisit; probe++) {
        const bit = bitsOfKey[next++] & (CACHE_LINE_BITS - 1);
        // Lua counts from 1.
        bytes[at++] = (adding ? bit >> 5 : bit >> 3) + 1;
        if (adding) view.setInt32(at, 1 << bit, true);
        else bytes[at] = 1 << (bit & 7);
        at += adding ? 4 : 1;
      }
    }
  }
  return bytes.subarray(0, at);
}

/** Has the server probe keys of the string `index`. */
export async function probeOnServer(round: Round, keys: Uint32Array, index: number): Promise<void> {
  const { stored, quotas, answers, adding } = round;
  const step = Math.floor(CACHE_LINES_PER_COMMAND / stored.shape.visitsPerKey);
  // Send one command at a time. A redirection could reorder them, and then the later of two equal keys would be
  // reported as the new one.
  for (let at = 0; at < keys.length; ) {
    const sent = keys.length > step || at > 0 ? keys.subarray(at, at + step) : keys;
    const reply = await stored.probe(index, encodeKeys(round, sent), adding);
    for (let i = 0; i < reply.length; i++) answers[sent[i]] = reply[i] - DIGIT_ZERO;
    at += reply.length;
    if (reply.length < sent.length && !(await quotas.renew())) {
      round.refused = true;
      return;
    }
  }
}

/** Why pages were not written back, and the keys that were missing from them. */
export interface Setback {
  readonly cause: Exclude<WriteOutcome, 'done'>;
  readonly missing: Uint32Array;
}

/**
 * Fetches the keys' pages and probes them in this process. When adding, it then writes them back. The write fails, and
 * changes nothing, if another writer changed the pages or if the string would pass its quota.
 */
export async function probeHere(round: Round, keys: Uint32Array, pages: Pages): Promise<Setback | undefined> {
  const { stored, hasher, hashes, answers, adding } = round;
  const fetched = await stored.read(pages);
  const bits = new PageWindow(storePlanOf(PAGED, stored.shape), pages.end - pages.first, hasher.backend);
  bits.moveTo(pages.first);
  const { bytes } = bits;
  bytes.set(fetched);
  if (!adding) {
    for (let i = 0; i < keys.length; i++)
      answers[keys[i]] = bits.probeHash(TEST, hashes[2 * keys[i]], hashes[2 * keys[i] + 1]);
    return undefined;
  }
  const bitsRead = bits.count();
  const present = new Uint8Array(keys.length);
  for (let i = 0; i < keys.length; i++) present[i] = bits.probeHash(ADD, hashes[2 * keys[i]], hashes[2 * keys[i] + 1]);
  const bitsGained = bits.count() - bitsRead;
  const outcome = bitsGained === 0 ? 'done' : await stored.writeBack(pages, bytes, bitsRead, bitsGained);
  if (outcome !== 'done') return { cause: outcome, missing: keys.filter((_, i) => present[i] === 0) };
  for (let i = 0; i < keys.length; i++) answers[keys[i]] = 1 - present[i];
  return undefined;
}
