// Runs readers on damaged data, watching for what must never happen: another error, a hang, a huge allocation.
import { createContext, Script } from 'vm';
import { randomSource } from '../support';

const SEED = Number(process.env.FC_SEED ?? 20220701);
/** Set FUZZ_FACTOR for a longer run. */
const FACTOR = Number(process.env.FUZZ_FACTOR ?? 1);
const HANG_MS = 10_000;
/** No sample comes near this, nor do the buffers of the stream and file readers. */
const ALLOCATION_LIMIT = 8 * 2 ** 20;

/** Refuses large allocations while `action` runs, and fails afterwards even if the refusal was caught. */
export async function withinMemory(action) {
  let largest = 0;
  const watch = (owner, name, bytesOf) => {
    const Original = owner[name];
    owner[name] = new Proxy(Original, {
      construct(_, args) {
        largest = Math.max(largest, bytesOf(args[0]));
        if (bytesOf(args[0]) > ALLOCATION_LIMIT) throw new RangeError('refused');
        return new Original(...args);
      },
    });
    return () => (owner[name] = Original);
  };
  const restorers = [
    watch(WebAssembly, 'Memory', ({ initial }) => initial * 65536),
    ...[ArrayBuffer, Uint8Array, Int32Array, Uint32Array, Float64Array].map(({ name, BYTES_PER_ELEMENT = 1 }) =>
      watch(globalThis, name, (length) => (typeof length === 'number' ? length * BYTES_PER_ELEMENT : 0))
    ),
  ];
  const [outcome] = await Promise.allSettled([(async () => action())()]);
  restorers.forEach((restore) => restore());
  if (largest > ALLOCATION_LIMIT) throw new Error(`asked for ${largest} bytes`);
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

const call = new Script('action()');
const context = createContext({});

/** A test's own timeout cannot interrupt a loop, but this one can. */
export function withinTime(action, timeout = HANG_MS) {
  context.action = action;
  return call.runInContext(context, { timeout });
}

/**
 * Reads `rounds` inputs from `mutate`. Each must be refused with a `FormatError`, or load as something that
 * `check` accepts. Returns how many went each way.
 */
export async function fuzz({ rounds, mutate, read, check }) {
  const next = randomSource(SEED);
  const random = { below: (limit) => next() % limit, pick: (values) => values[next() % values.length] };
  const outcomes = { loaded: 0, refused: 0 };
  for (let round = 0; round < rounds * FACTOR; round++) {
    const input = mutate(random);
    let loaded;
    try {
      await withinMemory(async () => {
        loaded = await withinTime(() => read(input, round));
        withinTime(() => check(loaded, input));
      });
      outcomes.loaded++;
    } catch (error) {
      if (loaded === undefined && error.name === 'FormatError') outcomes.refused++;
      else throw new Error(`round ${round}, ${preview(input)}: ${error.stack}`);
    }
  }
  return outcomes;
}

function preview(input) {
  if (!Buffer.isBuffer(input)) return String(JSON.stringify(input)).slice(0, 400);
  return `${input.length} bytes from ${input.toString('hex', 0, 64)}`;
}
