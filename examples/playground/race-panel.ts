import type { Backend } from 'bitloom';
import { Heat, HeatRequest, HeatResult, HEATS } from './heats';
import { byId, element, show } from './page';

const BACKENDS: Backend[] = ['wasm', 'js'];

interface Row {
  item: HTMLElement;
  /** Takes a result for each backend, or none to clear the row. */
  display(results: HeatResult[]): void;
}

function time(request: HeatRequest): Promise<HeatResult> {
  const worker = new Worker('race-worker.js');
  return new Promise<HeatResult>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message ?? 'its worker did not load'));
    worker.postMessage(request);
  }).finally(() => worker.terminate());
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
      const times = results.map(({ nanoseconds }) => nanoseconds);
      BACKENDS.forEach((_, i) => {
        bars[i].style.width = times[i] ? `${(100 * times[i]) / Math.max(...times)}%` : '0';
        numbers[i].textContent = times[i] ? `${times[i].toFixed(times[i] < 100 ? 1 : 0)} ns` : '–';
      });
      ratio.textContent = times.length > 0 ? `${(times[1] / times[0]).toFixed(1)}×` : '';
    },
  };
}

/** Returns whether the backends agreed on every bit. */
async function race(rows: Row[]): Promise<boolean> {
  let agreed = true;
  for (const row of rows) row.display([]);
  for (const [heat, row] of rows.entries()) {
    show('verdict', `Heat ${heat + 1} of ${rows.length}…`);
    const results: HeatResult[] = [];
    for (const backend of BACKENDS) results.push(await time({ heat, backend }));
    row.display(results);
    agreed &&= results[0].fingerprint === results[1].fingerprint;
  }
  return agreed;
}

export function startRacePanel(): void {
  const rows = HEATS.map(makeRow);
  const start = byId<HTMLButtonElement>('start');
  byId('heats').append(...rows.map(({ item }) => item));
  start.onclick = async () => {
    start.disabled = true;
    try {
      show(
        'verdict',
        (await race(rows)) ? 'Both backends gave the same bits.' : 'The backends disagree: this is a bug.'
      );
    } catch (error) {
      show('verdict', `The race could not run: ${(error as Error).message}`);
    }
    start.disabled = false;
  };
}
