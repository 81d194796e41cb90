import { LAST_STEP, Rates, SHOWN_BITS, STEPS_TO_CAPACITY, View } from './filling';
import { percent } from './format';
import { dot, font, surface, themed } from './page';

const COLUMNS = 128;
/** The chart runs from 100% down through this many powers of ten. */
const DECADES = 5;
const MARGIN = { left: 50, right: 10, top: 8, bottom: 22 };

const bitAt = (bytes: Uint8Array, i: number): number => (bytes[i >> 3] >> (i & 7)) & 1;

export function drawBits({ bits, bitsBefore }: View): void {
  const { pen } = surface('bits');
  const colours = ['well', 'warm', 'accent'].map(themed);
  // Whole device pixels, or the gaps would blur into stripes.
  pen.resetTransform();
  const cell = pen.canvas.width / COLUMNS;
  const gap = cell < 3.5 ? 0 : 1;
  const edge = (index: number): number => Math.round(index * cell);
  for (let i = 0; i < SHOWN_BITS; i++) {
    const [column, row] = [i % COLUMNS, Math.floor(i / COLUMNS)];
    pen.fillStyle = colours[bitAt(bits, i) + bitAt(bitsBefore, i)];
    pen.fillRect(edge(column), edge(row), edge(column + 1) - edge(column) - gap, edge(row + 1) - edge(row) - gap);
  }
}

export function drawRates(rates: Rates[], errorRate: number): void {
  const { pen, width, height } = surface('rates');
  const floor = 10 ** -DECADES;
  const x = (step: number): number => MARGIN.left + (step / LAST_STEP) * (width - MARGIN.left - MARGIN.right);
  const y = (rate: number): number =>
    MARGIN.top - (Math.log10(Math.max(rate, floor)) / DECADES) * (height - MARGIN.top - MARGIN.bottom);

  function line(colour: string, points: [step: number, rate: number][]): void {
    pen.strokeStyle = themed(colour);
    pen.beginPath();
    for (const [step, rate] of points) pen.lineTo(x(step), y(rate));
    pen.stroke();
  }

  function label(text: string, align: CanvasTextAlign, left: number, middle: number): void {
    pen.fillStyle = themed('muted');
    pen.textAlign = align;
    pen.fillText(text, left, middle);
  }

  pen.font = font(11);
  pen.textBaseline = 'middle';
  pen.fillStyle = themed('well');
  pen.fillRect(x(0), y(errorRate), x(STEPS_TO_CAPACITY) - x(0), y(floor) - y(errorRate));
  for (let rate = 1; rate > floor / 2; rate /= 10) {
    line('rule', [
      [0, rate],
      [LAST_STEP, rate],
    ]);
    label(percent(rate), 'right', MARGIN.left - 8, y(rate));
  }
  ['empty', 'capacity', '2×', '3×'].forEach((text, i) => label(text, 'center', x(i * STEPS_TO_CAPACITY), height - 7));
  label('the promise', 'left', x(0) + 5, y(errorRate) - 9);
  pen.setLineDash([4, 3]);
  line('muted', [
    [0, errorRate],
    [STEPS_TO_CAPACITY, errorRate],
    [STEPS_TO_CAPACITY, floor],
  ]);

  pen.setLineDash([]);
  pen.lineWidth = 2;
  // The curve enters the chart from below, at the last step that is under its floor.
  const curve = rates.map(({ estimated }, step): [number, number] => [step, estimated]);
  line(
    'accent',
    curve.filter(([step]) => (rates[step + 1] ?? rates[step]).estimated > floor)
  );
  pen.fillStyle = themed('warm');
  rates.forEach(({ measured }, step) => measured > 0 && dot(pen, x(step), y(measured), Math.min(2.5, width / 190)));
}
