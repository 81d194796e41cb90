import type { BloomFilter } from 'bitloom';
import { drawBits, drawRates } from './filter-pictures';
import { explainAnswer, explainSample, isAboveTheRate } from './filter-sentences';
import { Filling, LAST_STEP, SAMPLE_SIZE, SHOWN_BITS, STEPS_TO_CAPACITY } from './filling';
import { percent, size, whole } from './format';
import { byId, choose, chosen, redrawWhenNeeded, show } from './page';
import { keepForReturn } from './returning';

const CAPACITIES = [2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000];
const POUR_STEP_MS = 90;
/** A large filter is measured for this long at a time, so that the page keeps responding. */
const WORK_SLICE_MS = 25;

const capacitySlider = byId<HTMLInputElement>('capacity');
const loadSlider = byId<HTMLInputElement>('load');
const keyInput = byId<HTMLInputElement>('key');

let ownKeys = new Set<string>();
/** The key that the visitor last added or checked. Its answer follows the controls. */
let askedKey = '';
let filling: Filling | undefined;
let nextSlice: number | undefined;
let pouring: number | undefined;

function showSlider(slider: HTMLInputElement, keys: number): void {
  show(`${slider.id}-text`, whole(keys));
  slider.setAttribute('aria-valuetext', `${whole(keys)} keys`);
}

function codeFor({ capacity, errorRate }: Filling, filter: BloomFilter): string {
  const lines = [
    `const filter = new BloomFilter({ capacity: ${capacity}, errorRate: ${errorRate}, overfill: true });`,
    'filter.addMany(keys);',
    `filter.estimateErrorRate(); // ${Number(filter.estimateErrorRate().toPrecision(2))}`,
  ];
  const key = JSON.stringify(askedKey);
  if (ownKeys.has(askedKey)) lines.push(`filter.add(${key});`);
  if (askedKey) lines.push(`filter.has(${key}); // ${filter.has(askedKey)}`);
  return lines.join('\n');
}

function render(filling: Filling, step: number): void {
  const view = filling.viewAt(step, ownKeys);
  const { filter } = view;
  const { errorRate } = filling;
  const { measured } = filling.rates[step];
  const errors = Math.round(measured * SAMPLE_SIZE);
  const sample = { load: step / STEPS_TO_CAPACITY, errorRate, lookups: SAMPLE_SIZE, errors };
  show('bits-caption', `The first ${whole(SHOWN_BITS)} of its ${whole(filter.bits)} bits. The newest are orange.`);
  show('memory', size(filter.byteLength));
  show('hashes', String(filter.hashes));
  show('estimated-size', whole(filter.estimateSize()));
  show('measured-rate', percent(measured));
  byId('measured-rate').classList.toggle('over', isAboveTheRate(sample));
  show('filter-note', explainSample(sample));
  if (askedKey) show('key-note', explainAnswer(askedKey, filter.has(askedKey), ownKeys.has(askedKey)));
  show('filter-code', codeFor(filling, filter));
  drawBits(view);
  drawRates(filling.rates.slice(0, step + 1), errorRate);
}

/** Brings everything in line with the controls. */
function update(): void {
  const capacity = CAPACITIES[capacitySlider.valueAsNumber];
  const errorRate = chosen('error-rate');
  const step = loadSlider.valueAsNumber;
  if (filling?.capacity !== capacity || filling.errorRate !== errorRate) filling = new Filling(capacity, errorRate);
  showSlider(capacitySlider, capacity);
  showSlider(loadSlider, filling.keysAfter(step));

  const deadline = performance.now() + WORK_SLICE_MS;
  while (filling.measuredSteps < step && performance.now() < deadline) filling.measureNextStep();
  const isBehind = filling.measuredSteps < step;
  byId('filter-results').setAttribute('aria-busy', String(isBehind || pouring !== undefined));
  clearTimeout(nextSlice);
  if (isBehind) {
    drawRates(filling.rates, errorRate);
    nextSlice = window.setTimeout(update);
  } else {
    render(filling, step);
  }
}

function stopPouring(): void {
  clearInterval(pouring);
  pouring = undefined;
  show('pour', 'Pour');
  update();
}

function startPouring(): void {
  if (loadSlider.valueAsNumber === LAST_STEP) loadSlider.valueAsNumber = 0;
  show('pour', 'Pause');
  pouring = window.setInterval(() => {
    loadSlider.stepUp();
    if (loadSlider.valueAsNumber === LAST_STEP) stopPouring();
    else update();
  }, POUR_STEP_MS);
}

function ask(shouldAdd: boolean): void {
  askedKey = keyInput.value.trim();
  if (!askedKey) show('key-note', 'Type a key first.');
  else if (shouldAdd) ownKeys.add(askedKey);
  update();
}

export function startFilterPanel(): void {
  capacitySlider.max = String(CAPACITIES.length - 1);
  loadSlider.max = String(LAST_STEP);
  const earlier = keepForReturn('filter', () => ({
    capacity: capacitySlider.value,
    load: loadSlider.value,
    errorRate: chosen('error-rate'),
    ownKeys: [...ownKeys],
  }));
  if (earlier) {
    capacitySlider.value = earlier.capacity;
    loadSlider.value = earlier.load;
    choose('error-rate', earlier.errorRate);
    ownKeys = new Set(earlier.ownKeys);
  }

  capacitySlider.oninput = byId('error-rate').onchange = update;
  loadSlider.oninput = stopPouring;
  byId('pour').onclick = () => (pouring === undefined ? startPouring() : stopPouring());
  byId('add-key').onclick = () => ask(true);
  byId('try-key').onsubmit = (event) => {
    event.preventDefault();
    ask(false);
  };
  redrawWhenNeeded(update);
  update();
}
