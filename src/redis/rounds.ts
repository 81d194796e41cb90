// Cuts a batch into rounds, and a round into commands.
import type { PageRange } from '../filters/filter-bits';
import { Batch, hashBatch, knownLength } from '../kernel/keys/batch';
import type { Hasher } from '../kernel/hashing/hasher';
import type { Key } from '../kernel/keys/keys';
import { Results } from '../kernel/results';
import { MIN_STRING_PAGES } from './descriptor';
import { pipeline } from './pipeline';
import { pageOfKey, probeHere, probeOnServer, Round } from './probes';

/** The more keys are sorted together, the more of them share a command. */
const ROUND_KEYS = 2 ** 20;
/** These two keep a command to about a millisecond, during which Redis serves nobody else. */
const COMMAND_LINES = 512;
const WINDOW_PAGES = MIN_STRING_PAGES;
/** Moving this many bytes over a gigabit network takes about as long as the server needs to probe a line. */
const BYTES_WORTH_A_LINE = 256;
/** Fewer keys are better off sharing a command, however small their pages. */
const MIN_KEYS_TO_FETCH = 32;

/** Keys of one string. With `pages`, they are so many that it pays to fetch those. */
interface Group {
  readonly keys: Uint32Array;
  readonly pages?: PageRange;
}

function hashAll(hasher: Hasher, batch: Batch, seed: number): Int32Array {
  const hashes = new Results(Int32Array, 2 * knownLength(batch));
  const put = (count: number, first: number): void => hashes.put(hasher.scratch.hashes, 2 * count, 2 * first);
  return hashes.finish(2 * hashBatch(hasher, batch, seed | 0, 0, put));
}

/** The hashes of each round. An array is hashed at once, so its owner may reuse it; an iterator is read as needed. */
export function* hashRounds(hasher: Hasher, batch: Batch, seed: number): Generator<Int32Array> {
  if (knownLength(batch) > 0) {
    const hashes = hashAll(hasher, batch, seed);
    for (let at = 0; at < hashes.length; at += 2 * ROUND_KEYS) yield hashes.subarray(at, at + 2 * ROUND_KEYS);
    return;
  }
  const source = (function* (): Generator<Key, void, undefined> {
    yield* batch;
  })();
  function* nextKeys(): Generator<Key> {
    for (let count = 0, next; count < ROUND_KEYS && !(next = source.next()).done; count++) yield next.value;
  }
  try {
    for (let hashes; (hashes = hashAll(hasher, nextKeys(), seed)).length > 0; ) yield hashes;
  } finally {
    source.return(undefined);
  }
}

/** Orders keys by page. Those of one page keep their order, on which it depends which are new. */
function sortByPage(round: Round): Uint32Array {
  const sorted = new Float64Array(round.answers.length);
  for (let key = 0; key < sorted.length; key++) sorted[key] = pageOfKey(round, key) * ROUND_KEYS + key;
  sorted.sort();
  const keys = new Uint32Array(sorted.length);
  for (let i = 0; i < keys.length; i++) keys[i] = sorted[i] & (ROUND_KEYS - 1);
  return keys;
}

function groupKeys(round: Round): Group[] {
  const { strings, write } = round;
  const { linesPerKey } = strings.shape;
  const keys = sortByPage(round);
  const groups: Group[] = [];
  let grouped = 0;
  const groupUpTo = (end: number, pages?: PageRange): void => {
    if (end > grouped) groups.push({ keys: keys.subarray(grouped, end), pages });
    grouped = end;
  };
  for (let from = 0, to = 0, stringEnd = 0; from < keys.length; from = to) {
    const first = pageOfKey(round, keys[from]);
    if (first >= stringEnd || (from - grouped) * linesPerKey >= COMMAND_LINES / 2) groupUpTo(from);
    stringEnd = strings.pagesOf(strings.indexOf(first)).end;
    const pages = { first, end: Math.min(first + WINDOW_PAGES, stringEnd) };
    while (to < keys.length && pageOfKey(round, keys[to]) < pages.end) to++;
    const lines = (to - from) * linesPerKey;

    if (to - from >= MIN_KEYS_TO_FETCH && strings.byteLengthOf(pages) * (write ? 2 : 1) <= lines * BYTES_WORTH_A_LINE) {
      groupUpTo(from);
      groupUpTo(to, pages);
    }
  }
  groupUpTo(keys.length);
  return groups;
}

async function probeGroup(round: Round, { keys, pages }: Group): Promise<void> {
  if (pages && (await probeHere(round, keys, pages))) return;
  const step = Math.floor(COMMAND_LINES / round.strings.shape.linesPerKey);
  // One after another, since a redirection could change the order of commands that share a page.
  for (let at = 0; at < keys.length; at += step) await probeOnServer(round, keys.subarray(at, at + step));
}

/** Tests or adds the keys of a round, and fills in its answers. */
export function probeRound(round: Round): Promise<void> {
  if (round.answers.length === 1) return probeOnServer(round, [0]);
  const groups = groupKeys(round);
  return pipeline(groups.length, (i) => probeGroup(round, groups[i]));
}
