// Sorts the keys of a round by where their bits are, and picks the cheaper way to probe them.
import { byteLengthOf } from '../filters/shape';
import { CACHE_LINE_BITS } from '../kernel/abi/memory-map';
import { pageOf } from '../kernel/js/layout';
import { countsToStarts } from '../node/io/counting-sort';
import { pipeline } from './pipeline';
import { probeHere, probeOnServer, Round } from './probes';
import { CHUNK_PAGES, CHUNKS_IN_FLIGHT } from './stored-filter';

/** Moving this many bytes over a gigabit network takes about as long as the server needs to probe a cache line. */
const BYTES_WORTH_A_CACHE_LINE = 256;
/** Fetching and writing back takes two trips to the server, which is never worth it for fewer keys than this. */
const MIN_KEYS_TO_FETCH = 32;
/** After this many conflicts with other writers, a client has the server probe the keys, which cannot conflict. */
const MAX_FETCHES = 8;

const ONLY_KEY = /* @__PURE__ */ new Uint32Array(1);

/** Keys whose bits lie in one stretch of a string, in the order of the batch. */
interface Group {
  readonly firstPage: number;
  readonly keys: Uint32Array;
}

function pageOfKey({ stored, hashes }: Round, key: number): number {
  return pageOf(hashes[2 * key + 1], stored.shape.bits / CACHE_LINE_BITS);
}

/** Cuts each string into stretches of `groupPages` pages, and returns a group for each stretch that has keys. */
function groupKeys(round: Round, groupPages: number): Group[] {
  const { stored, answers } = round;
  const { stringPages } = stored.descriptor;
  const perString = Math.ceil(stringPages / groupPages);
  const groupOf = new Int32Array(answers.length);
  const next = new Int32Array(stored.stringCount * perString);
  for (let key = 0; key < groupOf.length; key++) {
    const page = pageOfKey(round, key);
    const index = (page / stringPages) | 0;
    next[(groupOf[key] = index * perString + (((page - index * stringPages) / groupPages) | 0))]++;
  }
  countsToStarts(next);
  const sorted = new Uint32Array(groupOf.length);
  for (let key = 0; key < groupOf.length; key++) sorted[next[groupOf[key]]++] = key;

  const groups: Group[] = [];
  for (let group = 0, start = 0; group < next.length; start = next[group++]) {
    if (next[group] === start) continue;
    const firstPage = Math.floor(group / perString) * stringPages + (group % perString) * groupPages;
    groups.push({ firstPage, keys: sorted.subarray(start, next[group]) });
  }
  return groups;
}

/** How many times `byteLength` bytes could be fetched, and written back, while the server would probe `keyCount` keys. */
function affordableFetches({ stored, adding }: Round, keyCount: number, byteLength: number): number {
  if (keyCount < MIN_KEYS_TO_FETCH) return 0;
  const serverCost = keyCount * stored.shape.visitsPerKey * BYTES_WORTH_A_CACHE_LINE;
  return Math.min(MAX_FETCHES, serverCost / (byteLength * (adding ? 2 : 1)));
}

/**
 * Probes a chunk in this process, and retries after a conflict with another writer. When retrying is no longer worth
 * it, or the string is over its quota, the server probes the keys instead.
 */
async function probeChunk(round: Round, { firstPage, keys }: Group): Promise<void> {
  const { stored } = round;
  const pages = stored.chunkAt(firstPage);
  for (let fetches = 1; ; fetches++) {
    const setback = await probeHere(round, keys, pages);
    if (!setback) return;
    keys = setback.missing;
    if (
      setback.cause === 'over quota' ||
      fetches >= affordableFetches(round, keys.length, stored.byteLengthOf(pages))
    ) {
      return probeOnServer(round, keys, stored.stringOf(firstPage));
    }
  }
}

/** Tests or adds the keys of a round, and fills in its answers. */
export function probeRound(round: Round): Promise<void> {
  const { stored, answers } = round;
  if (answers.length === 1) return probeOnServer(round, ONLY_KEY, stored.stringOf(pageOfKey(round, 0)));
  if (affordableFetches(round, answers.length, byteLengthOf(stored.shape)) >= 1) {
    const chunks = groupKeys(round, CHUNK_PAGES);
    // Start at a random chunk, or concurrent writers would keep colliding.
    const start = Math.floor(Math.random() * chunks.length);
    return pipeline(chunks.length, (i) => probeChunk(round, chunks[(start + i) % chunks.length]), CHUNKS_IN_FLIGHT);
  }
  const strings = groupKeys(round, stored.descriptor.stringPages);
  return pipeline(strings.length, (i) => probeOnServer(round, strings[i].keys, stored.stringOf(strings[i].firstPage)));
}
