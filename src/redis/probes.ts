// The two ways to test or add keys that lie in one string. Each is atomic, and both give the answers
// that a local filter would. `hashes` has two words a key, and `keys` are indexes into it.
import { FilterBits, PageRange } from '../filters/filter-bits';
import { viewOf } from '../format/header';
import { lineOf, linesInPage, nextLineState, nextProbe, pageOf } from '../kernel/js/layout';
import { LINE_BITS, LINE_BYTES, MAX_PROBES_PER_LINE } from '../kernel/abi/memory-map';
import type { Workspace } from '../kernel/memory/workspace';
import type { Strings } from './strings';

/** Two offsets in decimal, each ended by a zero, and then an index and a mask for each probe. */
const MAX_ENCODED_LINE_BYTES = 2 * 11 + 5 * MAX_PROBES_PER_LINE;
const ZERO = 48;

/** Hashed keys on their way to Redis, with room for an answer to each: 1 if it was present. */
export interface Round {
  readonly strings: Strings;
  readonly scratch: Workspace;
  readonly hashes: Int32Array;
  readonly answers: Uint8Array;
  readonly write: boolean;
}

export function pageOfKey({ strings, hashes }: Round, key: number): number {
  return pageOf(hashes[2 * key + 1], strings.shape.bits / LINE_BITS);
}

/** Redis takes offsets as text, which Lua is slow to make. Returns where the next field starts. */
function writeDecimal(bytes: Uint8Array, at: number, value: number): number {
  let end = at + 1;
  for (let power = 10; power <= value; power *= 10) end++;
  for (let i = end - 1; i >= at; i--, value = (value / 10) | 0) bytes[i] = ZERO + (value % 10);
  bytes[end] = 0;
  return end + 1;
}

/** Bits count from the low end of a byte, as in a saved filter, and not from the high end as SETBIT's do. */
function encodeLines(round: Round, keys: ArrayLike<number>): Buffer {
  const { strings, hashes, write } = round;
  const { bits, linesPerKey, probesPerLine } = strings.shape;
  const bytes = Buffer.allocUnsafe(keys.length * linesPerKey * MAX_ENCODED_LINE_BYTES);
  const view = viewOf(bytes);
  let at = 0;
  for (let i = 0; i < keys.length; i++) {
    const high = hashes[2 * keys[i] + 1];
    const page = pageOfKey(round, keys[i]);
    const pageLines = linesInPage(page, bits / LINE_BITS);
    for (let line = 0, state = hashes[2 * keys[i]]; line < linesPerKey; line++, state = nextLineState(state, high)) {
      const first = strings.offsetOf(page) + lineOf(state, pageLines) * LINE_BYTES;
      at = writeDecimal(bytes, writeDecimal(bytes, at, first), first + LINE_BYTES - 1);
      for (let n = 0, probe = nextProbe(state); n < probesPerLine; n++, probe = nextProbe(probe)) {
        const bit = probe >>> 23;
        // Lua counts from 1.
        bytes[at++] = (write ? bit >> 5 : bit >> 3) + 1;
        if (write) view.setInt32(at, 1 << bit, true);
        else bytes[at] = 1 << (bit & 7);
        at += write ? 4 : 1;
      }
    }
  }
  return bytes.subarray(0, at);
}

/** Sends the keys' bits to the server, in one command. */
export async function probeOnServer(round: Round, keys: ArrayLike<number>): Promise<void> {
  const { strings, answers, write } = round;
  const index = strings.indexOf(pageOfKey(round, keys[0]));
  const reply = await strings.probe(index, encodeLines(round, keys), write);
  for (let i = 0; i < keys.length; i++) answers[keys[i]] = reply[i] - ZERO;
}

/**
 * Fetches the keys' pages, probes them here, and writes them back if they are still as they were.
 * Returns false, having changed nothing, if another writer came between.
 */
export async function probeHere(round: Round, keys: ArrayLike<number>, pages: PageRange): Promise<boolean> {
  const { strings, scratch, hashes, answers, write } = round;
  const fetched = await strings.read(pages);
  const bits = new FilterBits(strings.shape, scratch, pages);
  const [bytes] = bits.parts;
  bytes.set(fetched);
  const setBits = write ? bits.popcount() : 0;
  let allPresent = 1;
  for (let i = 0; i < keys.length; i++) {
    const low = hashes[2 * keys[i]];
    const high = hashes[2 * keys[i] + 1];
    allPresent &= answers[keys[i]] = write ? bits.setKey(low, high) : bits.testKey(low, high);
  }
  return !write || allPresent === 1 || strings.write(pages, bytes, setBits);
}
