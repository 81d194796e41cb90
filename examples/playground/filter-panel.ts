import { drawBits, drawRates } from './filter-pictures';
import { Filling, LAST_STEP, SHOWN_BITS, STEPS_TO_CAPACITY } from './filling';
import { byId, chosen, percent, redrawWhenNeeded, show, whole } from './page';

const CAPACITIES = [2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000];
const POUR_STEP_MS = 90;

function size(bytes: number): string {
  return bytes < 1e6 ? `${(bytes / 1e3).toPrecision(3)} kB` : `${(bytes / 1e6).toPrecision(3)} MB`;
}

function render(filling: Filling): void {
  const { filter, capacity, errorRate, keys, step } = filling;
  const { estimated, measured } = filling.rates[step];
  show('capacity-text', whole(capacity));
  show('load-text', whole(keys));
  show('bits-caption', `The first ${whole(SHOWN_BITS)} of its ${whole(filter.bits)} bits. The newest are orange.`);
  show('memory', size(filter.byteLength));
  show('hashes', String(filter.hashes));
  show('estimated-size', whole(filter.estimateSize()));
  show('measured-rate', percent(measured));
  byId('measured-rate').classList.toggle('over', step > STEPS_TO_CAPACITY);
  show(
    'filter-code',
    `const filter = new BloomFilter({ capacity: ${capacity}, errorRate: ${errorRate} });\n` +
      `filter.addMany(keys);\nfilter.estimateErrorRate(); // ${Number(estimated.toPrecision(2))}`
  );
  drawBits(filling);
  drawRates(filling);
}

export function startFilterPanel(): void {
  const capacity = byId<HTMLInputElement>('capacity');
  const load = byId<HTMLInputElement>('load');
  capacity.max = String(CAPACITIES.length - 1);
  load.max = String(LAST_STEP);

  const emptyFilter = (): Filling => new Filling(CAPACITIES[capacity.valueAsNumber], chosen('error-rate'));
  let filling = emptyFilter();
  let pouring: number | undefined;

  function update(): void {
    // A Bloom filter cannot give keys back, so going down means starting again.
    if (load.valueAsNumber < filling.step) filling = emptyFilter();
    while (filling.step < load.valueAsNumber) filling.advance();
    render(filling);
  }

  function stopPouring(): void {
    clearInterval(pouring);
    pouring = undefined;
    show('pour', 'Pour');
  }

  function startPouring(): void {
    if (filling.step === LAST_STEP) load.valueAsNumber = 0;
    show('pour', 'Pause');
    pouring = window.setInterval(() => {
      load.stepUp();
      update();
      if (filling.step === LAST_STEP) stopPouring();
    }, POUR_STEP_MS);
  }

  capacity.oninput = byId('error-rate').onchange = () => {
    filling = emptyFilter();
    update();
  };
  load.oninput = () => {
    stopPouring();
    update();
  };
  byId('pour').onclick = () => (pouring === undefined ? startPouring() : stopPouring());
  redrawWhenNeeded(update);
  update();
}
