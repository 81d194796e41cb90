import { Backend, backendInfo } from 'bitloom';
import { Heat, HeatRequest, HeatResult, HEATS } from './heats';
import { byId, element, show } from './page';

const BACKENDS: Backend[] = ['wasm', 'js'];

/** A result for each backend that could run. */
type Results = Partial<Record<Backend, HeatResult>>;

interface Row {
  item: HTMLElement;
  display(results: Results): void;
}

function time(request: HeatRequest, signal: AbortSignal): Promise<HeatResult | undefined> {
  const worker = new Worker('race-worker.js');
  return new Promise<HeatResult | undefined>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data ?? undefined);
    worker.onerror = ({ message }) => reject(new Error(message ?? 'its worker did not load'));
    signal.onabort = reject;
    worker.postMessage(request);
  }).finally(() => worker.terminate());
}

function describeRatio({ wasm, js }: Results): (Node | string)[] {
  if (!wasm || !js) return [];
  const ratio = js.nanoseconds / wasm.nanoseconds;
  const winner = ratio >= 1 ? 'WASM' : 'JS';
  return [`${winner} is `, element('b', '', `${Math.max(ratio, 1 / ratio).toFixed(1)}×`), ' as fast'];
}

function makeRow({ method, input }: Heat): Row {
  const bars = BACKENDS.map(() => element('div', 'bar'));
  const numbers = BACKENDS.map(() => element('span', 'number', '–'));
  const lanes = BACKENDS.map((backend, i) =>
    element('div', `lane ${backend}`, backend.toUpperCase(), element('div', 'track', bars[i]), numbers[i])
  );
  const ratio = element('div', 'ratio');
  const title = element('div', 'title', element('code', '', method), input);
  return {
    item: element('li', '', title, element('div', 'lanes', ...lanes), ratio),
    display(results) {
      const times = BACKENDS.map((backend) => results[backend]?.nanoseconds ?? 0);
      times.forEach((time, i) => {
        bars[i].style.width = time ? `${(100 * time) / Math.max(...times)}%` : '0';
        numbers[i].textContent = time ? `${time.toFixed(time < 100 ? 1 : 0)} ns` : '–';
      });
      ratio.replaceChildren(...describeRatio(results));
    },
  };
}

function verdictOn(heats: Results[]): string {
  if (heats.some(({ wasm }) => !wasm)) return 'WebAssembly is not allowed here, so JavaScript ran alone.';
  const agreed = heats.every(({ wasm, js }) => wasm?.fingerprint === js?.fingerprint);
  return agreed ? 'Both backends gave the same bits.' : 'The backends disagree: this is a bug.';
}

async function race(rows: Row[], signal: AbortSignal): Promise<string> {
  const runners = backendInfo().backend === 'wasm' ? BACKENDS : (['js'] as const);
  const heats: Results[] = [];
  for (const row of rows) row.display({});
  for (const [heat, row] of rows.entries()) {
    show('verdict', `Heat ${heat + 1} of ${rows.length}…`);
    const results: Results = {};
    for (const backend of runners) results[backend] = await time({ heat, backend }, signal);
    row.display(results);
    heats.push(results);
  }
  return verdictOn(heats);
}

export function startRacePanel(): void {
  const rows = HEATS.map(makeRow);
  byId('heats').append(...rows.map(({ item }) => item));
  let running: AbortController | undefined;

  // One button starts and cancels, so the focus stays on it.
  byId('start').onclick = async () => {
    if (running) return running.abort();
    const { signal } = (running = new AbortController());
    show('start', 'Cancel');
    try {
      show('verdict', await race(rows, signal));
    } catch (error) {
      show('verdict', signal.aborted ? 'Cancelled.' : `The race could not run: ${(error as Error).message}`);
    }
    running = undefined;
    show('start', 'Start the race');
  };
}
