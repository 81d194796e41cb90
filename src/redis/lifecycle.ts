// Building, finding and destroying a filter. Its strings lie in many slots, so no one command can
// change them all. Clients agree on each step by a compare-and-swap of the descriptor instead.
import { setTimeout as sleep } from 'timers/promises';
import { FormatError } from '../format/format-error';
import { FilterAddress, VACANT } from './address';
import {
  Descriptor,
  formatDescriptor,
  parseDescriptor,
  State,
  stringCount,
  widestDescriptor,
  withState,
} from './descriptor';
import { pipeline } from './pipeline';
import { Quotas } from './quotas';
import { SCRIPTS } from './scripts';
import { StoredFilter } from './stored-filter';

/** A builder that shows no progress for this long is assumed dead. If it was only slow, its next step fails. */
const STALL_MS = 5000;
const POLL_MS = 20;

const UNFINISHED_UPLOAD = 'is being uploaded, or its upload was interrupted: wait, upload it again or destroy it';

/** Fills a new filter's strings, and calls `advance` after each short step. */
export type Filler = (stored: StoredFilter, advance: () => Promise<void>) => Promise<void>;

/** Returns true if the descriptor is still `text` after STALL_MS, and false as soon as it changes. */
async function stalls(address: FilterAddress, text: string): Promise<boolean> {
  for (let waited = 0; waited < STALL_MS; waited += POLL_MS) {
    await sleep(POLL_MS);
    if ((await address.readDescriptor()) !== text) return false;
  }
  return true;
}

/** Removes an unfinished filter, if `text` is still its descriptor. Returns whether it was. */
async function abandon(address: FilterAddress, text: string): Promise<boolean> {
  const descriptor = parseDescriptor(text);
  const abandoned = withState(text, 'abandoned');
  if (!(await address.swapToRemove(text, abandoned))) return false;
  await new StoredFilter(address, descriptor).removeAll();
  await address.swapToRemove(abandoned, VACANT);
  return true;
}

/** Cleans up after a failed build. It reads the descriptor again, since a swap may have run although its reply was lost. */
async function withdraw(stored: StoredFilter): Promise<void> {
  const { address, descriptor } = stored;
  for (;;) {
    const text = await address.readDescriptor();
    const found = text === VACANT ? undefined : parseDescriptor(text);
    if (found?.id !== descriptor.id || found.state === 'destroying') return stored.removeAll();
    if (found.state === 'ready' || (await abandon(address, text))) return;
  }
}

/** Claims the name for `draft` and returns undefined. If a finished filter has the name, returns its descriptor. */
async function claim(address: FilterAddress, draft: Descriptor): Promise<Descriptor | undefined> {
  for (;;) {
    const text = await address.readDescriptor();
    if (text === VACANT) {
      if (await address.swapDescriptor(VACANT, formatDescriptor(draft))) return undefined;
      continue;
    }
    const found = parseDescriptor(text);
    if (found.state === 'ready') return found;
    // Only another upload may replace an unfinished upload. An empty filter would report the uploaded keys as absent.
    const isUpload = found.state === 'uploading';
    if (isUpload && draft.state !== 'uploading') throw address.error('INCOMPLETE', UNFINISHED_UPLOAD);
    if (found.state === 'destroying') await erase(address, text);
    else if (found.state === 'abandoned' || (await stalls(address, text))) await abandon(address, text);
    else if (isUpload) throw address.error('EXISTS', 'is being uploaded by another client');
  }
}

/** Builds the filter that `draft` describes and returns it. If the name already has a filter, returns that instead. */
export async function build(address: FilterAddress, draft: Descriptor, fill: Filler): Promise<StoredFilter> {
  const existing = await claim(address, draft);
  const stored = new StoredFilter(address, existing ?? draft);
  if (existing) return stored;
  let current = draft;
  const moveTo = async (state: State): Promise<void> => {
    const next = { ...current, state, progress: current.progress + 1 };
    if (!(await address.swapDescriptor(formatDescriptor(current), formatDescriptor(next)))) {
      throw address.error('INCOMPLETE', 'was destroyed, evicted or taken over while it was being built');
    }
    current = next;
  };
  try {
    await fill(stored, () => moveTo(draft.state));
    await stored.checkSpareMemory();
    // This writes to every string, so it also fails if one was evicted or its node is out of memory.
    await new Quotas(stored).renew();
    await moveTo('ready');
    return stored;
  } catch (error) {
    // Report the first error. If the clean-up fails too, the descriptor still marks the filter as unfinished.
    await withdraw(stored).catch(() => undefined);
    throw error;
  }
}

/** The finished filter of a name. Waits for one that is being created. */
export async function find(address: FilterAddress): Promise<StoredFilter> {
  for (;;) {
    const text = await address.readDescriptor();
    const found = text === VACANT ? undefined : parseDescriptor(text);
    if (found?.state === 'ready') return new StoredFilter(address, found);
    if (found?.state === 'uploading') throw address.error('INCOMPLETE', UNFINISHED_UPLOAD);
    if (found?.state !== 'creating') throw address.error('NOT_FOUND', 'does not exist');
    if (await stalls(address, text)) throw address.error('INCOMPLETE', 'was left half created: create it again');
  }
}

/** Finishes the destruction that `text` announces. Any number of clients may do so at once. */
async function erase(address: FilterAddress, text: string): Promise<void> {
  const { connection } = address;
  const endings: Buffer[] = [];
  const count = stringCount(parseDescriptor(text));
  await pipeline(
    count,
    async (i) => (endings[i] = (await connection.run(SCRIPTS.ending, address.stringKey(i))) as Buffer)
  );
  // An ending is a string's last bytes, where its stamp is. If the descriptor is unchanged, these endings cannot belong
  // to a later filter of the same name. A string is removed only if it still has its ending, so a delayed removal
  // cannot harm such a filter.
  if ((await address.readDescriptor()) !== text) return;
  await pipeline(count, (i) => connection.run(SCRIPTS.remove, address.stringKey(i), endings[i]));
  await address.swapToRemove(text, VACANT);
}

/**
 * A missing or damaged descriptor does not say how many strings to delete, so use one that covers the most possible.
 */
function validOrWidest(text: string): string {
  try {
    parseDescriptor(text);
    return text;
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    return formatDescriptor(widestDescriptor());
  }
}

/** Deletes whatever has the name, whole or not. Given `only`, it spares any other filter. */
export async function destroy(address: FilterAddress, only?: StoredFilter): Promise<void> {
  for (;;) {
    const text = await address.readDescriptor();
    const destroying = withState(validOrWidest(text), 'destroying');
    if (only && parseDescriptor(destroying).id !== only.descriptor.id) return only.removeAll();
    if (await address.swapToRemove(text, destroying)) return erase(address, destroying);
  }
}
