// Building, finding and destroying a filter. Its strings lie in many slots, so no command covers
// them all: every step is instead agreed through a compare-and-swap of the descriptor.
import { setTimeout as sleep } from 'timers/promises';
import { FormatError } from '../format/format-error';
import { Descriptor, parseDescriptor, State, stringCount, widestDescriptor } from './descriptor';
import { pipeline } from './pipeline';
import { Place, VACANT } from './place';
import { SCRIPTS } from './scripts';
import { Strings } from './strings';

/** A builder that shows no progress for this long is taken for dead. If it is not, it fails and harms nothing. */
const STALL_MS = 5000;
const POLL_MS = 20;

const UNFINISHED_UPLOAD = 'is being uploaded, or its upload was interrupted: wait, upload it again or destroy it';

/** Fills a new filter's strings, and calls `advance` after each short step. */
export type Filler = (strings: Strings, advance: () => Promise<void>) => Promise<void>;

function inState(descriptor: Descriptor, state: State): string {
  return JSON.stringify({ ...descriptor, state });
}

/** Waits for the descriptor to change, and returns true if it does not. */
async function stalls(place: Place, text: string): Promise<boolean> {
  for (let waited = 0; waited < STALL_MS; waited += POLL_MS) {
    await sleep(POLL_MS);
    if ((await place.read()) !== text) return false;
  }
  return true;
}

/** Removes an unfinished filter, if `text` is still its descriptor. Returns whether it was. */
async function abandon(place: Place, text: string): Promise<boolean> {
  const descriptor = parseDescriptor(text);
  const abandoned = inState(descriptor, 'abandoned');
  if (!(await place.swap(text, abandoned))) return false;
  await new Strings(place, descriptor).removeAll();
  await place.swap(abandoned, VACANT);
  return true;
}

/** Cleans up after a failed build, whose last swap may have gone through unanswered. */
async function withdraw(strings: Strings): Promise<void> {
  const { place, descriptor } = strings;
  for (;;) {
    const text = await place.read();
    const found = text === VACANT ? undefined : parseDescriptor(text);
    if (found?.id !== descriptor.id || found.state === 'destroying') return strings.removeAll();
    if (found.state === 'ready' || (await abandon(place, text))) return;
  }
}

/** Takes the name for `draft` and returns nothing, or returns the finished filter that has it. */
async function claim(place: Place, draft: Descriptor): Promise<Descriptor | undefined> {
  for (;;) {
    const text = await place.read();
    if (text === VACANT) {
      if (await place.swap(VACANT, JSON.stringify(draft))) return undefined;
      continue;
    }
    const found = parseDescriptor(text);
    if (found.state === 'ready') return found;
    // Only another upload may replace an upload: an empty filter would call its keys absent.
    const isUpload = found.state === 'uploading';
    if (isUpload && draft.state !== 'uploading') throw place.error('INCOMPLETE', UNFINISHED_UPLOAD);
    if (found.state === 'destroying') await erase(place, text);
    else if (found.state === 'abandoned' || (await stalls(place, text))) await abandon(place, text);
    else if (isUpload) throw place.error('EXISTS', 'is being uploaded by another client');
  }
}

/** Builds the filter that `draft` describes, unless the name has one already. Returns whichever it then has. */
export async function build(place: Place, draft: Descriptor, fill: Filler): Promise<Strings> {
  const existing = await claim(place, draft);
  const strings = new Strings(place, existing ?? draft);
  if (existing) return strings;
  let current = draft;
  const moveTo = async (state: State): Promise<void> => {
    const next = { ...current, state, progress: current.progress + 1 };
    if (!(await place.swap(JSON.stringify(current), JSON.stringify(next)))) {
      throw place.error('INCOMPLETE', 'was destroyed, evicted or taken over while it was being built');
    }
    current = next;
  };
  try {
    await fill(strings, () => moveTo(draft.state));
    // A server that is short of memory may have evicted early strings to make room for later ones.
    await strings.checkAll();
    await moveTo('ready');
    return strings;
  } catch (error) {
    // The first error is the cause. What cannot be removed now stays marked as unfinished.
    await withdraw(strings).catch(() => undefined);
    throw error;
  }
}

/** The finished filter of a name. Waits for one that is being created. */
export async function find(place: Place): Promise<Strings> {
  for (;;) {
    const text = await place.read();
    const found = text === VACANT ? undefined : parseDescriptor(text);
    if (found?.state === 'ready') return new Strings(place, found);
    if (found?.state === 'uploading') throw place.error('INCOMPLETE', UNFINISHED_UPLOAD);
    if (found?.state !== 'creating') throw place.error('NOT_FOUND', 'does not exist');
    if (await stalls(place, text)) throw place.error('INCOMPLETE', 'was left half created: create it again');
  }
}

/** Finishes the destruction that `text` announces. Any number of clients may do so at once. */
async function erase(place: Place, text: string): Promise<void> {
  const { connection } = place;
  const endings: Buffer[] = [];
  const count = stringCount(parseDescriptor(text));
  await pipeline(
    count,
    async (i) => (endings[i] = (await connection.run(SCRIPTS.ending, place.stringKey(i))) as Buffer)
  );
  // What was seen before this check is no successor's, so however late a removal arrives, it hits none.
  if ((await place.read()) !== text) return;
  await pipeline(count, (i) => connection.run(SCRIPTS.remove, place.stringKey(i), endings[i]));
  await place.swap(text, VACANT);
}

/** With no descriptor to say how many strings there are, one stands in that covers all there can be. */
function descriptorOrStandIn(text: string): Descriptor {
  try {
    return parseDescriptor(text);
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    return widestDescriptor();
  }
}

/** Deletes whatever has the name, whole or not. Given `only`, it spares any other filter. */
export async function destroy(place: Place, only?: Strings): Promise<void> {
  for (;;) {
    const text = await place.read();
    const found = descriptorOrStandIn(text);
    if (only && found.id !== only.descriptor.id) return only.removeAll();
    const destroying = inState(found, 'destroying');
    if (await place.swap(text, destroying)) return erase(place, destroying);
  }
}
